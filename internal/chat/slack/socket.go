package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/link"
	"modus/internal/core/text"
)

const pingEvery = 30 * time.Second

type envelope struct {
	Type    string          `json:"type"`
	ID      string          `json:"envelope_id"`
	Reason  string          `json:"reason"`
	Payload json.RawMessage `json:"payload"`
}

type message struct {
	Type, Subtype, Channel, User, Text, TS string

	ChannelType string `json:"channel_type"`
	Thread      string `json:"thread_ts"`
	ParentUser  string `json:"parent_user_id"`
	Bot         string `json:"bot_id"`
	Files       []struct {
		Name string
		Size int64
		URL  string `json:"url_private_download"`
	}
}

// payload is that of an event or of a press.
type payload struct {
	Event, Message message
	User, Channel  struct{ ID, Name string }
	Actions        []struct {
		Value string
		TS    string `json:"action_ts"`
	}
}

func (a *adapter) Run(ctx context.Context, receive chat.Receiver) error {
	return link.Keep(ctx, a.warn, func(ctx context.Context) error {
		err := a.listen(ctx, receive)
		if refused := new(chat.RefusedError); errors.As(err, &refused) {
			return &chat.FatalError{Reason: refused.Reason}
		}
		return err
	})
}

// listen serves one connection.
func (a *adapter) listen(ctx context.Context, receive chat.Receiver) error {
	self, err := a.call(ctx, "auth.test", nil)
	if err != nil {
		return err
	}
	ticket, err := a.call(ctx, "apps.connections.open", nil)
	if err != nil {
		return err
	}
	socket, err := link.Dial(ctx, ticket.URL)
	if err != nil {
		return err
	}
	socket.KeepPinging(pingEvery)
	return socket.Serve(func(frame []byte) error {
		var e envelope
		_ = json.Unmarshal(frame, &e) // what is not an envelope has no id, and is passed over
		switch {
		case e.Type == "disconnect" && e.Reason == "link_disabled": // not queued, or the hang-up that follows would hide it
			return &chat.FatalError{Reason: "Socket Mode is off: turn it on in the Slack app's settings"}
		case e.Type == "disconnect" && e.Reason == "too_many_websockets":
			return errors.New("the Slack app has too many connections: stop the other programs that use channels.slack.app_token")
		default:
			socket.Queue(func() error { return a.handle(ctx, socket, e, self.UserID, receive) })
		}
		return nil
	})
}

func (a *adapter) handle(ctx context.Context, socket *link.Socket, e envelope, self string, receive chat.Receiver) error {
	switch {
	case e.Type == "disconnect":
		return link.ErrReconnect
	case e.ID == "": // the hello
		return nil
	}
	acknowledge := sync.OnceFunc(func() { socket.SendJSON(object{"envelope_id": e.ID}) })
	if event, ok := a.event(e, self); ok {
		if len(event.Attachments) > 0 {
			acknowledge() // Slack waits three seconds, and a download may take more
		}
		if err := receive(ctx, event); err != nil {
			a.warn(fmt.Sprintf("an event was not taken: %v", err))
			return nil
		}
	}
	acknowledge()
	return nil
}

func (a *adapter) event(e envelope, self string) (chat.Event, bool) {
	var p payload
	switch {
	case json.Unmarshal(e.Payload, &p) != nil: // other kinds of event use these names for other shapes
	case e.Type == "events_api":
		return a.said(p.Event, self)
	case e.Type == "interactive" && len(p.Actions) == 1 && p.Actions[0].Value != "" && p.Channel.ID != "":
		in := chat.Conversation{ID: p.Channel.ID}
		if p.Message.Thread != p.Message.TS { // a message that got replies is still outside its thread
			in.Thread = p.Message.Thread
		}
		return chat.Event{
			ID: p.User.ID + "-" + p.Actions[0].TS, Conversation: in, Sender: p.User.ID, SenderName: p.User.Name,
			Group: !strings.HasPrefix(in.ID, "D"), Pressed: p.Actions[0].Value,
		}, true
	}
	return chat.Event{}, false
}

func (a *adapter) said(m message, self string) (chat.Event, bool) {
	if m.Type != "message" && m.Type != "app_mention" || !slices.Contains([]string{"", "file_share", "thread_broadcast"}, m.Subtype) ||
		m.Bot != "" || slices.Contains([]string{"", self, "USLACKBOT"}, m.User) {
		return chat.Event{}, false
	}
	// A mention comes as two events, which have the same ts.
	event := chat.Event{ID: m.TS, Conversation: chat.Conversation{ID: m.Channel, Thread: m.Thread}, Sender: m.User, Group: m.ChannelType != "im"}
	if event.Group && m.Thread == "" {
		event.Conversation.Thread = m.TS // the answer starts a thread
	}
	event.Text, event.Mentioned = typed(m.Text, self)
	event.Mentioned = event.Mentioned || m.ParentUser == self
	for _, file := range m.Files {
		event.Attachments = append(event.Attachments, chat.Attachment{Name: file.Name, Size: file.Size, Open: func(ctx context.Context) (io.ReadCloser, error) {
			if !a.owns(file.URL) {
				return nil, &chat.RefusedError{Reason: "Slack does not hold the file: upload it instead of linking it"}
			}
			body, reply, err := link.Open(ctx, link.Request{Method: http.MethodGet, URL: file.URL, Header: map[string]string{"Authorization": "Bearer " + a.botToken}})
			if err == nil && body == nil {
				err = link.Failure(reply.Status, fmt.Sprintf("Slack answered the download with status %d: check that the app has the scope files:read", reply.Status))
			}
			return body, err
		}})
	}
	return event, true
}

var control = text.Pattern(`<[^<>]+>`)

// typed undoes mrkdwn's links, mentions and escapes.
func typed(text, self string) (plain string, mentioned bool) {
	text = control().ReplaceAllStringFunc(text, func(sequence string) string {
		target, label, _ := strings.Cut(sequence[1:len(sequence)-1], "|")
		switch {
		case target == "@"+self:
			mentioned = true
			return ""
		case label == "" && strings.HasPrefix(target, "!"):
			return "@" + target[1:]
		case label == "":
			return target
		case strings.HasPrefix(target, "#"):
			return "#" + label
		case strings.ContainsAny(target[:min(1, len(target))], "@!"), slices.Contains([]string{label, "http://" + label, "mailto:" + label}, target):
			return label // Slack made a link of a name such as main.py
		}
		return label + " (" + target + ")"
	})
	return strings.TrimSpace(strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)), mentioned
}
