package teamwork

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/mode"
	"modus/internal/core/session"
	"modus/internal/core/text"
	"modus/internal/core/tool"
)

var errNoTeam = errors.New("this session leads no team: the user can start one with /team")

// teamTool makes a tool that works on the team as it is now.
func teamTool[Args any](host agent.Host, name, doc string, prepare func(*session.Team, Args) (tool.Action, error)) tool.Tool {
	return tool.New(name, doc, tool.Note, func(in Args) (tool.Action, error) {
		if lead := host.Root(); lead.Team != nil && lead.Leads() {
			return prepare(lead.Team, in)
		}
		return tool.Action{}, errNoTeam
	})
}

func newSpawn(host agent.Host) tool.Tool {
	type arguments struct {
		Name    string `json:"name"`
		Persona string `json:"persona"`
	}
	return teamTool(host, "spawn_teammate", "Add a member. It works once it has a step or mail.", func(t *session.Team, in arguments) (tool.Action, error) {
		name := mode.MemberName(in.Name)
		if len(in.Persona) > session.MaxMailBytes {
			return tool.Action{}, fmt.Errorf("the persona is past the limit of %d KB", session.MaxMailBytes>>10)
		}
		return tool.Logging(name, name+" is in the team.", &event.MemberJoined{Name: name, Persona: strings.TrimSpace(in.Persona)}), t.Admits(name)
	})
}

func newShutdown(host agent.Host) tool.Tool {
	type arguments struct {
		Name    string `json:"name"`
		Discard bool   `json:"discard,omitempty" jsonschema:"drop work that has not landed"`
	}
	return teamTool(host, "shutdown_member", "End a member. Its step, if it has one, goes to another.", func(t *session.Team, in arguments) (tool.Action, error) {
		if t.Address(in.Name) == t.Leader {
			return tool.Action{}, errors.New("the leader cannot be shut down")
		}
		m, err := t.Reach(in.Name)
		if err != nil {
			return tool.Action{}, err
		}
		if m.Work != (event.Work{}) && !in.Discard && !host.State().Planning() {
			return tool.Action{}, fmt.Errorf("what %s (%s) has changed is not in the project yet: end your reply to wait for that, or set discard", m.Name, m.Activity())
		}
		return tool.Logging(m.Name, m.Name+" has left the team.", t.Dismiss(m, "the leader shut it down")...), nil
	})
}

func newPlanReview(host agent.Host) tool.Tool {
	type arguments struct {
		Name     string `json:"name"`
		Approve  bool   `json:"approve"`
		Feedback string `json:"feedback,omitempty"`
	}
	return teamTool(host, "review_plan", "Answer the plan that a member has proposed.", func(t *session.Team, in arguments) (tool.Action, error) {
		m, err := t.Reach(in.Name)
		if err != nil {
			return tool.Action{}, err
		}
		feedback := text.Ends(in.Feedback, session.MaxMailBytes)
		switch {
		case m.Rest != event.RestProposed:
			return tool.Action{}, fmt.Errorf("%s has no plan waiting: it is %s", m.Name, m.Activity())
		case !in.Approve:
			return tool.Logging("reject "+m.Name, m.Name+" revises its plan.", &event.Mail{From: t.Leader, To: m.Name, Text: "Your plan is not approved. Revise it.\n" + feedback}), nil
		case host.State().Planning():
			return tool.Action{}, errors.New("you are in PLAN yourself, and so is every member until the user lifts that")
		}
		return tool.Logging("approve "+m.Name, m.Name+" carries its plan out.", &event.MemberCleared{Member: m.Name},
			&event.Mail{From: t.Leader, To: m.Name, Text: strings.TrimSpace("Your plan is approved. Carry it out.\n" + feedback)}), nil
	})
}

func newList(host agent.Host) tool.Tool {
	return teamTool(host, "list_members", "List the members, and what each is doing.", func(t *session.Team, _ struct{}) (tool.Action, error) {
		lines := []string{t.Leader + ": the leader"}
		for _, m := range t.Members {
			line := m.Name + ": " + host.Root().ActivityOf(m)
			if m.Step != "" {
				line += ", with step " + m.Step
			}
			if about := cmp.Or(m.Left, text.Line(m.Persona, 160)); about != "" {
				line += " (" + about + ")"
			}
			lines = append(lines, line)
		}
		return tool.Logging("", strings.Join(lines, "\n")), nil
	})
}
