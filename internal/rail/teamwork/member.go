package teamwork

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/plan"
	"modus/internal/core/session"
	"modus/internal/core/tool"
)

const stepTool = "plan_tool"

// newStepTool is plan_tool as a member has it: the plan is its leader's.
func newStepTool(host agent.Host) tool.Tool {
	type arguments struct {
		Operation string `json:"operation" enum:"get,update"`
		ID        string `json:"id,omitempty"`
		Status    string `json:"status,omitempty" enum:"in_progress,completed,cancelled"`
		Summary   string `json:"summary,omitempty"`
	}
	const doc = "get shows the team's board. update (status, summary) ends your step and your turn: completed has it checked, and cancelled gives it up."
	return teamTool(host, stepTool, doc, func(t *session.Team, in arguments) (tool.Action, error) {
		m := t.Member(host.State().Member)
		id, summary := strings.TrimSpace(in.ID), "step "+m.Step+" "+in.Status
		switch status := plan.Status(in.Status); {
		case in.Operation == "get":
			return tool.Logging("get", memberBoard(host.Root(), m.Name)), nil
		case m.Step == "":
			return tool.Action{}, errors.New("you hold no step")
		case id != "" && id != m.Step:
			return tool.Action{}, fmt.Errorf("step %.20s is not yours: you hold step %s", id, m.Step)
		case status == plan.Cancelled:
			return tool.Logging(summary, "The leader is told.", session.RestAs(event.RestGaveUp, cmp.Or(in.Summary, "it gave no reason"))), nil
		case status != plan.Completed:
			return tool.Logging(summary, "Step "+m.Step+" is in progress."), nil
		case host.State().Planning():
			return tool.Action{}, errors.New("you are in PLAN, so nothing is done yet")
		}
		return tool.Logging(summary, "The harness checks it, and tells you if that fails.", session.RestAs(event.RestDone, in.Summary)), nil
	})
}

// newProposal is exit_plan_mode as a member has it: the plan goes to its leader.
func newProposal(host agent.Host) tool.Tool {
	type arguments struct {
		Plan string `json:"plan"`
	}
	return teamTool(host, "exit_plan_mode", "When told to plan first: submit your plan to the leader, and wait.", func(t *session.Team, in arguments) (tool.Action, error) {
		switch {
		case host.Root().Planning():
			return tool.Action{}, errors.New("the whole team is in PLAN, which only the user lifts: put your findings in your reply")
		case !t.PlanFirst || t.Member(host.State().Member).Cleared:
			return tool.Action{}, errors.New("the phase is EXECUTE: go on with the work")
		case strings.TrimSpace(in.Plan) == "":
			return tool.Action{}, errors.New("the plan is empty")
		}
		return tool.Logging("", "The leader has your plan.", session.RestAs(event.RestProposed, in.Plan)), nil
	})
}
