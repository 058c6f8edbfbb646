// Package tool describes what a model can call. A tool declares what a call
// would do and holds no permission logic: the gate judges the declaration.
package tool

import (
	"cmp"
	"context"
	"encoding/json"

	"modus/internal/core/event"
	"modus/internal/core/plan"
)

// Effect is the kind of thing that a call does.
type Effect string

// The effects. A call that declares none counts as Exec.
const (
	Read     Effect = "read"
	Fetch    Effect = "fetch"
	Note     Effect = "note" // changes only the harness's own state
	Ask      Effect = "ask"
	Delegate Effect = "delegate"
	Write    Effect = "write"
	Exec     Effect = "exec"
)

// Harmless reports whether the effect is known to leave the project as it is.
func (e Effect) Harmless() bool {
	return e == Read || e == Fetch || e == Note || e == Ask || e == Delegate
}

// Parallel reports whether calls with this effect may run side by side.
func (e Effect) Parallel() bool { return e == Read || e == Fetch || e == Delegate }

// Intent is what one call would do, as the gate sees it.
type Intent struct {
	Tool    string   // filled in by Prepare
	Effect  Effect   // the tool's, unless this operation declares its own
	Summary string   // one line for people, such as the path or the command
	Paths   []string // what it reads or writes: absolute, with symlinks resolved
	Linked  bool     // the file has other hard links, which a write would reach too
	Preview string   // for a write: the diff that a person is shown if asked
	Command string   // the shell command that it runs
	// Confined marks an Exec call that the sandbox holds. Any other leaves it.
	Confined bool
	// Target is the other machine that it works on.
	Target string
	// Below marks a write that may reach anything under its Paths. What it did is judged afterwards, like a command's.
	Below    bool
	Proposal *Proposal
	// Confirm says why a person must see Preview and say yes, under any policy.
	// It is for a write to Modus's own files, which names no Paths.
	Confirm string
	// Task is work to hand to a child session, which the agent then names in Child.
	Task  *Task
	Child string
	// Replans marks a call that enters Plan, which ends a contract.
	Replans bool
	// Waits marks a call that waits for work under way, so that making it again is no loop.
	Waits bool
	// Completes is the step that the call says is done. Escalate asks for its check to leave the sandbox.
	Completes string
	Escalate  bool
	Questions []event.Question
}

// Task is what a child session is asked.
type Task struct {
	Name, Prompt string
	// Research asks for a child that can only look things up, and that Plan does not have.
	Research bool
}

// Researches reports whether the call is served by a researcher.
func (i Intent) Researches() bool { return i.Task != nil && i.Task.Research }

// Proposal is the plan as a call would leave it.
type Proposal struct {
	Change Change
	Plan   plan.Plan
}

// Change is what a proposal does to the plan.
type Change int

// The changes.
const (
	Submit Change = iota // asks to execute it
	Create               // replaces its steps
	Add                  // appends steps
	Alter                // cancels a step, or changes its check or its files
)

// Action is a call that is ready to be judged and run.
type Action struct {
	Intent
	// Arguments are those that it acts on, with the model's slips mended. Prepare fills them in.
	Arguments json.RawMessage
	// Ahead is committed with the call's start, to record what a crash must not lose track of.
	Ahead []event.Body
	// Run does what Intent says and no more. It may run beside other calls, so
	// it must not read the session's state. An error becomes an error result.
	// It is nil for a call that only a person's answer can settle.
	Run Run
}

// Logging returns an action that only logs events, and says so.
func Logging(summary, reply string, events ...event.Body) Action {
	return Action{Intent: Intent{Summary: summary}, Run: Returning(Result{Text: reply, Events: events})}
}

// Returning is the Run of a call whose result is known once it is prepared.
func Returning(result Result) Run {
	return func(context.Context) (Result, error) { return result, nil }
}

// Run does a call.
type Run func(ctx context.Context) (Result, error)

// Result is what a call gives back.
type Result struct {
	Text   string
	Error  bool
	Images []event.Image
	// Pending leaves the call open: its child waits for a person.
	Pending bool
	Events  []event.Body // committed together with the result
}

// Tool is something that a model can call.
type Tool struct {
	Name        string
	Description string
	Effect      Effect // of its mildest operation, which decides whether Plan offers it

	schema  func() json.RawMessage
	prepare func(arguments string) (Action, error)
}

// New makes a tool whose schema comes from its argument type: a field is
// required unless its json tag says omitempty, a jsonschema tag describes it,
// and an enum tag lists its values with commas.
//
// The prepare function must be quick and change nothing, for it runs before
// the gate and may run again.
func New[Args any](name, description string, effect Effect, prepare func(Args) (Action, error)) Tool {
	return Tool{name, description, cmp.Or(effect, Exec), func() json.RawMessage { return appendSchema(nil, schemaFor[Args]()) }, func(arguments string) (Action, error) {
		var args Args
		understood, err := decode(arguments, schemaFor[Args](), &args)
		if err != nil {
			return Action{}, err
		}
		action, err := prepare(args)
		action.Arguments = understood
		return action, err
	}}
}

// Raw makes a tool whose schema someone else wrote. Its prepare function gets
// the arguments as a JSON object that has not been checked against the schema.
func Raw(name, description string, effect Effect, given json.RawMessage, prepare func(json.RawMessage) (Action, error)) Tool {
	return Tool{name, description, cmp.Or(effect, Exec), func() json.RawMessage { return given }, func(arguments string) (Action, error) {
		var object json.RawMessage
		if _, err := decode(arguments, &schema{Type: "object"}, &object); err != nil {
			return Action{}, err
		}
		action, err := prepare(object)
		action.Arguments = object
		return action, err
	}}
}

// Prepare reads a call's JSON arguments. Even with an error, the action names
// the tool and its effect, so that the gate's refusal can come first.
func (t Tool) Prepare(arguments string) (Action, error) {
	action, err := t.prepare(arguments)
	if err != nil {
		action = Action{}
	}
	action.Tool, action.Effect = t.Name, cmp.Or(action.Effect, t.Effect)
	return action, err
}

// Spec returns the tool as the model sees it.
func (t Tool) Spec() event.ToolSpec {
	return event.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.schema()}
}
