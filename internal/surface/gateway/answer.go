package gateway

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/core/event"
	"modus/internal/core/transcript"
)

// pickWord is that of an option's button. Unlike a typed number, it cannot be taken for a label.
const pickWord = "/pick"

var errStale = errors.New("that review has been answered or replaced; !status shows what waits here")

// answer settles the review that has the argument's code, if it is one that was sent to this conversation.
func (a *act) answer(ctx context.Context, word, argument string) error {
	code, rest := cutWord(argument)
	if code == "" {
		return fmt.Errorf("!%s needs the review's code, which !status shows", strings.TrimPrefix(word, "/"))
	}
	routes, err := a.answerable()
	if err != nil {
		return err
	}
	for _, r := range routes {
		if found, err := a.answerIn(r, word, strings.ToLower(code), rest); found {
			a.follow(ctx, r)
			return err
		}
	}
	return errStale
}

// answerable returns the conversation's own session, and those of the server whose reviews come here.
func (a *act) answerable() ([]route, error) {
	routes, here := []route{a.routeOf(a.latest)}, a.event.Conversation
	if !within(here, a.reviewsTo) && !within(here, a.beatsTo) {
		return routes, nil
	}
	list, err := a.server.Sessions(false)
	for _, info := range list {
		if info.Waiting == "" {
			continue
		}
		for _, r := range a.serverRoutes(info) {
			if within(here, r.to) {
				routes = append(routes, r)
			}
		}
	}
	return routes, err
}

// within counts a conversation's threads as part of it: in a Slack channel, whatever is typed is in a thread.
func within(here, target chat.Conversation) bool {
	return here.ID == target.ID && (target.Thread == "" || here.Thread == target.Thread)
}

func (a *act) answerIn(r route, word, code, rest string) (found bool, err error) {
	live, release, err := r.hub.Open(r.id)
	if err != nil {
		return errors.Is(err, app.ErrCrowded) || errors.Is(err, app.ErrClosed), err
	}
	defer release()
	if _, err := live.Current(); err != nil {
		return false, err
	}
	sheet := live.View().Sheet
	if sheet == nil || codeOf(r.id, sheet) != code {
		return false, nil
	}
	if a.guest && r.hub != a.hub {
		return true, errors.New("only an approver can answer for a session from elsewhere")
	}
	answer, err := answerOf(sheet, word, rest)
	if err != nil {
		return true, err
	}
	return true, live.Answer(answer, app.Settings{Guest: a.guest}, app.Permission{})
}

func answerOf(sheet *transcript.Sheet, word, rest string) (event.ReviewAnswered, error) {
	answer := event.ReviewAnswered{Review: sheet.Seq}
	switch word {
	case "/approve":
		answer.Decision, answer.Feedback = event.Approve, rest
	case "/reject":
		answer.Decision, answer.Feedback = event.Reject, rest
	case "/dismiss":
		answer.Decision = event.Dismiss
	case "/answer":
		if answer.Decision, answer.Answers = event.Answer, []string{rest}; len(sheet.Questions) > 1 {
			if answer.Answers = strings.Split(rest, "|"); len(answer.Answers) != len(sheet.Questions) {
				return answer, fmt.Errorf("give %d answers, with | between them", len(sheet.Questions))
			}
		}
	case pickWord:
		n, _ := strconv.Atoi(rest)
		if len(sheet.Questions) != 1 || n < 1 || n > len(sheet.Questions[0].Options) {
			return answer, errStale
		}
		answer.Decision, answer.Answers = event.Answer, []string{sheet.Questions[0].Options[n-1].Label}
	default:
		return answer, errStale
	}
	return answer, nil
}
