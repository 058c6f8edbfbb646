package text

import (
	"encoding/json"
	"strings"
)

// FindJSON decodes the first object in a model's reply, past any reasoning, and reports whether there is one.
func FindJSON(reply string, into any) bool {
	if _, answer, thought := strings.Cut(reply, "</think>"); thought {
		reply = answer
	}
	start := strings.Index(reply, "{")
	return start >= 0 && json.NewDecoder(strings.NewReader(reply[start:])).Decode(into) == nil
}
