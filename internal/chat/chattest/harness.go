package chattest

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"modus/internal/chat"
)

// Patience bounds each wait. Only a failing test uses it up.
const Patience = 30 * time.Second

// Received is an event, and the content of its attachments.
type Received struct {
	chat.Event
	Files [][]byte
}

// Harness is an adapter and a fresh fake. An adapter's own tests use it for what only their service does.
type Harness struct {
	chat.Adapter
	Service Service
	// FailNext makes the receiver fail once.
	FailNext atomic.Bool

	t       *testing.T
	subject Subject
	events  chan Received
	ended   chan struct{}
	result  error // of Run, once ended
	stop    context.CancelFunc
	start   sync.Once
}

// Open makes the adapter, which runs from the first wait for an event. A warning that holds a secret fails the test.
func Open(t *testing.T, subject Subject) *Harness {
	t.Helper()
	h := &Harness{t: t, subject: subject, Service: subject.Start(t), events: make(chan Received, 64), ended: make(chan struct{})}
	h.Adapter = h.another(h.Service.Settings())
	return h
}

func (h *Harness) another(settings chat.Settings) chat.Adapter {
	h.t.Helper()
	settings.Warn = func(message string) {
		h.t.Log("warning:", message)
		h.keepsSecrets(message)
	}
	adapter, err := h.subject.New(settings)
	h.must(err)
	return adapter
}

func (h *Harness) run() {
	h.start.Do(func() {
		var ctx context.Context
		ctx, h.stop = context.WithCancel(h.t.Context())
		go func() {
			defer close(h.ended)
			h.result = h.Run(ctx, h.receive)
		}()
		h.t.Cleanup(func() { _ = h.Ended() })
	})
}

func (h *Harness) receive(ctx context.Context, event chat.Event) error {
	if h.FailNext.CompareAndSwap(true, false) {
		return errors.New("the store is away")
	}
	got := Received{Event: event}
	for _, attachment := range event.Attachments {
		content, err := fetch(ctx, attachment)
		if err != nil {
			h.keepsSecrets(err.Error())
			content = []byte("not fetched: " + err.Error())
		}
		got.Files = append(got.Files, content)
	}
	select {
	case h.events <- got:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func fetch(ctx context.Context, attachment chat.Attachment) ([]byte, error) {
	body, err := attachment.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Next waits for an event.
func (h *Harness) Next() Received {
	h.t.Helper()
	h.run()
	select {
	case got := <-h.events:
		return got
	case <-h.ended:
		h.t.Fatalf("Run ended with %v", h.result)
	case <-time.After(Patience):
		h.t.Fatal("no event came")
	}
	return Received{}
}

// Ended waits for Run to return.
func (h *Harness) Ended() error {
	h.t.Helper()
	h.run()
	select {
	case <-h.ended:
	case <-time.After(Patience):
		h.t.Fatal("Run does not end")
	}
	return h.result
}

// Hear says a message and returns its event.
func (h *Harness) Hear(in Incoming) Received {
	h.t.Helper()
	return h.expect(h.Service.Say(in))
}

func (h *Harness) expect(want Delivery) Received {
	h.t.Helper()
	got := h.Next()
	if got.ID == "" || got.Sender == "" || got.Sender != want.Sender || got.Conversation != want.Conversation {
		h.t.Fatalf("got %+v, want an id, the sender %q and the conversation %+v", got.Event, want.Sender, want.Conversation)
	}
	if id := got.Conversation.ID; id == "" || strings.Contains(id, "/") {
		h.t.Fatalf("the conversation's id is %q", id)
	}
	return got
}

// Post sends a message and returns it as the service has it.
func (h *Harness) Post(to chat.Conversation, message chat.Message) Post {
	h.t.Helper()
	before := len(h.Service.Posts())
	id, err := h.Send(h.t.Context(), to, message)
	h.must(err)
	post := h.newest(to, before+1)
	if h.Limits().CanEdit && (id == "" || id != post.ID) {
		h.t.Fatalf("Send returned the id %q of the message %q", id, post.ID)
	}
	return post
}

func (h *Harness) newest(in chat.Conversation, count int) Post {
	h.t.Helper()
	posts := h.Service.Posts()
	if len(posts) != count || posts[count-1].Conversation != in {
		h.t.Fatalf("the service has %+v, want %d posts and the last in %+v", posts, count, in)
	}
	return posts[count-1]
}

// places returns the direct chat, the group and its thread, as the adapter names them.
func (h *Harness) places() []chat.Conversation {
	h.t.Helper()
	places := []chat.Conversation{h.direct(), h.Hear(Incoming{Group: true, Mention: true, Text: "hello"}).Conversation}
	if !h.subject.NoThreads {
		places = append(places, h.Hear(Incoming{Group: true, Thread: true, Mention: true, Text: "hello"}).Conversation)
	}
	return places
}

func (h *Harness) direct() chat.Conversation {
	h.t.Helper()
	return h.Hear(Incoming{Text: "hello"}).Conversation
}

func (h *Harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *Harness) keepsSecrets(text string) {
	h.t.Helper()
	for _, secret := range h.subject.Secrets {
		if strings.Contains(text, secret) {
			h.t.Errorf("a secret is in %q", text)
		}
	}
}

// Visible returns text without its zero-width characters.
func Visible(text string) string {
	return strings.NewReplacer("\u200b", "", "\u200c", "", "\u200d", "", "\u2060", "", "\ufeff", "").Replace(text)
}
