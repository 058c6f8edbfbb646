package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"modus/internal/core/event"
	"modus/internal/core/gate"
	"modus/internal/core/session"
	"modus/internal/core/suggest"
	"modus/internal/core/text"
	"modus/internal/core/tool"
)

const (
	maxParallelCalls = 8
	// maxResultBytes backs up the tools' own, lower limits.
	maxResultBytes = 128 << 10
)

// admit returns the work for the next open call, or for the next run of calls
// that may go side by side. Each is judged against the very state that its
// start is committed on, so a switch to Plan from any process stops every call
// not yet begun.
func (k *Kit) admit(ctx context.Context, s *session.State) (work, error) {
	calls := s.OpenCalls()
	// This process awaits all that it starts, so such a call is a dead one's.
	// The calls after it may depend on it.
	if slices.ContainsFunc(calls, session.Call.InDoubt) {
		events, err := k.CatchUp(ctx, s)
		return work{events: append(events, s.Abandon()...)}, err
	}
	k.discover(ctx)
	var batch work
	var children, research int
	for _, call := range calls[:min(len(calls), maxParallelCalls)] {
		action, verdict := k.judge(s, call)
		if verdict.Allow && action.Task != nil {
			action, verdict = k.delegate(s, call, action, children)
		}
		if !verdict.Allow || !action.Effect.Parallel() {
			if len(batch.tasks) == 0 {
				return k.admitAlone(ctx, s, call, action, verdict)
			}
			break
		}
		note := ""
		if action.Effect == tool.Fetch {
			note, research = k.researchNote(s, research), research+1
		} else if action.Task != nil {
			children++
		}
		batch.events = append(batch.events, started(call.ID, action))
		batch.tasks = append(batch.tasks, k.run(call.ID, k.around(call, action), unwatched, note))
	}
	batch.catchUp = children > 0 // what they left running has ended with them
	return batch, nil
}

func (k *Kit) admitAlone(ctx context.Context, s *session.State, call session.Call, action tool.Action, verdict gate.Verdict) (work, error) {
	id := call.ID
	// Whatever could close a step or replace the contract first answers for what has strayed from it.
	if (action.Completes != "" || action.Proposal != nil || action.Replans) && s.Contract() != nil && !s.Planning() {
		if events, err := k.settle(ctx, s); events != nil || err != nil {
			return work{events: events}, err
		}
	}
	switch step := gate.Checked(s, action.Intent); {
	case verdict.Review != nil:
		if rehearsal, err := k.preview(ctx, s, verdict.Review); rehearsal.tasks != nil || err != nil {
			return rehearsal, err
		}
		verdict.Review.Preview = k.afterCall(action.Intent, verdict.Review.Preview)
		return work{events: []event.Body{verdict.Review}}, nil
	case !verdict.Allow:
		return work{events: []event.Body{session.Failure(id, k.afterCall(tool.Intent{}, verdict.Refusal))}}, nil
	case step != nil:
		check, err := k.verify(ctx, s, id, k.around(call, action), step)
		check.events = append([]event.Body{started(id, action)}, check.events...)
		return check, err
	}
	watch, err := k.watchCall(ctx, s, action.Intent)
	return work{events: slices.Concat(watch.before, []event.Body{started(id, action)}, action.Ahead), tasks: []task{k.run(id, k.around(call, action), watch, "")}}, err
}

func started(id string, action tool.Action) *event.CallStarted {
	return &event.CallStarted{Call: id, Summary: action.Summary, Repeatable: action.Effect.Harmless(), Waits: action.Waits,
		Child: action.Child, Research: action.Effect == tool.Fetch}
}

// judge prepares a call and puts it to the gate. A call that cannot be
// prepared is refused: by the phase if that forbids it, else by its fault.
func (k *Kit) judge(s *session.State, call session.Call) (tool.Action, gate.Verdict) {
	t, known := k.tool(call.Tool)
	if !known {
		return tool.Action{}, gate.Verdict{Refusal: k.refuseUnknown(s, call.Tool)}
	}
	action, err := prepare(t, call)
	if err != nil {
		return action, gate.Verdict{Refusal: cmp.Or(k.policy.Withholds(s, call.Tool, action.Effect), "Error: "+err.Error())}
	}
	return action, gate.Decide(s, k.policy, call, action.Intent)
}

func prepare(t tool.Tool, call session.Call) (action tool.Action, err error) {
	defer recoverInto(&err)
	return t.Prepare(call.Arguments)
}

// refuseUnknown names the tools that can be called now, also where the phase refuses whatever it does not know.
func (k *Kit) refuseUnknown(s *session.State, name string) string {
	var callable []string
	for _, t := range k.tools {
		if k.policy.Withholds(s, t.Name, t.Effect) == "" {
			callable = append(callable, t.Name)
		}
	}
	return strings.TrimSpace(k.policy.Withholds(s, name, "") + "\nError: " + suggest.Unknown("tool", name, callable).Error())
}

// run returns the task of doing a call. The note, if any, follows its result.
func (k *Kit) run(id string, action tool.Action, watch watch, note string) task {
	return func(ctx context.Context) []event.Body {
		result, err := perform(ctx, action)
		switch {
		case err == nil && result.Pending:
			return result.Events
		case err != nil && ctx.Err() != nil:
			result.Text, result.Error = "Interrupted by the user before it finished; it may have had part of its effect.\n"+result.Text, true
		case err != nil:
			result.Text, result.Error = "Error: "+err.Error(), true
		}
		outcome := session.Success(id, k.bound(k.afterCall(action.Intent, cmp.Or(result.Text, "(no output)"))))
		if outcome.Error, outcome.Images = result.Error, result.Images; note != "" {
			outcome.Text, outcome.Warning = outcome.Text+"\n\n"+note, note
		}
		return slices.Concat(result.Events, watch.after(ctx), []event.Body{outcome})
	}
}

// bound gives the model the head and tail of a result that would take over a
// quarter of its window, and a way to read the rest.
func (k *Kit) bound(output string) string {
	limit := maxResultBytes
	if k.window > 0 {
		limit = min(limit, k.window)
	}
	if len(output) <= limit {
		return output
	}
	path, err := k.host.Keep(output)
	if err != nil {
		return fmt.Sprintf("%s\n[The rest could not be kept: %v]", text.Ends(output, limit), err)
	}
	return fmt.Sprintf("%s\n[All of it is in %s: read parts with read_file's offset and limit, or search it with grep.]", text.Ends(output, limit), path)
}

func perform(ctx context.Context, action tool.Action) (result tool.Result, err error) {
	defer recoverInto(&err)
	return action.Run(ctx)
}

// recoverInto makes a tool's panic an error. Otherwise the same call would
// crash every process that resumed the session.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the tool crashed, which is a bug in Modus: %v", cause)
	}
}
