package planning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/plan"
	"modus/internal/core/session"
	"modus/internal/core/text"
	"modus/internal/core/tool"
)

const (
	maxResources = 200
	lineBytes    = 500
)

const planToolDoc = "Keep the plan's steps. create (title, steps) replaces them; add (steps) appends; " +
	"update (id; status and summary, or a new check or files) changes one; get shows the plan; add_resource (title, location) pins a file or link."

type planArgs struct {
	Operation string     `json:"operation" enum:"create,add,update,get,add_resource"`
	Title     string     `json:"title,omitempty"`
	Steps     []stepArgs `json:"steps,omitempty"`
	ID        string     `json:"id,omitempty"`
	Status    string     `json:"status,omitempty" enum:"pending,in_progress,completed,cancelled"`
	Summary   string     `json:"summary,omitempty"`
	Check     string     `json:"check,omitempty"`
	Files     []string   `json:"files,omitempty"`
	Escalate  bool       `json:"escalate,omitempty" jsonschema:"ask to run the check outside the sandbox"`
	Location  string     `json:"location,omitempty"`
}

type stepArgs struct {
	Title   string   `json:"title"`
	Files   []string `json:"files,omitempty" jsonschema:"globs it may change"`
	Check   string   `json:"check,omitempty" jsonschema:"command that proves it"`
	Target  string   `json:"target,omitempty"`
	Timeout int      `json:"timeout,omitempty"`
	Once    bool     `json:"once,omitempty"`
	After   []string `json:"after,omitempty"`
	Owner   string   `json:"owner,omitempty"`
}

var errNoPlan = errors.New("there is no plan under way; create one first")

func newPlanTool(host agent.Host) tool.Tool {
	return tool.New(planTool, planToolDoc, tool.Note, func(in planArgs) (tool.Action, error) {
		s := host.State()
		switch in.Operation {
		case "create", "add":
			return draft(s.Live(), in)
		case "update":
			return update(s, in)
		case "add_resource":
			return addResource(s.Live(), in)
		}
		return tool.Logging("get", describe(s.Plan)), nil
	})
}

func draft(live *session.Plan, in planArgs) (tool.Action, error) {
	if len(in.Steps) == 0 {
		return tool.Action{}, fmt.Errorf("%s needs steps", in.Operation)
	}
	var next plan.Plan
	change := tool.Create
	switch {
	case live != nil && in.Operation == "add":
		next, change = live.Clone(), tool.Add
	case live != nil && (in.Title == "" || in.Title == live.Title):
		next = plan.Plan{Title: live.Title, Body: live.Body, Tail: live.Tail}
	default:
		next.Title = cmp.Or(in.Title, in.Steps[0].Title)
	}
	for _, step := range in.Steps {
		next.Steps = append(next.Steps, plan.Step{Title: step.Title, Files: step.Files, Check: step.Check,
			Target: step.Target, Timeout: step.Timeout, Once: step.Once, After: step.After, Owner: step.Owner})
	}
	next, err := plan.Normalize(next)
	if err != nil {
		return tool.Action{}, err
	}
	action := tool.Logging(in.Operation+" "+next.Title, "The plan's steps are now:\n"+next.Outline(), &event.PlanChanged{Plan: next})
	action.Proposal = &tool.Proposal{Change: change, Plan: next}
	return action, nil
}

func update(s *session.State, in planArgs) (tool.Action, error) {
	live := s.Live()
	if live == nil {
		return tool.Action{}, errNoPlan
	}
	next := live.Clone()
	step, status := next.Step(strings.TrimSpace(in.ID)), plan.Status(in.Status)
	if step == nil {
		return tool.Action{}, fmt.Errorf("the plan has no step %q; its steps are:\n%s", in.ID, live.Progress())
	}
	if in.Check != "" && in.Check != step.Check || in.Files != nil && !slices.Equal(in.Files, step.Files) {
		return alter(next, step, in)
	}
	if status == "" {
		return tool.Action{}, errors.New("update needs a status, a new check or new files")
	}
	summary, reply := fmt.Sprintf("step %s %s", step.ID, status), fmt.Sprintf("Step %s is %s.", step.ID, status)
	if s.Team != nil && s.Leads() {
		switch holder := s.Team.Holder(step.ID); {
		case holder != nil && status == plan.Completed:
			reply, events := s.CompleteHeld(holder, in.Summary)
			return tool.Logging(summary, reply, events...), nil
		case holder == nil && status == plan.InProgress:
			reply += " That makes it yours to do: members take only pending steps."
		}
	}
	action := tool.Logging(summary, reply, &event.StepUpdated{ID: step.ID, Status: status, Summary: in.Summary})
	switch {
	case status == plan.Completed:
		action.Completes, action.Escalate = step.ID, in.Escalate
	// Taking up a cancelled step again brings its files back into scope.
	case (status == plan.Cancelled) != (step.Status == plan.Cancelled):
		step.Status = status
		action.Proposal = &tool.Proposal{Change: tool.Alter, Plan: next}
	}
	return action, nil
}

// alter changes the terms of step, which is one of next's.
func alter(next plan.Plan, step *plan.Step, in planArgs) (tool.Action, error) {
	step.Check = cmp.Or(in.Check, step.Check)
	if in.Files != nil {
		step.Files = in.Files
	}
	next, err := plan.Normalize(next)
	if err != nil {
		return tool.Action{}, err
	}
	action := tool.Logging("change step "+step.ID, "Step "+step.ID+" is changed; its status is not.", &event.PlanChanged{Plan: next})
	action.Proposal = &tool.Proposal{Change: tool.Alter, Plan: next}
	return action, nil
}

func addResource(live *session.Plan, in planArgs) (tool.Action, error) {
	resource := event.ResourceAdded{Title: text.Line(cmp.Or(in.Title, in.Location), lineBytes), Location: strings.TrimSpace(in.Location)}
	switch {
	case live == nil:
		return tool.Action{}, errNoPlan
	case resource.Location == "":
		return tool.Action{}, errors.New("add_resource needs a location: a path or a URL")
	case slices.Contains(live.Resources, resource):
		return tool.Logging(resource.Title, "It is pinned already."), nil
	case len(live.Resources) >= maxResources:
		return tool.Action{}, fmt.Errorf("a plan holds at most %d resources", maxResources)
	}
	return tool.Logging("pin "+resource.Title, "Pinned.", &resource), nil
}

func describe(p *session.Plan) string {
	if p == nil {
		return "There is no plan."
	}
	return p.Restate()
}
