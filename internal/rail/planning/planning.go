// Package planning gives every mode its Plan phase: the phase notices,
// plan_tool, exit_plan_mode and ask_user. Two more rails carry those tools
// into Execute.
package planning

import (
	"cmp"
	"context"
	_ "embed"
	"strings"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/mode"
	"modus/internal/core/session"
	"modus/internal/core/tool"
)

var (
	//go:embed phases.md
	phases string
	//go:embed policy.md
	defaultPolicy string
)

const (
	planTool = "plan_tool"
	askUser  = "ask_user"
)

// New returns the rail that every mode has.
func New(host agent.Host) agent.Rail {
	return agent.Rail{
		Prompt:   phases,
		Tools:    []tool.Tool{newAskUser(), newPlanTool(host), newExitPlanMode(host)},
		PlanOnly: []string{planTool, askUser},
		BeforeStep: func(context.Context) []event.Body {
			s := host.State()
			notices := s.NoticeOnChange("phase", string(s.Settings.Phase), func() string { return phaseNotice(s, host.Config.Plan.Policy) })
			if check := s.Settings.Check; check != "" {
				notices = append(notices, s.NoticeOnChange("check", check, func() string {
					return "The work counts as done only if this check of the user's passes when you finish: " + check
				})...)
			}
			return notices
		},
	}
}

// TaskPlanning returns the rail that keeps plan_tool in Execute.
func TaskPlanning(host agent.Host) agent.Rail {
	if host.State().Member != "" {
		return agent.Rail{Keeps: []string{planTool}}
	}
	return agent.Rail{
		Prompt: "In EXECUTE with no plan, propose steps with plan_tool only for large work: the user has to review them.",
		Keeps:  []string{planTool},
	}
}

// StructuredAskUser returns the rail that keeps ask_user in Execute.
func StructuredAskUser(agent.Host) agent.Rail { return agent.Rail{Keeps: []string{askUser}} }

func phaseNotice(s *session.State, policy string) string {
	if s.Depth > 0 {
		return "Phase: " + strings.ToUpper(string(s.Settings.Phase)) + "."
	}
	draft := s.Live() != nil && s.Contract() == nil
	if s.Settings.Phase == mode.Execute {
		if draft {
			return "Phase: EXECUTE. The user left PLAN without approving the draft plan, so its checks do not run. Use it as your guide, as far as it fits what they ask."
		}
		return "Phase: EXECUTE."
	}
	notice := "Phase: PLAN. Nothing can be changed until the user approves a plan or leaves PLAN."
	if draft {
		notice += " The present plan is a draft: no earlier approval holds."
	}
	return notice + "\n<plan:policy>\n" + strings.TrimSpace(cmp.Or(policy, defaultPolicy)) + "\n</plan:policy>"
}
