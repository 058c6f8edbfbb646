package session

import (
	"fmt"
	"slices"

	"modus/internal/core/event"
	"modus/internal/core/text"
)

// Turn is the work between a person's message and the session's next rest.
type Turn struct {
	Active   bool
	Detached bool            // it waits for a server to take it up
	Last     event.TurnEnded // how the last turn ended
	Steps    int             // requests since a person last spoke
	Children int             // started in this turn
	// CallerCheck is the run of --check since the model last spoke.
	CallerCheck *event.CheckRan

	compact      *event.CompactionRequested
	tooLong      bool // the server refused the last request for its size
	statedWindow int
	// These say that this step has had its one retry.
	shrunk, setAside bool
	unpriced         bool // the last reply's cost is unknown
	finalRan         bool // a final check has run since the last reply
	waited           bool // a call of the last reply waited for work under way
	cutReplies       int  // in a row
	looks            int  // a leader's replies in a row that only looked at its team
	polling          bool // so its next request waits for the team
	toldOfTextCall   bool
	reminders        int
	Teamed           bool // a member's work was settled in this turn
	Concluded        bool // a plan finished in this turn
	interrupted      bool
	sampling         bool // a request is fixed and has no reply yet
	owed             bool // the model has yet to answer what it was given
}

// refused takes back a request that the server would not read. It is no step.
func (t *Turn) refused() { t.sampling, t.Steps = false, max(0, t.Steps-1) }

// Call is a call of the model's last reply.
type Call struct {
	ID, Tool, Arguments string
	Started             *event.CallStarted
	// Approved holds the subjects that a person said yes to.
	Approved []string

	Delegation

	reply  int64 // its seq
	index  int
	result *event.ToolResult
}

// Kind is a kind of thing to do next.
type Kind int

// The things to do next.
const (
	Idle     Kind = iota // the turn is over
	Wait                 // for a person to answer the review
	Sample               // ask the model
	Dispatch             // judge and run the open calls
	Restore              // take back changes to files
	Compact              // as a person asked
	Conclude             // the plan's last step has closed
	Finish               // the model has had its say
	Stop                 // an interrupt was asked for
	Limit                // the steps or the budget are used up
	Await                // the team or a remote job, with no model call
)

// Next says what the session needs now. Starting, resuming after a crash and
// going on after a review all ask this one question.
func (s *State) Next() Kind {
	switch {
	case len(s.Files.Undo) > 0:
		return Restore
	case s.Review != nil:
		return Wait
	case s.Turn.interrupted:
		return Stop
	case s.Turn.compact != nil && s.atBoundary():
		return Compact
	case !s.Turn.Active:
		return Idle
	case len(s.calls) > 0:
		return Dispatch
	case s.Turn.sampling:
		return Sample
	case s.Turn.Rests() && !s.history.hasQueued() && s.TeamBusy():
		return Await
	case !s.history.hasQueued() && s.AwaitedJobs() != nil:
		return Await
	case s.planIsDue():
		return Conclude
	case s.Team != nil && s.Team.atWork() && s.OverBudget():
		return Limit
	case !s.Turn.owed && !s.history.hasQueued():
		return Finish
	case s.LimitReached() != "":
		return Limit
	}
	return Sample
}

// LimitReached says which limit forbids another request, or returns "".
func (s *State) LimitReached() string {
	switch limits := s.Settings; {
	case limits.MaxSteps > 0 && s.Turn.Steps >= limits.MaxSteps:
		return fmt.Sprintf("stopped at the limit of %d steps", limits.MaxSteps)
	case s.OverBudget():
		return fmt.Sprintf("stopped at the budget of $%g, with $%.4f spent: raise it with --budget", limits.Budget, s.Usage.Cost)
	case limits.Budget > 0 && s.Turn.unpriced:
		return "stopped, because the budget cannot be kept with a server that reports no usage: lift it with --budget 0"
	}
	return ""
}

// OverBudget reports whether the session, with its children and its team, has spent its budget.
func (s *State) OverBudget() bool { return s.Settings.Budget > 0 && s.Usage.Cost >= s.Settings.Budget }

// Sampling reports whether a request is fixed and has no reply yet. If its
// process died, it is sent again unchanged.
func (s *State) Sampling() bool { return s.Turn.sampling }

// OpenCalls returns the calls that have no result yet, in call order.
func (s *State) OpenCalls() []Call {
	return slices.DeleteFunc(slices.Clone(s.calls), func(call Call) bool { return call.result != nil })
}

func (s *State) call(id string) *Call {
	for i := range s.calls {
		if s.calls[i].ID == id && s.calls[i].result == nil {
			return &s.calls[i]
		}
	}
	return nil
}

func (s *State) applyTurn(e event.Event) {
	switch body := e.Body.(type) {
	case *event.UserMessage:
		if s.Title == "" {
			s.Title = Title(body.Text)
		}
		s.history.messages = append(s.history.messages, event.Item{Seq: e.Seq, User: body.Text, Images: body.Images})
		s.BeforeMessage = Before(e.Seq, s.switchedAt)
		s.history.requests = append(s.history.requests, event.Item{User: body.Text, Images: body.Images})
		s.Turn.Active, s.Turn.Steps, s.Turn.reminders = true, 0, 0
		s.Turn.Concluded = false
	case *event.Notice:
		s.history.notices = append(s.history.notices, event.Item{Notice: body.Tagged(), Pinned: body.Topic == PinnedTopic})
		set(&s.Announced, body.Topic, body.Key)
		if body.Topic == reminderTopic {
			s.Turn.reminders++
		}
		s.Turn.toldOfTextCall = s.Turn.toldOfTextCall || body.Topic == textCallTopic
	case *event.CompactionRequested:
		s.Turn.compact = body
	case *event.RequestTooLong:
		s.Turn.refused()
		s.Turn.tooLong, s.Turn.shrunk, s.Turn.statedWindow = true, true, body.Window
	case *event.ContextReset:
		s.closeCalls()
		s.history = history{epoch: e.Seq, messages: slices.Clone(s.history.requests), requests: s.history.requests}
		s.Announced, s.Seen = nil, nil
	case *event.PromptSet:
		s.Prompt = body
		s.history.rewrite(e.Seq, s.history.items)
	case *event.ToolsWithdrawn:
		s.history.withdrawing = body
	case *event.StepStarted:
		s.closeCalls()
		s.history.deliver()
		s.Turn.Detached, s.Turn.polling = false, false
		s.Turn.sampling, s.Turn.owed, s.Turn.tooLong = true, true, false
		s.Turn.Steps++
	case *event.Reply:
		s.applyReply(e.Seq, body)
	case *event.CallStarted:
		s.applyCallStart(body)
	case *event.ToolResult:
		if call := s.call(body.Call); call != nil {
			call.result = body
		}
		if !slices.ContainsFunc(s.calls, func(call Call) bool { return call.result == nil }) {
			s.closeCalls()
		}
	case *event.InterruptRequested:
		s.Turn.interrupted = s.Turn.Active || s.Turn.compact != nil
	case *event.TurnResumed:
		s.Turn.Active, s.Turn.Steps, s.Turn.interrupted, s.Turn.Detached = true, 0, false, false
	case *event.TurnDetached:
		s.Turn.Detached = s.Turn.Active
	case *event.TurnEnded:
		s.closeCalls()
		s.Review, s.Remote.forTurn = nil, nil
		s.Turn = Turn{Last: *body, Concluded: s.Turn.Concluded, owed: s.Turn.owed}
	}
}

// Before returns the seq that precedes a message, and the switch at switchedAt if that came with it.
func Before(message, switchedAt int64) int64 {
	if switchedAt == message-1 && switchedAt > FirstRest {
		return message - 2
	}
	return message - 1
}

// Title returns the title of a session that starts with this message.
func Title(message string) string { return text.Line(message, 100) }

func (s *State) applyReply(seq int64, reply *event.Reply) {
	s.closeCalls()
	if reply.Usage != nil {
		s.history.counted = gauge{promptSize(s.Prompt) + s.history.size, reply.Usage.InputTokens}
	}
	if s.Turn.cutReplies++; !reply.Cut {
		s.Turn.cutReplies = 0
	}
	s.Turn.unpriced = reply.Usage == nil || reply.Usage.Unpriced > 0
	s.history.add(event.Item{Seq: seq, Reply: reply})
	s.history.compacted, s.Turn.shrunk, s.Turn.setAside = false, false, false
	for i, part := range reply.Calls() {
		s.calls = append(s.calls, Call{ID: part.ID, Tool: part.Name, Arguments: part.Text, reply: seq, index: i})
		set(&s.history.callIDs, part.ID, true)
	}
	s.Turn.sampling, s.Turn.owed = false, len(s.calls) > 0
	s.LastReplyAt = seq
	s.Today, s.Turn.CallerCheck, s.Turn.waited, s.Turn.finalRan = nil, nil, false, false
}

// closeCalls moves the results into the history, in call order.
func (s *State) closeCalls() {
	for _, call := range s.calls {
		if call.result == nil {
			call.result = call.unfinished()
		}
		s.history.add(event.Item{Result: call.result})
	}
	s.calls = nil
}

// InDoubt reports whether the call began, has no result, and may have had an effect.
func (c Call) InDoubt() bool { return c.Started != nil && !c.Started.Repeatable }

func (c Call) unfinished() *event.ToolResult {
	if c.Started != nil && c.Started.Child != "" {
		return Failure(c.ID, "The subagent was stopped before it finished, and may have done part of the work.")
	}
	if c.InDoubt() {
		return Failure(c.ID, "Outcome unknown: Modus stopped while this call was running. "+
			"It may have taken effect in full, in part or not at all. Look at the present state before you repeat it.")
	}
	return Failure(c.ID, "Not run: the turn stopped before this call could run. It changed nothing.")
}

// Abandon returns a result for every open call, without running any.
func (s *State) Abandon() []event.Body {
	var results []event.Body
	for _, call := range s.OpenCalls() {
		results = append(results, call.unfinished())
	}
	return results
}

// EndTurn returns the events that end the turn. No call may be running.
func (s *State) EndTurn(ending event.Ending, detail string) []event.Body {
	return append(s.Abandon(), s.ended(event.TurnEnded{Ending: ending, Detail: detail}))
}

// Success returns a call's result, with nothing in it that can pose as a notice.
func Success(call, output string) *event.ToolResult {
	return &event.ToolResult{Call: call, Text: event.Defuse(output)}
}

// Failure is Success for a call that failed or was refused.
func Failure(call, output string) *event.ToolResult {
	result := Success(call, output)
	result.Error = true
	return result
}
