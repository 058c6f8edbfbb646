package app

import (
	"cmp"
	"slices"
	"time"

	"modus/internal/core/event"
	"modus/internal/core/session"
	"modus/internal/core/transcript"
	"modus/internal/store"
)

// story is the fold of a log that a surface draws.
type story struct {
	reader  transcript.Reader
	entries []transcript.Entry
	calls   []transcript.Entry // that are running
	files   []event.FileSent
	papers  []event.ResourceAdded // that were read, each once
	since   time.Time
	step    int64
	epoch   int64
	quiet   bool // a heartbeat has begun, and nothing has been shown since
	rewound bool // since it was last told
}

// expect makes room for the entries of a log, of which about every other event is one. To grow into it would take a fifth of a resume.
func (t *story) expect(events int64) {
	const most = 1 << 17 // the length may be that of a damaged log
	t.entries = make([]transcript.Entry, 0, min(events*5/9, most))
}

func (t *story) add(e event.Event) {
	switch body := e.Body.(type) {
	case *event.Rewound:
		t.rewound, t.epoch = true, e.Seq
	case *event.StepStarted:
		t.step, t.calls = e.Seq, nil
	case *event.TurnEnded, *event.ReviewRequested:
		t.since, t.calls = time.Time{}, nil
	case *event.UserMessage, *event.TurnResumed, *event.CompactionRequested, *event.ReviewAnswered:
		t.since = cmp.Or(t.since, e.Time)
	case *event.ToolResult:
		t.endCall(body.Call)
	case *event.CheckRan, *event.CheckStarted:
		t.endCall("")
	case *event.Marked:
		t.quiet = t.quiet || body.Topic == session.BeatTopic
	case *event.FileSent:
		t.files = append(t.files, *body)
	case *event.ResourceAdded:
		if body.Paper && !slices.ContainsFunc(t.papers, func(p event.ResourceAdded) bool { return p.Location == body.Location }) {
			t.papers = append(t.papers, *body)
		}
	}
	for _, entry := range t.reader.Read(e) {
		if entry.Kind == transcript.Call {
			t.endCall(entry.Call) // a call that is taken up again starts again
			t.calls = append(t.calls, entry)
		}
		if entry.Kind != transcript.Queued {
			t.entries, t.quiet = append(t.entries, entry), false
		}
	}
}

// endCall ends the call with this id, or for "" the running check.
func (t *story) endCall(id string) {
	t.calls = slices.DeleteFunc(t.calls, func(call transcript.Entry) bool { return call.Call == id })
}

func (t *story) retell(journal *store.Journal) error {
	var fresh story
	fresh.expect(journal.State().Seq)
	for e, err := range journal.Counted() {
		if err != nil {
			return err
		}
		if e.Seq > journal.State().Seq {
			break
		}
		fresh.add(e)
	}
	fresh.rewound = false
	*t = fresh
	return nil
}
