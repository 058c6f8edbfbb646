package chattest

import (
	"bytes"
	"testing"

	"modus/internal/chat"
)

// Run holds an adapter to the contract of chat.Adapter.
func Run(t *testing.T, subject Subject) {
	if len(subject.Secrets) == 0 {
		t.Fatal("the subject names no secrets")
	}
	for name, check := range map[string]func(*testing.T, *Harness){
		"direct message":        directMessage,
		"group and mention":     groupAndMention,
		"threads":               threads,
		"bots are ignored":      botsAreIgnored,
		"file comes in":         fileComesIn,
		"redelivery keeps id":   redeliveryKeepsID,
		"failed event returns":  failedEventReturns,
		"reconnects":            reconnects,
		"stops":                 stops,
		"send and edit":         sendAndEdit,
		"sends after a restart": sendsAfterRestart,
		"buttons":               buttons,
		"length limit":          lengthLimit,
		"hostile text is inert": hostileTextIsInert,
		"file goes out":         fileGoesOut,
		"rate limit":            rateLimit,
		"bad token":             badToken,
		"outage":                outage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, Open(t, subject))
		})
	}
}

func directMessage(t *testing.T, h *Harness) {
	const typed = "is a < b && c > d, or &lt;? 你好 😀\nsecond line"
	first := h.Hear(Incoming{Text: typed})
	if first.Text != typed || first.Group || first.Pressed != "" || len(first.Attachments) != 0 {
		t.Errorf("got %+v", first.Event)
	}
	if second := h.Hear(Incoming{Text: typed}); second.ID == first.ID || second.Conversation != first.Conversation {
		t.Errorf("the same words again gave %+v after %+v", second.Event, first.Event)
	}
}

func groupAndMention(t *testing.T, h *Harness) {
	direct := h.direct()
	got := h.Hear(Incoming{Group: true, Mention: true, Text: "run the tests"})
	if !got.Group || !got.Mentioned || got.Text != "run the tests" || got.Conversation == direct {
		t.Errorf("a mention gave %+v", got.Event)
	}
	// Some services keep the rest of a group's talk from a bot, so it may not come at all.
	h.Service.Say(Incoming{Group: true, Text: "lunch?"})
	h.Service.Say(Incoming{Text: "marker"})
	if got := h.Next(); got.Text != "marker" && (got.Text != "lunch?" || !got.Group || got.Mentioned) {
		t.Errorf("talk in a group gave %+v", got.Event)
	}
}

func threads(t *testing.T, h *Harness) {
	outside := h.Hear(Incoming{Group: true, Mention: true, Text: "outside"})
	if h.subject.NoThreads {
		if outside.Conversation.Thread != "" {
			t.Errorf("a service with no threads gave %+v", outside.Conversation)
		}
		return
	}
	in := Incoming{Group: true, Thread: true, Mention: true, Text: "inside"}
	first, second := h.Hear(in), h.Hear(in)
	if !first.Group || first.Conversation == outside.Conversation || first.Conversation != second.Conversation {
		t.Errorf("outside is %+v, and inside %+v and %+v", outside.Event, first.Event, second.Event)
	}
}

func botsAreIgnored(t *testing.T, h *Harness) {
	for _, from := range []Author{Self, OtherBot} {
		h.Service.Say(Incoming{From: from, Text: "beep"})
		h.Service.Say(Incoming{From: from, Group: true, Mention: true, Text: "beep"})
	}
	h.Service.Say(Incoming{Text: "marker"})
	if got := h.Next(); got.Text != "marker" {
		t.Errorf("a bot was heard: %+v", got.Event)
	}
}

func sampleFile() chat.File {
	return chat.File{Name: "résumé 1.bin", Content: bytes.Repeat([]byte("\x00\xff\r\n--data"), 5000)}
}

func fileComesIn(t *testing.T, h *Harness) {
	file := sampleFile()
	got := h.Hear(Incoming{File: &file})
	if len(got.Files) != 1 {
		t.Fatalf("got %+v", got.Event)
	}
	if a := got.Attachments[0]; a.Name != file.Name || a.Size != 0 && a.Size != int64(len(file.Content)) || !bytes.Equal(got.Files[0], file.Content) {
		t.Errorf("got %q of size %d: %.200q", a.Name, a.Size, got.Files[0])
	}
}

func redeliveryKeepsID(t *testing.T, h *Harness) {
	delivery := h.Service.Say(Incoming{Text: "once"})
	first := h.expect(delivery)
	delivery.Again()
	h.Service.Say(Incoming{Text: "marker"})
	// An adapter may drop the repeat itself.
	if got := h.Next(); got.Text != "marker" && (got.ID != first.ID || got.Conversation != first.Conversation) {
		t.Errorf("%+v came again as %+v", first.Event, got.Event)
	}
}

func failedEventReturns(t *testing.T, h *Harness) {
	h.FailNext.Store(true)
	h.Service.Say(Incoming{Text: "first"})
	want := "first"
	if h.subject.NoRedelivery {
		want = "second"
		h.Service.Say(Incoming{Text: want})
	}
	if got := h.Next(); got.Text != want || h.FailNext.Load() {
		t.Errorf("after the receiver failed came %+v, want %q", got.Event, want)
	}
}

func reconnects(t *testing.T, h *Harness) {
	before := h.Hear(Incoming{Text: "before"})
	h.Service.Drop()
	h.Service.Say(Incoming{Text: "after"})
	got := h.Next()
	for got.ID == before.ID { // its acknowledgement may have been cut off
		got = h.Next()
	}
	if got.Text != "after" {
		t.Errorf("got %+v", got.Event)
	}
}

func stops(t *testing.T, h *Harness) {
	h.direct()
	h.stop()
	if err := h.Ended(); err != nil {
		t.Errorf("Run ended with %v", err)
	}
}
