package event

// SideWork records what was spent outside the session's own requests: on a
// rail's request, such as memory upkeep, or by the child that serves a call.
type SideWork struct {
	Purpose  string `json:"purpose"`
	Call     string `json:"call,omitempty"`
	Usage    *Usage `json:"usage,omitempty"`
	Research int    `json:"research,omitempty"`     // a child's research calls
	Millis   int64  `json:"milliseconds,omitempty"` // that a rail's request took
	// Member names the teammate that spent it, and Doing words its last call.
	Member string `json:"member,omitempty"`
	Doing  string `json:"doing,omitempty"`
}

// Marked is a rail's bookmark. Neither the model nor the person is shown it.
type Marked struct {
	Topic string `json:"topic"`
	Key   string `json:"key"`
}

// FileSent hands a file of the workspace to the person.
type FileSent struct {
	Path  string `json:"path"` // relative to the workspace
	Bytes int64  `json:"bytes"`
}

// Image is a picture that is stored among the session's outputs, under its hash.
type Image struct {
	Hash      string `json:"hash"`
	MediaType string `json:"media_type"`
}

// ImagesOf returns the images that an event holds.
func ImagesOf(body Body) []Image {
	switch body := body.(type) {
	case *UserMessage:
		return body.Images
	case *ToolResult:
		return body.Images
	}
	return nil
}
