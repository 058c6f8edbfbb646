package teamwork

import (
	"context"
	"fmt"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/session"
	"modus/internal/core/text"
	"modus/internal/core/tool"
)

type sendArguments struct {
	To   string `json:"to"`
	Text string `json:"text"`
	Wait bool   `json:"wait,omitempty" jsonschema:"for a member: stop, and keep your step, until mail comes"`
}

func newSend(host agent.Host) tool.Tool {
	return teamTool(host, "send_message", "Write to a member or the leader, who reads it before its next step.", func(t *session.Team, in sendArguments) (tool.Action, error) {
		s := host.State()
		secrets, _ := host.Config.Secrets()
		mail := event.Mail{From: t.Leader, To: in.To, Text: text.Redact(in.Text, secrets)}
		summary := "to " + t.Address(in.To)
		if s.Member == "" {
			events, err := s.Post(mail)
			return tool.Logging(summary, "Sent. End your reply to wait for an answer.", events...), err
		}
		mail.Key = text.Digest(fmt.Sprintln(s.LastReplyAt, in.To, in.Text))
		return tool.Action{Intent: tool.Intent{Summary: summary}, Run: func(context.Context) (tool.Result, error) {
			if err := host.Post(mail); err != nil || !in.Wait {
				return tool.Result{Text: "Sent."}, err
			}
			return tool.Result{Text: "Sent.", Events: []event.Body{session.RestAs(event.RestWaiting, "")}}, nil
		}}, nil
	})
}
