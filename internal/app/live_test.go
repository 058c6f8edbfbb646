package app

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"modus/internal/core/event"
	"modus/internal/core/mode"
	"modus/internal/core/session"
	"modus/internal/core/transcript"
	"modus/internal/model/modeltest"
)

func (w *world) live(t *testing.T, id string, with Settings) *Live {
	l, err := w.open(t).Live(id)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	must(t, l.Configure(with))
	return l
}

// until waits for a view, with no polling: a missed wake-up fails the test.
func until(t *testing.T, l *Live, what string, holds func(View) bool) View {
	t.Helper()
	changes, timeout := l.Changes(t.Context()), time.After(time.Minute)
	for {
		if view := l.View(); holds(view) {
			return view
		}
		select {
		case <-changes:
		case <-timeout:
			t.Fatalf("never %s: %+v", what, l.View())
		}
	}
}

func finished(v View) bool { return v.Turn == string(event.Finished) }

func send(t *testing.T, l *Live, line string) {
	t.Helper()
	_, err := l.Send(line, Settings{})
	must(t, err)
}

func textsOf(v View, kind transcript.Kind) string {
	var texts []string
	for _, entry := range v.Entries {
		if entry.Kind == kind && entry.Text != "" {
			texts = append(texts, entry.Text)
		}
	}
	return strings.Join(texts, "|")
}

func TestANewLiveSessionIsStoredOnlyOnceUsed(t *testing.T) {
	w := newWorld(t, "chat", "")
	l := w.live(t, "", Settings{Mode: "code.plan"})
	if v := l.View(); v.Asked.Choice() != (mode.Choice{Mode: mode.CodeNormal, Phase: mode.Plan}) || v.Model != "fake/m" || v.Seq != 0 {
		t.Errorf("got %+v", v.Status)
	}
	if list, _ := l.app.Sessions(true); len(list) != 0 {
		t.Errorf("stored %v", list)
	}
	send(t, l, "/phase")
	if v := l.View(); v.Choice() != (mode.Choice{Mode: mode.CodeNormal, Phase: mode.Execute}) {
		t.Errorf("got %+v", v.Status)
	}
}

func TestLiveShowsWorkUnderWay(t *testing.T) {
	w := newWorld(t, "chat", "")
	pause := make(chan struct{})
	first := calling("bash", `{"command":"printf 'so \\033[1mfar'; until [ -e go ]; do sleep 0.01; done; echo new > made"}`)
	first.Text, first.Pause = "Running it now.", pause
	w.server.Script(first, modeltest.Step{Text: "Done."})
	l := w.live(t, "", Settings{Mode: "code"})
	send(t, l, "go")
	if v := until(t, l, "streamed", func(v View) bool { return v.Text != "" }); !strings.HasPrefix(first.Text, v.Text) || !v.Driving || v.Since.IsZero() {
		t.Errorf("got %+v", v.Progress)
	}
	close(pause)
	v := until(t, l, "printed", func(v View) bool { return v.Output == "so far" })
	if v.Text != "" || len(v.Calls) != 1 || v.Calls[0].Tool != "bash" {
		t.Errorf("got %+v", v.Progress)
	}
	send(t, l, "and then stop")
	if v := l.View(); len(v.Unsent) != 1 || textsOf(v, transcript.User) != "go" {
		t.Errorf("the message was not queued: %+v", v)
	}
	must(t, os.WriteFile(filepath.Join(w.dir, "go"), nil, 0o600))
	v = until(t, l, "finished", finished)
	if textsOf(v, transcript.User) != "go|and then stop" || textsOf(v, transcript.Reply) != "Running it now.|Done." || v.Output != "" || len(v.Calls)+len(v.Unsent) > 0 {
		t.Errorf("got %+v", v)
	}
	for _, entry := range v.Entries {
		if patch := l.Patch(entry); entry.Kind == transcript.Result && !strings.Contains(patch[len(patch)-1].Diff, "+new") {
			t.Errorf("the command's patch is %+v", patch)
		}
	}
}

func TestTwoProcessesShareAReview(t *testing.T) {
	w := newWorld(t, "chat", "")
	w.server.Script(calling("exit_plan_mode", `{"plan":"# One"}`), calling("exit_plan_mode", `{"plan":"# Two"}`), modeltest.Step{Text: "Done."})
	here := w.live(t, "", Settings{Mode: "code.plan"})
	send(t, here, "go")
	there := w.live(t, here.ID, Settings{})
	first := until(t, there, "asked", func(v View) bool { return v.Sheet != nil }).Sheet
	must(t, there.Answer(event.ReviewAnswered{Review: first.Seq, Decision: event.Reject}, Settings{}, Permission{}))
	err := here.Answer(event.ReviewAnswered{Review: first.Seq, Decision: event.Approve}, Settings{}, Permission{})
	if !errors.Is(err, session.ErrAnswered) {
		t.Errorf("the second answer: %v", err)
	}
	second := until(t, here, "asked again", func(v View) bool { return v.Sheet != nil && v.Sheet.Seq != first.Seq }).Sheet
	must(t, here.Answer(event.ReviewAnswered{Review: second.Seq, Decision: event.Approve, Feedback: "mind the gap"}, Settings{}, Permission{}))
	until(t, there, "finished", finished)
	if body := string(w.lastRequest().Body); !strings.Contains(body, "mind the gap") {
		t.Errorf("the comment on the approval was lost: %s", body)
	}
	files, _ := filepath.Glob(filepath.Join(w.dir, ".project-meta/plans/PLAN*.md"))
	if notes := slices.Concat(here.View().Notes, there.View().Notes); len(files) != 1 || len(notes) > 0 {
		t.Errorf("the two fought over PLAN.md: %v %v", files, notes)
	}
}

func TestLiveInterruptResumeAndRewind(t *testing.T) {
	w := newWorld(t, "chat", "")
	w.server.Script(modeltest.Step{Text: "One."}, modeltest.Step{Hold: make(chan struct{})}, calling("write_file", `{"path":"a","content":"a"}`), modeltest.Step{Text: "Two."})
	l := w.live(t, "", Settings{Mode: "code"})
	send(t, l, "one")
	until(t, l, "finished", finished)
	send(t, l, "two")
	for len(w.server.Requests()) < 2 {
		time.Sleep(time.Millisecond)
	}
	must(t, l.Interrupt())
	if v := l.View(); !v.Resumable() || textsOf(v, transcript.Ending) != "Interrupted." {
		t.Fatalf("got %+v", v)
	}
	must(t, l.Resume())
	before := until(t, l, "finished", finished)
	done, err := l.Rewind(t.Context(), l.Points()[1].To)
	must(t, err)
	if v := l.View(); v.Epoch == before.Epoch || textsOf(v, transcript.Reply) != "One." || len(done.Restored) != 1 || textsOf(before, transcript.Reply) != "One.|Two." {
		t.Errorf("got %+v after %+v", v, done)
	}
	if err := l.Resume(); err == nil {
		t.Error("there was nothing to resume")
	}
}

func TestLiveWarnsWhenASettingLeavesPlanWithADraft(t *testing.T) {
	w := newWorld(t, "chat", "")
	w.server.Script(calling("plan_tool", `{"operation":"create","title":"Draft","steps":[{"title":"Sweep","check":"false"}]}`), modeltest.Step{Text: "Drafted."})
	l := w.live(t, "", Settings{Mode: "code.plan"})
	send(t, l, "draft it")
	if v := until(t, l, "finished", finished); len(v.Notes) > 0 {
		t.Errorf("in Plan it notes %q", v.Notes)
	}
	must(t, l.Configure(Settings{Phase: "execute"}))
	if notes := strings.Join(l.View().Notes, "|"); !strings.Contains(notes, "its checks do not run") {
		t.Errorf("it notes %q", notes)
	}
}

func TestLiveSeesThatADriverHasGone(t *testing.T) {
	w := newWorld(t, "chat", "")
	s := w.session(t)
	must(t, s.Acquire())
	_, err := s.Send("go", Settings{Mode: "code"})
	must(t, err)
	l := w.live(t, s.ID, Settings{})
	if v := l.View(); !v.Busy() || v.Driving {
		t.Errorf("got %+v", v.Status)
	}
	s.letGo()
	until(t, l, "unattended", View.Resumable)
	w.server.Script(modeltest.Step{Text: "Here."})
	send(t, l, "still there?")
	until(t, l, "finished", finished)
}

func TestPlanEndsTheJobsOfAnIdleSession(t *testing.T) {
	for name, enter := range map[string]func(*testing.T, *world, *Live){
		"here": func(t *testing.T, _ *world, l *Live) { send(t, l, "/plan") },
		"and is left at once": func(t *testing.T, _ *world, l *Live) {
			send(t, l, "/plan")
			send(t, l, "/plan off")
		},
		"from another process": func(t *testing.T, w *world, l *Live) {
			other, err := w.open(t).Session(l.ID)
			must(t, err)
			_, err = other.Send("/phase plan", Settings{})
			must(t, errors.Join(err, other.Close()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "chat", "")
			w.server.Script(modeltest.Step{Calls: []modeltest.Call{{Name: "bash", Arguments: `{"command":"sleep 600","background":true}`}}},
				modeltest.Step{Text: "Started."}, modeltest.Step{Text: "Seen."})
			l := w.live(t, "", Settings{Mode: "code"})
			send(t, l, "start it")
			until(t, l, "a job after its turn", func(v View) bool { return finished(v) && v.Jobs })
			enter(t, w, l)
			until(t, l, "no job", func(v View) bool { return finished(v) && !v.Jobs })
			if n := len(w.server.Requests()); n != 2 {
				t.Errorf("the switch led to a request: there are %d", n)
			}
			send(t, l, "and now?")
			until(t, l, "the reply", func(v View) bool { return finished(v) && strings.Contains(textsOf(v, transcript.Reply), "Seen.") })
			if last := w.server.Requests()[2]; strings.Count(string(last.Body), "was stopped because the Plan phase began") != 1 {
				t.Errorf("the model should be told once: %s", last.Body)
			}
		})
	}
}
