package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/model/modeltest"
)

const botToken = "a-secret-bot-token"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// message is one that the service holds.
type message struct {
	to chat.Conversation
	chat.Message
	file  *chat.File
	edits []time.Time
}

// service is an adapter in memory.
type service struct {
	mu       sync.Mutex
	limits   chat.Limits
	receive  chat.Receiver
	messages []message
	fault    func(chat.Message) error
	runError error
}

func (s *service) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *service) Limits() chat.Limits { return s.limits }

func (s *service) Run(ctx context.Context, receive chat.Receiver) error {
	if s.runError != nil {
		return s.runError
	}
	s.with(func() { s.receive = receive })
	<-ctx.Done()
	s.with(func() { s.receive = nil })
	return nil
}

func (s *service) Send(_ context.Context, to chat.Conversation, m chat.Message) (id string, err error) {
	s.with(func() {
		if s.fault != nil {
			err = s.fault(m)
		}
		if length(m.Text) > s.limits.MaxText || len(m.Buttons) > s.limits.MaxButtons {
			err = &chat.FatalError{Reason: "past a limit"}
		}
		if err == nil {
			id, s.messages = strconv.Itoa(len(s.messages)), append(s.messages, message{to: to, Message: m})
		}
	})
	return id, err
}

func (s *service) Edit(_ context.Context, _ chat.Conversation, id string, m chat.Message) error {
	i, err := strconv.Atoi(id)
	s.with(func() { s.messages[i].Message, s.messages[i].edits = m, append(s.messages[i].edits, time.Now()) })
	return err
}

func (s *service) Upload(_ context.Context, to chat.Conversation, file chat.File) error {
	s.with(func() {
		s.messages = append(s.messages, message{to: to, Message: chat.Message{Text: "file " + file.Name}, file: &file})
	})
	return nil
}

// world is the real app with a scripted model, served in a service.
type world struct {
	*testing.T
	*service
	home, dir string
	model     *modeltest.Server
	server    *app.Hub
	other     *service // as discord
	stop      func()
	events    int
	warnings  []string
}

// newWorld serves telegram to ann, who approves, and to bob. keys go into its section, and more at the top.
func newWorld(t *testing.T, keys, more string) *world {
	t.Parallel()
	return newSerialWorld(t, keys, more)
}

func newSerialWorld(t *testing.T, keys, more string) *world {
	w := &world{T: t, home: t.TempDir(), dir: t.TempDir(), model: modeltest.NewServer(), stop: func() {},
		service: &service{limits: chat.Limits{MaxText: 400, CanEdit: true, MaxButtons: 4, MaxFileBytes: 100}},
		other:   &service{runError: &chat.FatalError{Reason: "the token is wrong"}}}
	t.Cleanup(w.model.Close)
	t.Cleanup(func() { w.stop() })
	must(t, os.WriteFile(filepath.Join(w.home, "config.yaml"), fmt.Appendf(nil, `model: fake/m
providers: {fake: {wire: chat, base_url: %q, max_retries: 0}}
modes: {agent: {plan: {memory: {is_proactive: false}}}, team: {pair: {lifecycle: persistent}}}
channels:
  telegram: {enabled: true, bot_token: %s, allow_from: [ann, bob], approvers: [ann], %s}
%s`, w.model.URL, botToken, keys, more), 0o600))
	return w
}

func (w *world) start() *world {
	warn := func(warning string) { w.with(func() { w.warnings = append(w.warnings, warning) }) }
	a, err := app.Open(app.Options{Dir: w.dir, Channel: "web", Warn: warn, Getenv: func(name string) string { return map[string]string{"MODUS_HOME": w.home}[name] }})
	must(w.T, err)
	w.server, err = a.Hub("")
	must(w.T, err)
	stop := Start(context.Background(), Options{Server: w.server, Warn: warn, Grace: time.Minute, NewAdapter: func(channel string, _ chat.Settings) (chat.Adapter, error) {
		return map[string]chat.Adapter{"telegram": w.service, "discord": w.other}[channel], nil
	}})
	w.stop = sync.OnceFunc(func() {
		stop()
		must(w.T, w.server.Shutdown(context.Background()))
		must(w.T, a.Close())
	})
	w.until("connected", func() bool { return w.receive != nil })
	return w
}

func (w *world) restart() {
	w.stop()
	w.start()
}

// until waits for something that is read with the service's lock held.
func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for deadline, done := time.Now().Add(time.Minute), false; ; time.Sleep(5 * time.Millisecond) {
		if w.with(func() { done = holds() }); done {
			return
		}
		if time.Now().After(deadline) {
			w.Fatalf("never %s\nmessages: %+v\nwarnings: %q", what, w.messages, w.warnings)
		}
	}
}

var direct = chat.Conversation{ID: "direct"}

func (w *world) deliver(e chat.Event) chat.Event {
	w.Helper()
	if w.events++; e.ID == "" {
		e.ID = strconv.Itoa(w.events)
	}
	if e.Conversation.ID == "" {
		e.Conversation = direct
	}
	must(w.T, w.receive(w.Context(), e))
	return e
}

func (w *world) say(sender, text string) chat.Event {
	w.Helper()
	return w.deliver(chat.Event{Sender: sender, Text: text})
}

func (w *world) press(sender string, on message, button int) {
	w.Helper()
	w.deliver(chat.Event{Sender: sender, Conversation: on.to, Pressed: on.Buttons[button].Value})
}

func (w *world) holding(part string) []message {
	return slices.DeleteFunc(slices.Clone(w.messages), func(m message) bool { return !strings.Contains(m.Text, part) })
}

// see waits for a message with this text in it, and returns the last.
func (w *world) see(part string) (found message) {
	w.Helper()
	w.until("saw "+part, func() bool {
		for _, m := range w.holding(part) {
			found = m
		}
		return found.Text != ""
	})
	return found
}

func (w *world) count(part string) (n int) {
	w.with(func() { n = len(w.holding(part)) })
	return n
}

// ask sends a command, and waits for one more answer with this text in it.
func (w *world) ask(sender, line, answer string) {
	w.Helper()
	before := w.count(answer)
	w.say(sender, line)
	w.until(line+" gave "+answer, func() bool { return len(w.holding(answer)) > before })
}

// rest waits until no session is at work.
func (w *world) rest() {
	w.Helper()
	w.until("at rest", func() bool {
		list, err := w.server.Sessions(true)
		for _, info := range list {
			if info.Activity != "" && info.Waiting == "" {
				return false
			}
		}
		return err == nil
	})
}

func (w *world) warned(part string) {
	w.Helper()
	w.until("warned "+part, func() bool { return strings.Contains(strings.Join(w.warnings, "\n"), part) })
}

func (w *world) lastRequest() string {
	requests := w.model.Requests()
	return string(requests[len(requests)-1].Body)
}

func (w *world) write(name, content string) {
	must(w.T, os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
}

type args = map[string]any

func saying(text string) modeltest.Step { return modeltest.Step{Text: text} }

func calling(name string, arguments args) modeltest.Step {
	data, _ := json.Marshal(arguments) // these always encode
	return modeltest.Step{Calls: []modeltest.Call{{Name: name, Arguments: string(data)}}}
}

func proposing(what string) modeltest.Step {
	return calling("exit_plan_mode", args{"plan": "# Greet\n\n" + what})
}
