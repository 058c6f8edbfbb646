package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/core/event"
	"modus/internal/core/mode"
	"modus/internal/core/text"
)

// ownCommands are those that only chat has.
var ownCommands = []mode.Command{
	{Word: "/new", Help: "start another session here"},
	{Word: "/stop", Help: "stop the turn"},
	{Word: "/status", Help: "show where the session stands"},
	{Word: "/approve", Arguments: "CODE [COMMENT]", Help: "approve a review"},
	{Word: "/reject", Arguments: "CODE [FEEDBACK]", Help: "reject it"},
	{Word: "/answer", Arguments: "CODE ANSWER [| ANSWER]", Help: "answer its questions"},
	{Word: "/dismiss", Arguments: "CODE", Help: "close it, and stop the turn"},
}

// act is one event from someone who is served.
type act struct {
	*channel
	*conversation
	event chat.Event
	guest bool
}

func cutWord(line string) (word, rest string) {
	line = strings.TrimSpace(line)
	if i := strings.IndexFunc(line, unicode.IsSpace); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

// respell turns !plan, which no service swallows, into /plan. Any other line that starts with ! is a message.
func respell(line string) string {
	line = strings.TrimFunc(text.Newlines(line), func(r rune) bool { return r == '\ufeff' || unicode.IsSpace(r) })
	word, _ := cutWord(line)
	name, marked := strings.CutPrefix(word, "!")
	if marked && slices.ContainsFunc(slices.Concat(ownCommands, mode.Commands), func(c mode.Command) bool { return strings.EqualFold(c.Word, "/"+name) }) {
		return "/" + line[1:]
	}
	return line
}

// do carries the act out, and returns what to say at once.
func (a *act) do(ctx context.Context) (string, error) {
	if a.event.Pressed != "" {
		word, argument := cutWord(a.event.Pressed)
		return "", a.answer(ctx, word, argument)
	}
	line := respell(a.event.Text)
	word, argument := cutWord(line)
	switch word = strings.ToLower(word); word {
	case "/approve", "/reject", "/answer", "/dismiss":
		return "", a.answer(ctx, word, argument)
	case "/help", "/start": // Telegram sends the second when a chat is opened
		return help(), nil
	case "/new", "/stop", "/status":
		if argument != "" {
			return "", fmt.Errorf("%s takes nothing after it", word)
		}
	}
	if word == "/new" {
		return a.renew()
	}
	live, release, err := a.open(a.latest)
	if err != nil {
		return "", err
	}
	defer release()
	defer a.follow(ctx, a.routeOf(a.latest))
	switch word {
	case "/stop":
		return "", a.stop(live)
	case "/status":
		return a.status(live)
	}
	if forgets(line) {
		if err := a.mayForget(live); err != nil {
			return "", err
		}
	}
	return a.send(ctx, live, line)
}

func help() string {
	var lines []string
	for _, command := range slices.Concat(ownCommands, mode.Commands) {
		lines = append(lines, fmt.Sprintf("`%s` %s", strings.TrimSpace("!"+command.Word[1:]+" "+command.Arguments), command.Help))
	}
	return strings.Join(lines, "\n")
}

func (a *act) send(ctx context.Context, live *app.Live, line string) (string, error) {
	mentions, err := a.attach(ctx, a.event.Attachments)
	if err != nil {
		return "", err
	}
	with := app.Settings{Key: keyOf(a.event), Guest: a.guest}
	if a.event.Group {
		with.Quoted = "\n\n(from " + text.Line(cmp.Or(a.event.SenderName, a.event.Sender), maxNameBytes) + ")"
	}
	order, err := live.Send(line+mentions, with)
	if err != nil || order.Command == "" || order.Message != "" {
		return "", err
	}
	report, err := live.Report(order)
	if order.Command == "/cost" {
		report = fenced("", report)
	}
	return report, err
}

// forgets reads a line as the session will, so that no spelling gets past mayForget.
func forgets(line string) bool {
	order, _ := mode.Set{}.Interpret(line, mode.Choice{}, false) // /memory is the same in every mode
	verb, _ := cutWord(order.Argument)
	return order.Command == "/memory" && strings.EqualFold(verb, "forget")
}

// mayForget guards the one command that changes something outside the session's log.
func (a *act) mayForget(live *app.Live) error {
	if a.guest {
		return errors.New("only an approver can have a note forgotten")
	}
	return live.Store(keyOf(a.event)+" forget", "/memory") // a repeat must not forget a later note; Send checks the plain key
}

// renew starts the conversation's next session. The last one stays as it is, for other surfaces.
func (a *act) renew() (string, error) {
	next := a.next(a.event.Group)
	fresh, release, err := a.hub.StartChat(next)
	if err != nil {
		return "", err
	}
	defer release()
	start := fresh.View().Asked
	last, releaseLast, err := a.hub.Open(a.hub.ChatID(a.latest))
	switch {
	case err == nil:
		defer releaseLast()
		view := last.View()
		bound := view.Plan != nil && !view.Plan.Ended || view.Sheet != nil
		// As with /plan drop, a guest cannot leave a plan that is being carried out, nor an amendment unanswered.
		underWay := view.Plan != nil && !view.Plan.Ended && view.Asked.Phase != mode.Plan || view.Sheet != nil && view.Sheet.Kind == event.AmendmentReview
		if a.guest && (underWay || start.Phase != mode.Plan && (view.Asked != start || bound)) {
			return "", app.ErrGuest
		}
		if view.Busy() {
			return "", errors.New("a turn is running: end it with !stop first")
		}
	case a.guest && !errors.Is(err, app.ErrNoSession):
		return "", err
	}
	if err := fresh.Store(keyOf(a.event), "/new"); err != nil {
		return "", err
	}
	a.latest = next
	return fmt.Sprintf("A new session. Mode %s, phase %s.", start.Choice(), start.Phase), nil
}

func (a *act) stop(live *app.Live) error {
	if err := live.Store(keyOf(a.event), "/stop"); err != nil { // a repeat must not stop a later turn
		return err
	}
	if sheet := live.View().Sheet; sheet != nil {
		return live.Answer(event.ReviewAnswered{Review: sheet.Seq, Decision: event.Dismiss}, app.Settings{Guest: a.guest}, app.Permission{})
	}
	return live.Interrupt()
}

func (a *act) status(live *app.Live) (string, error) {
	if _, err := live.Current(); err != nil {
		return "", err
	}
	view := live.View()
	lines := []string{
		fmt.Sprintf("Mode %s, phase %s, model %s.", view.Asked.Choice(), view.Asked.Phase, cmp.Or(view.Asked.Model, "not set")),
		fmt.Sprintf("Turn: %s. Spent: %s.", view.Turn, app.Money(view.Usage)),
	}
	if view.Plan != nil && !view.Plan.Ended {
		lines = append(lines, "Plan: "+view.Plan.Title)
	}
	lines = append(lines, fmt.Sprintf("Session `%s`, conversation `%s`.", view.ID, formatConversation(a.event.Conversation)))
	if view.Sheet != nil {
		lines = append(lines, a.prompt(view.ID, view.Sheet).Text)
	}
	return strings.Join(lines, "\n"), nil
}
