package gateway

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"modus/internal/chat"
	"modus/internal/model/modeltest"
)

func TestAReplyIsEditedInPlaceAndHoldsNoSecret(t *testing.T) {
	w := newWorld(t, "", "")
	w.limits.EditEvery = 300 * time.Millisecond
	w.start()
	rest := make(chan struct{})
	w.model.Script(modeltest.Step{Text: "The key is " + botToken + ", they say.", Pause: rest}) // it pauses within the token
	asked := time.Now()
	w.say("ann", "hello")
	if draft := w.see("The key"); strings.Contains(draft.Text, "a-") {
		t.Errorf("the draft is %q", draft.Text)
	}
	close(rest)
	whole := w.see("The key is [redacted], they say.")
	if w.count("The key") != 1 || len(whole.edits) == 0 {
		t.Fatalf("got %+v", w.messages)
	}
	for _, at := range whole.edits {
		if at.Sub(asked) < w.limits.EditEvery {
			t.Errorf("an edit came after %v", at.Sub(asked))
		}
		asked = at
	}
}

func TestUnsentPartsSurviveARestart(t *testing.T) {
	w := newWorld(t, "", "")
	w.limits.CanEdit = false
	limited := false
	w.fault = func(m chat.Message) error {
		switch {
		case !limited:
			limited = true
			return &chat.RateLimitError{RetryAfter: time.Millisecond}
		case strings.HasPrefix(m.Text, "two"):
			return errors.New("the service is down")
		case strings.HasPrefix(m.Text, "three"):
			return &chat.RefusedError{Reason: "not that one"}
		}
		return nil
	}
	w.start()
	filler := strings.Repeat(" word", 60) + "\n"
	w.model.Script(saying("one" + filler + "two" + filler + "three" + filler + "four" + filler))
	w.say("ann", "hello")
	w.warned("the service is down")
	w.rest()
	w.stop()
	down := w.fault
	w.fault = func(m chat.Message) error {
		if strings.HasPrefix(m.Text, "two") {
			return nil
		}
		return down(m)
	}
	w.start()
	w.see("four")
	w.warned("not that one")
	if w.count("one") != 1 || w.count("two") != 1 || w.count("word") != 3 || w.count("is missing") != 1 || len(w.model.Requests()) != 1 {
		t.Errorf("got %+v", w.messages)
	}
}

func TestARefusedReplyThatStreamsIsMissedOnce(t *testing.T) {
	w := newWorld(t, "", "")
	w.fault = func(m chat.Message) error {
		if strings.HasPrefix(m.Text, "Rude") {
			return &chat.RefusedError{Reason: "not that one"}
		}
		return nil
	}
	w.start()
	rest := make(chan struct{})
	w.model.Script(modeltest.Step{Text: "Rude words, and more of them.", Pause: rest}, saying("Polite."))
	w.say("ann", "hello")
	w.warned("not that one")
	close(rest)
	w.rest()
	w.say("ann", "again")
	if w.see("Polite."); w.count("is missing") != 1 {
		t.Errorf("got %+v", w.messages)
	}
}

func TestATurnGoesOnInItsChannelAfterARestart(t *testing.T) {
	w := newWorld(t, "", "").start()
	w.model.Script(modeltest.Step{Text: "Never whole at all.", Pause: make(chan struct{})}, saying("Taken up."))
	w.say("ann", "hello")
	w.see("Never")
	w.restart()
	w.see("Taken up.")
	if requests := w.model.Requests(); len(requests) != 2 || string(requests[0].Body) != string(requests[1].Body) {
		t.Errorf("the model then heard %s", w.lastRequest())
	}
}

func TestFilesGoBothWays(t *testing.T) {
	w := newWorld(t, "", "").start()
	w.write("large.txt", strings.Repeat("x", 101))
	const kept = ".project-meta/uploads/notes.txt"
	w.model.Script(calling("send_file_to_user", args{"path": kept}), calling("send_file_to_user", args{"path": "large.txt"}), saying("Sent."))
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("my notes")), nil }
	w.deliver(chat.Event{Sender: "ann", Text: "look", Attachments: []chat.Attachment{{Name: "huge.zip", Size: maxFileBytes + 1}}})
	w.see("huge.zip: it is past the limit of 20 MiB")
	w.deliver(chat.Event{Sender: "ann", Attachments: []chat.Attachment{{Name: "../Notes.txt", Open: open}}})
	w.see("Sent.")
	w.see("`large.txt` is not sent: it is past the limit of 100 bytes")
	stored, err := os.ReadFile(filepath.Join(w.dir, kept))
	must(t, err)
	if string(stored) != "my notes" || string(w.see("file notes.txt").file.Content) != "my notes" || !strings.Contains(string(w.model.Requests()[0].Body), "@"+kept) {
		t.Errorf("got %+v", w.messages)
	}
}

func TestHeartbeatResultsGoToTheTarget(t *testing.T) {
	w := newWorld(t, "", "heartbeat: {every: 1, target: 'telegram:ops'}")
	w.write("HEARTBEAT.md", "- Look at the disk.\n")
	w.model.Script(saying("HEARTBEAT_OK"), saying("The disk is full."), modeltest.Step{Hold: make(chan struct{})})
	w.start()
	if result := w.see("The disk is full."); result.to.ID != "ops" || w.count("HEARTBEAT_OK") != 0 || w.count("Heartbeat.") != 1 {
		t.Errorf("got %+v", w.messages)
	}
}
