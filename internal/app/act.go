package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"modus/internal/core/event"
	"modus/internal/core/mode"
	"modus/internal/core/plan"
	"modus/internal/core/session"
)

// MaxMessageBytes is the most that a message or a piece of feedback may take.
const MaxMessageBytes = 4 << 20

// Send takes a typed line, after the settings that came with it. A message
// during a turn is queued, and during a review is feedback. A line that is
// wrong changes nothing.
func (s *Session) Send(line string, with Settings) (mode.Order, error) {
	if len(line)+len(with.Quoted) > MaxMessageBytes {
		return mode.Order{}, Usagef("the message is past the limit of %d MiB: put the text in a file, and name that", MaxMessageBytes>>20)
	}
	receipt, err := newReceipt(with.Key, line)
	if err == nil {
		err = receipt.check(s.State())
	}
	if err != nil {
		return mode.Order{}, err
	}
	to, err := s.switchFor(with)
	if err != nil {
		return mode.Order{}, err
	}
	order, err := s.runtime.config.Modes.Interpret(line, s.State().Asked.With(&to).Choice(), s.app.isLocal())
	if err != nil {
		return order, Usage(err)
	}
	to.Mode, to.Phase = cmp.Or(order.Choice.Mode, to.Mode), cmp.Or(order.Choice.Phase, to.Phase)
	if order.Rail {
		if order, err = s.railCommand(order, s.State().Asked.With(&to)); err != nil {
			return order, Usage(err)
		}
	}
	to.Model, to.WithMessage = cmp.Or(order.Model, to.Model), order.Message != ""
	if order.Team != "" {
		def, err := s.runtime.config.Team(order.Team)
		if err != nil {
			return order, Usage(err)
		}
		to.Team = def.Key
	}
	if err := s.leaderModel(&to, cmp.Or(order.Model, with.Model)); err != nil {
		return order, err
	}
	if order.Reports {
		return order, nil
	}
	whole := order
	if order.Message != "" {
		whole.Message += with.Quoted
	}
	if err := s.admissible(whole, s.State().Asked.With(&to)); err != nil {
		return order, Usage(err)
	}
	send, err := s.address(whole.Message, s.State().Asked.With(&to))
	if err == nil && send == nil && order.Message != "" {
		var message *event.UserMessage
		message, err = s.attachments(order.Message, s.State().Asked.With(&to))
		if err == nil {
			message.Text += s.runtime.redact(with.Quoted)
		}
		send = func(state *session.State) ([]event.Body, error) { return state.Send(message) }
	}
	if err != nil {
		return order, Usage(err)
	}
	return order, s.obey(order, to, send, receipt, with.Guest)
}

// admissible says why an order could not be carried out with these settings.
func (s *Session) admissible(order mode.Order, settings session.Settings) error {
	if order.Drop {
		_, err := s.State().Drop()
		return err
	}
	if order.Message == "" && order.Model == "" && !order.Compact {
		return nil
	}
	if order.Compact && s.State().Seq == 0 {
		return errors.New("a new session has nothing to compact: add --continue, or --session ID")
	}
	if err := s.runtime.ready(settings); err != nil {
		return err
	}
	if llm, _ := s.runtime.model(settings.Model); !session.Fits(len(order.Message), llm.Window) {
		return fmt.Errorf("the message, of %d KB, does not fit the %d-token window of %s: put the text in a file, and name that",
			len(order.Message)/1000, llm.Window, settings.Model)
	}
	return nil
}

// obey commits a switch, and then the act that came with it. The receipt goes with the last of them.
func (s *Session) obey(order mode.Order, to event.Switch, send decision, receipt receipt, guest bool) error {
	var act decision
	commit := s.journal.Update
	switch {
	case order.Compact:
		act = func(*session.State) ([]event.Body, error) {
			return []event.Body{&event.CompactionRequested{Focus: s.runtime.redact(order.Focus)}}, nil
		}
	case order.Drop:
		act = (*session.State).Drop
	case order.Message != "":
		act = send
	}
	switchTo := func(state *session.State) ([]event.Body, error) {
		var events []event.Body
		// With the lease in hand, a turn that seems to be under way is a dead process's.
		if s.release != nil && state.Turn.Active && state.Review == nil {
			events = state.EndTurn(event.Interrupted, "its process ended")
		}
		return append(events, state.Switch(to, order.Dismiss)...), nil
	}
	if guest {
		switchTo, act = s.forGuest(switchTo), s.forGuest(act)
	}
	if act == nil {
		return s.commitSwitch(to, receipt.with(switchTo))
	}
	if err := s.commitSwitch(to, switchTo); err != nil {
		return err
	}
	if order.Message != "" && s.release != nil && s.State().Review == nil {
		commit = s.journal.UpdateAhead // this handle drives, so the first step follows
	}
	return commit(receipt.with(act))
}

// Answer settles a review; the first answer wins. The settings hold from then on.
func (s *Session) Answer(answer event.ReviewAnswered, with Settings) error {
	if with.Guest && !guestMayAnswer(s.State().Review, answer.Decision) {
		return Usage(ErrGuest)
	}
	if answer.Decision == event.Dismiss { // it needs no config and no model, so it always works
		return s.journal.Update(func(state *session.State) ([]event.Body, error) {
			events, err := state.Answer(answer)
			return events, Usage(err)
		})
	}
	if len(answer.Feedback) > MaxMessageBytes {
		return Usagef("the feedback is past the limit of %d MiB", MaxMessageBytes>>20)
	}
	to, err := s.prepare(with)
	if err != nil {
		return err
	}
	to.Phase = "" // an approval enters Execute, whatever phase the mode starts in
	if review := s.State().Review; review != nil && review.Child != "" && to.Mode != "" {
		return Usagef("the mode cannot change while a subagent waits: answer without --mode, or switch with /mode, which stops the subagent")
	}
	if _, err := s.State().Answer(answer); err != nil {
		return Usage(err)
	}
	if err := s.runtime.ready(s.State().Asked.With(&to)); err != nil {
		return Usage(err)
	}
	answer.Feedback = s.runtime.redact(strings.TrimSpace(answer.Feedback))
	for i := range answer.Answers {
		answer.Answers[i] = s.runtime.redact(answer.Answers[i])
	}
	err = s.commitSwitch(to, func(state *session.State) ([]event.Body, error) {
		events, err := state.Answer(answer)
		return append(state.Switch(to, false), events...), err
	})
	if err != nil || answer.Grant == nil {
		return err
	}
	return s.runtime.addGrant(*answer.Grant)
}

// Resume takes up a turn that crashed, failed or was stopped.
func (s *Session) Resume(with Settings) error {
	to, err := s.prepare(with)
	if err != nil {
		return err
	}
	if state := s.State(); state.Review == nil && (state.Turn.Active || state.Resume() != nil) {
		if err := s.runtime.ready(state.Asked.With(&to)); err != nil {
			return Usage(err)
		}
	}
	return s.commitSwitch(to, func(state *session.State) ([]event.Body, error) {
		return append(state.Switch(to, false), state.Resume()...), nil
	})
}

// Interrupt asks whoever drives the session to stop the turn.
func (s *Session) Interrupt() error {
	return s.journal.Update(func(state *session.State) ([]event.Body, error) {
		if events := state.Interrupt(); events != nil {
			return events, nil
		}
		return nil, Usage(errors.New("nothing is running in session " + s.ID))
	})
}

// commitSwitch commits events that hold the switch to, starting the log if it is new.
func (s *Session) commitSwitch(to event.Switch, decide func(*session.State) ([]event.Body, error)) error {
	if err := s.place(to); err != nil {
		return err
	}
	commit := s.journal.Update
	if to.WithMessage {
		commit = s.journal.UpdateAhead
	}
	leavesPlan := s.State().Asked.Phase == mode.Plan && to.Phase == mode.Execute
	err := commit(func(state *session.State) ([]event.Body, error) {
		events, err := decide(state)
		if state.Seq == 0 {
			events = append([]event.Body{&event.SessionStarted{Workspace: s.app.Workspace, Channel: s.app.options.Channel, Chat: s.chat}}, events...)
		}
		return events, err
	})
	if err == nil && leavesPlan && hasUnapprovedChecks(s.State()) {
		s.warn("the draft plan is not approved, so its checks do not run: for that, go back to Plan and have it submitted")
	}
	return err
}

func hasUnapprovedChecks(state *session.State) bool {
	draft := state.Live()
	return draft != nil && !draft.Approved && slices.ContainsFunc(draft.Steps, func(step plan.Step) bool { return step.Check != "" })
}
