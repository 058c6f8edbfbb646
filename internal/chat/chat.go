// Package chat is what the gateway and the adapters of chat services share. An adapter only speaks
// its service. Sessions, permissions, commands, splitting, pacing and retries are the gateway's.
package chat

import (
	"context"
	"io"
	"time"
)

// Settings are a channel's own config. Each adapter's package has func New(Settings) (chat.Adapter, error),
// which checks them and reaches nothing.
type Settings struct {
	// BaseURL replaces the service's address, with no slash at its end. "" is the real service.
	BaseURL string
	// Keys holds the service's own keys, as app's table lists them, expanded. The required ones are not "".
	Keys map[string]string
	// Warn tells the operator of a fault that the adapter gets over, such as a lost connection.
	// It is never nil, and never gets a secret.
	Warn func(message string)
}

// Adapter speaks one service. Its methods may be called at the same time, and all but Run work
// without Run. No error holds a secret. An error that trying again cannot mend is a *FatalError
// or a *RefusedError, a 429 is a *RateLimitError, and the gateway tries any other again.
type Adapter interface {
	Limits() Limits
	// Run connects and hands each event to receive, one at a time and in order, until ctx ends, and
	// then returns nil. It reconnects by itself, and gives up only with a *FatalError. It drops what
	// bots wrote, ours too, but need not drop repeats.
	//
	// receive returns once the event is durable, which is quick unless it has attachments. If it fails,
	// the adapter does not acknowledge the event, so that a service that can will deliver it again.
	// Where a service wants its acknowledgement within seconds, the adapter may send that first.
	Run(ctx context.Context, receive Receiver) error
	// Send posts a message and returns the id that Edit takes. It may be "" if Limits.CanEdit is false.
	Send(ctx context.Context, to Conversation, message Message) (id string, err error)
	// Edit replaces the text and the buttons of a message. To change nothing is not an error.
	Edit(ctx context.Context, to Conversation, id string, message Message) error
	// Upload posts a file.
	Upload(ctx context.Context, to Conversation, file File) error
}

// Receiver takes an event.
type Receiver func(ctx context.Context, event Event) error

// Limits are what the gateway keeps within.
type Limits struct {
	// MaxText is the longest Message.Text, in UTF-16 code units, before escaping. An adapter whose
	// escaping or whose service counts more states less, so that any such text is taken.
	MaxText int
	CanEdit bool
	// EditEvery is the least time between two edits of a reply that streams.
	EditEvery time.Duration
	// MaxButtons is how many one message can have. With 0, people type their answers.
	MaxButtons int
	// MaxFileBytes is the largest upload. With 0, Upload is never called.
	MaxFileBytes int64
}

// Conversation is where messages go. Each has a session of its own. Both fields are stored, so they
// are the same for every event of the conversation, and enough to send to it after a restart.
type Conversation struct {
	// ID is the service's id of the chat or the channel. It holds no slash.
	ID string
	// Thread is "" outside a thread or a topic.
	Thread string
}

// Event is a message or the press of a button.
type Event struct {
	// ID is the same each time the service delivers the event, and no other event of the conversation has it.
	ID           string
	Conversation Conversation
	// Sender is the service's stable id of the person, which allow_from lists: never a name that they can choose.
	Sender string
	// SenderName is for display, and may be "".
	SenderName string
	// Group is true unless the conversation is known to be between the sender and us alone. A press has it too.
	Group bool
	// Mentioned says that the message names us or replies to us.
	Mentioned bool
	// Text is what the person typed: less the mention of us (also that in /stop@bot), with the service's escapes undone.
	Text        string
	Attachments []Attachment
	// Pressed is the Button.Value of a press, and "" for a message.
	Pressed string
}

// Attachment is a file that came with a message. Nothing is fetched until Open, which the gateway
// calls only for people whom it serves, and before receive returns.
type Attachment struct {
	Name string // as the sender gave it, so not a safe path
	Size int64  // 0 if it is not known
	// Open sends credentials only to the service's own hosts.
	Open func(ctx context.Context) (io.ReadCloser, error)
}

// Message is what we post.
type Message struct {
	// Text is Markdown that a model may have written, and is never "". The adapter sees to it that it
	// pings nobody and makes none of the service's own markup.
	Text    string
	Buttons []Button
}

// The longest Button.Label, in characters, and Button.Value, in ASCII bytes.
const (
	MaxButtonLabel = 40
	MaxButtonValue = 64
)

// Button comes back as Event.Pressed, in the conversation to which it was sent.
type Button struct{ Label, Value string }

// File is one that we upload.
type File struct {
	Name    string
	Content []byte
}
