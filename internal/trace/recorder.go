package trace

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"modus/internal/core/event"
	"modus/internal/core/session"
)

// Session is what a Recorder is told of the session that it follows.
type Session struct {
	ID          string
	State, Root func() *session.State
	Redact      func(string) string
}

// Recorder makes the spans of the work that one process does in one session. It is for one goroutine.
type Recorder struct {
	Session
	to *Exporter

	last       time.Time // of the latest event
	input      []chatMessage
	turn, chat *span
	lastTurn   *link
	spent      event.Usage // in the turn's span
	check      *span
	asked      map[string]event.Part // the calls of the last reply
	calls      map[string]*span
	children   map[string]string // by call
}

// Follow returns a recorder for the events that this process commits from now on.
func (e *Exporter) Follow(s Session) *Recorder {
	r := &Recorder{Session: s, to: e, last: time.Now(), asked: map[string]event.Part{}, calls: map[string]*span{}, children: map[string]string{}}
	for _, call := range s.State().OpenCalls() {
		r.asked[call.ID] = event.Part{ID: call.ID, Name: call.Tool, Text: call.Arguments}
	}
	for _, message := range s.State().QueuedTexts() { // such as a subagent's errand
		r.hear("user", chatPart{Type: "text", Content: message})
	}
	return r
}

// Record takes the next event.
func (r *Recorder) Record(e event.Event) {
	previous := r.last
	r.last = e.Time
	switch body := e.Body.(type) {
	case *event.UserMessage:
		r.hear("user", chatPart{Type: "text", Content: body.Text})
	case *event.StepStarted:
		r.fail(&r.chat, "interrupted", "")
		r.chat = r.startChat(e.Time)
	case *event.Reply:
		if r.chat == nil { // the request was fixed by a process that died
			r.chat = r.startChat(previous)
		}
		r.endChat(body)
	case *event.RequestTooLong:
		r.fail(&r.chat, "context_too_long", "")
	case *event.PayloadSetAside:
		r.fail(&r.chat, "bad_payload", body.Reason)
	case *event.Compacted:
		r.sideChat(previous, "compaction", body.Usage) // it began no earlier than the event before
	case *event.SideWork:
		if body.Call == "" && body.Member == "" { // those have spans of their own
			r.sideChat(e.Time.Add(-time.Duration(body.Millis)*time.Millisecond), body.Purpose, body.Usage)
		}
	case *event.CallStarted:
		r.startCall(body.Call, body.Child)
	case *event.ToolResult:
		r.endCall(body)
	case *event.CheckStarted:
		r.check = r.start("check", internalKind, e.Time, attributes{"modus.check.purpose": string(body.Purpose), "modus.check.step": body.Step})
	case *event.CheckRan:
		r.endCheck(body)
	case *event.ReviewRequested:
		if !body.Member { // the others work on
			r.endTurn("waiting for "+string(body.Kind), "")
		}
	case *event.TurnEnded:
		r.endTurn(string(body.Ending), body.Detail)
	}
}

// Close ends the spans of a turn that this process leaves unfinished.
func (r *Recorder) Close() {
	r.last = time.Now()
	r.endTurn("left", "")
}

func (r *Recorder) start(name string, kind uint64, at time.Time, with attributes) *span {
	if r.turn == nil {
		state := r.State()
		agent := cmp.Or(state.Member, state.Settings.Mode)
		r.turn = r.under(r.parent(), "invoke_agent "+agent, internalKind, at, r.withModel("invoke_agent", attributes{"gen_ai.agent.name": agent}))
		r.spent, r.lastTurn = event.Usage{}, &r.turn.link
		if state.Depth == 0 {
			r.to.parents.Store(r.ID, r.turn.link)
		}
	}
	return r.under(r.turn.link, name, kind, at, with)
}

func (r *Recorder) under(parent link, name string, kind uint64, at time.Time, with attributes) *span {
	s := &span{link: link{trace: parent.trace}, parent: parent.span, name: name, kind: kind, start: at, attributes: with}
	rand.Read(s.span[:]) //nolint:errcheck // it never fails
	settings := r.State().Settings
	with["gen_ai.conversation.id"], with["modus.mode"], with["modus.phase"] = r.ID, settings.Mode, string(settings.Phase)
	return s
}

// parent is the call that a subagent serves, or a member's leader, or TRACEPARENT. Failing
// those it is a trace named after the person's message, which every process can work out.
func (r *Recorder) parent() (parent link) {
	root, _, _ := strings.Cut(r.ID, session.ChildMark)
	for _, id := range []string{r.ID, root} {
		if known, ok := r.to.parents.Load(id); ok {
			return known.(link)
		}
	}
	if fields := strings.Split(r.to.settings.Parent, "-"); len(fields) >= 4 {
		ids, err := hex.DecodeString(fields[1] + fields[2])
		if err == nil && len(fields[1]) == 2*len(parent.trace) && len(ids) == len(parent.trace)+len(parent.span) && [16]byte(ids) != parent.trace {
			return link{[16]byte(ids), [8]byte(ids[len(parent.trace):])}
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", root, r.Root().BeforeMessage))
	return link{trace: [16]byte(sum[:])}
}

func (r *Recorder) end(s **span) {
	if *s != nil {
		(*s).end = r.last
		r.to.add(*s)
		*s = nil
	}
}

// fail ends a span, if it is open, with an error. The detail may quote the conversation, so it counts as content.
func (r *Recorder) fail(s **span, kind, detail string) {
	if *s != nil {
		(*s).failed, (*s).failure, (*s).attributes["error.type"] = true, r.content(detail), kind
		r.end(s)
	}
}

func (r *Recorder) endTurn(ending, detail string) {
	if r.turn == nil {
		return
	}
	r.fail(&r.chat, ending, detail)
	r.end(&r.check)
	for id, call := range r.calls {
		r.end(&call)
		r.forget(id)
	}
	if r.State().Depth == 0 {
		r.to.parents.Delete(r.ID)
	}
	r.turn.attributes["modus.ending"] = ending
	if addUsage(r.turn.attributes, &r.spent); ending == string(event.Failed) {
		r.fail(&r.turn, ending, detail)
	}
	r.end(&r.turn)
}

func (r *Recorder) startCall(id, child string) {
	asked := r.asked[id]
	call := r.start("execute_tool "+asked.Name, internalKind, r.last,
		attributes{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": asked.Name, "gen_ai.tool.call.id": id, "gen_ai.tool.type": "function"})
	r.addContent(call, "gen_ai.tool.call.arguments", asked.Text)
	if r.calls[id] = call; child != "" {
		r.children[id] = child
		r.to.parents.Store(child, call.link)
	}
}

func (r *Recorder) endCall(result *event.ToolResult) {
	r.hear("tool", chatPart{Type: "tool_call_response", ID: result.Call, Response: result.Text})
	if r.calls[result.Call] == nil {
		if r.turn == nil { // a person's answer settled it
			return
		}
		r.startCall(result.Call, "") // it was refused
	}
	call := r.calls[result.Call]
	if r.addContent(call, "gen_ai.tool.call.result", result.Text); result.Error {
		r.fail(&call, "tool_error", "")
	}
	r.end(&call)
	r.forget(result.Call)
}

func (r *Recorder) forget(call string) {
	r.to.parents.Delete(r.children[call])
	delete(r.children, call)
	delete(r.calls, call)
}

func (r *Recorder) endCheck(ran *event.CheckRan) {
	if r.check != nil {
		r.check.attributes["modus.check.outcome"] = string(ran.Outcome)
		r.addContent(r.check, "modus.check.command", ran.Command)
		r.end(&r.check)
	}
}
