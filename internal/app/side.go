package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/mode"
	"modus/internal/core/session"
	"modus/internal/model"
)

// asker returns a way to put side requests to the session's present model. Each
// has a client of its own, so that it can run beside the session's requests.
func (r *runtime) asker(s *session.State) agent.Asker {
	name, limit := s.Settings.Model, s.Settings.Budget > 0 && s.Usage.Cost >= s.Settings.Budget
	return func(ctx context.Context, purpose, system, prompt string) (string, *event.SideWork, error) {
		if limit {
			return "", nil, fmt.Errorf("the session's budget is spent")
		}
		llm, err := r.connect(name)
		if err != nil {
			return "", nil, err
		}
		began := time.Now()
		reply, err := llm.Sample(ctx, event.Request{System: system, Items: []event.Item{{User: prompt}}}, func(model.Delta) {})
		if err != nil {
			return "", nil, err
		}
		spent := &event.SideWork{Purpose: purpose, Usage: llm.Priced(reply.Usage), Millis: time.Since(began).Milliseconds()}
		return strings.TrimSpace(reply.Joined(event.TextPart)), spent, nil
	}
}

// railCommand runs a slash command that belongs to a rail, and completes the order with its answer.
func (s *Session) railCommand(order mode.Order, settings session.Settings) (mode.Order, error) {
	if order.Command == "/memory" && s.State().InGroup() { // a team's rail would serve it
		return order, fmt.Errorf("%s is closed in a group: use it in a direct message", order.Command)
	}
	m, err := s.runtime.mode(settings)
	if err != nil {
		return order, err
	}
	for _, rail := range s.runtime.rails.attach(m) {
		if command := rail.Commands[order.Command]; command != nil {
			answer, err := command(order.Argument)
			order.Shown, order.Message, order.Reports = answer.Show, answer.Send, answer.Send == ""
			return order, err
		}
	}
	return order, fmt.Errorf("%s has no %s: `modus modes` lists each mode's rails", m.Name, order.Command)
}

// attachments returns a message with what the rails attach to it.
func (s *Session) attachments(typed string, settings session.Settings) (*event.UserMessage, error) {
	message := &event.UserMessage{Text: typed}
	m, err := s.runtime.mode(settings)
	if err != nil {
		return nil, err
	}
	for _, rail := range s.runtime.rails.attach(m) {
		if rail.Attach != nil {
			if err := rail.Attach(message); err != nil {
				return nil, err
			}
		}
	}
	message.Text = s.runtime.redact(message.Text)
	return message, nil
}
