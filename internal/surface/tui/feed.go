package tui

import (
	"slices"
	"strings"

	"modus/internal/app"
	"modus/internal/core/mode"
	"modus/internal/core/transcript"
	"modus/internal/markdown/passage"
)

// replayed is how many entries are printed when a session is opened.
const replayed = 200

// feed decides what of a session is finished and goes to the scrollback: each
// thing once, in order.
type feed struct {
	entries, notes int   // how many are printed
	replied        int64 // the seq of the last reply
	spoken         bool  // the person has sent something
	listing        bool  // the last thing printed was a call or a notice; those stand close together
	stream         stream
	out            []string
}

// stream is the reply that is arriving.
type stream struct {
	step    int64
	phase   mode.Phase
	text    string // as last seen
	settled int    // how much of text is printed
	begun   bool   // that made some lines
}

// block prints lines that stand apart.
func (f *feed) block(lines ...string) {
	if len(lines) > 0 {
		f.out, f.listing = append(append(f.out, ""), lines...), false
	}
}

// item prints lines that join a list.
func (f *feed) item(lines ...string) {
	if len(lines) == 0 {
		return
	}
	if !f.listing {
		f.out = append(f.out, "")
	}
	f.out, f.listing = append(f.out, lines...), true
}

// take returns what has been printed since the last take.
func (f *feed) take() []string {
	out := f.out
	f.out = nil
	return out
}

// restart makes the next advance print the conversation from its start, or the end of a long one.
func (f *feed) restart(p painter, v app.View) {
	skipped := max(len(v.Entries)-replayed, 0)
	f.entries, f.replied, f.spoken, f.stream = skipped, 0, skipped > 0, stream{}
	if skipped > 0 {
		f.item(p.notice(p.Faint, "·", "The start of this session is not shown: `modus export` has all of it.")...)
	}
}

// advance prints what is new in v.
func (f *feed) advance(p painter, v app.View) {
	fresh := v.Entries[f.entries:]
	streamed := -1
	if f.stream.text != "" {
		streamed = slices.IndexFunc(fresh, func(e transcript.Entry) bool { return e.Kind == transcript.Reply && e.Seq > f.stream.step })
		switch {
		case streamed >= 0 && strings.HasPrefix(fresh[streamed].Text, f.stream.text[:f.stream.settled]):
			f.replied = fresh[streamed].Seq
			f.settle(p, fresh[streamed].Text, len(fresh[streamed].Text))
		case streamed < 0 && v.Step == f.stream.step && strings.HasPrefix(v.Text, f.stream.text):
			f.settle(p, v.Text, f.stream.settled+passage.Settled(v.Text[f.stream.settled:]))
			return // what else has happened waits, so that the reply stays in one piece
		default:
			streamed = -1
			f.abandon(p, slices.ContainsFunc(fresh, func(e transcript.Entry) bool { return e.Kind == transcript.Ending }))
		}
		f.stream = stream{}
	}
	for i, e := range fresh {
		if i != streamed {
			f.entry(p, e)
		}
	}
	for _, note := range v.Notes[f.notes:] {
		f.item(p.notice(p.Warn, "!", note)...)
	}
	f.entries, f.notes = len(v.Entries), len(v.Notes)
	if v.Text != "" && v.Step > f.replied {
		f.item(p.thought(v.Reasoning)...)
		f.stream = stream{step: v.Step, phase: v.Phase}
		f.settle(p, v.Text, passage.Settled(v.Text))
	}
}

// settle prints the reply up to end.
func (f *feed) settle(p painter, reply string, end int) {
	s := &f.stream
	if lines := p.prose(s.phase, reply[s.settled:end], !s.begun); s.begun {
		f.out = append(f.out, lines...)
	} else {
		f.block(lines...)
		s.begun = len(lines) > 0
	}
	s.text, s.settled = reply, end
}

// abandon ends a reply that will never be whole. What is printed cannot be taken back, so it is marked.
func (f *feed) abandon(p painter, turnEnded bool) {
	mark := "(cut off: the text above is void)"
	if turnEnded {
		f.settle(p, f.stream.text, len(f.stream.text))
		mark = "(cut off)"
	}
	if f.stream.begun {
		f.out = append(f.out, p.fit(p.Border(f.stream.phase, []string{p.Faint.Render(mark)}, false))...)
	}
}

// tail draws the part of the arriving reply that is not settled yet.
func (f *feed) tail(p painter) []string {
	s := f.stream
	lines := p.prose(s.phase, s.text[s.settled:], !s.begun)
	if len(lines) > 0 && !s.begun {
		return append([]string{""}, lines...)
	}
	return lines
}

func (f *feed) entry(p painter, e transcript.Entry) {
	switch {
	case e.Kind == transcript.User:
		f.spoken = true
		f.block(p.entry(e)...)
	case e.Kind == transcript.Reply:
		f.replied = e.Seq
		f.item(p.thought(e.Reasoning)...)
		f.block(p.prose(e.Phase, e.Text, true)...)
	case e.Kind == transcript.Mail:
		f.mail(p, e)
	case e.Kind == transcript.Status && !f.spoken, e.Kind == transcript.Status && isFlip(e.Text): // the status line says it
	default:
		f.item(p.entry(e)...)
	}
}

func isFlip(status string) bool {
	return slices.ContainsFunc(mode.Phases, func(phase mode.Phase) bool { return status == "Now: phase "+string(phase)+"." })
}
