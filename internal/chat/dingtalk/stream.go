package dingtalk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/link"
)

const (
	messageTopic = "/v1.0/im/bot/messages/get"
	pingEvery    = time.Minute
)

type frame struct {
	Type    string
	Headers struct{ Topic, MessageID string }
	Data    string
}

func (a *adapter) Run(ctx context.Context, receive chat.Receiver) error {
	return link.Keep(ctx, a.warn, func(ctx context.Context) error { return a.connect(ctx, receive) })
}

func (a *adapter) connect(ctx context.Context, receive chat.Receiver) error {
	var entry struct{ Endpoint, Ticket string } // a ticket opens one connection
	request := object{"clientId": a.id, "clientSecret": a.secret, "ua": "modus/1", "subscriptions": []object{{"type": "CALLBACK", "topic": messageTopic}}}
	if err := a.do(ctx, a.api+"/v1.0/gateway/connections/open", "", request, &entry); err != nil {
		return err
	}
	socket, err := link.Dial(ctx, entry.Endpoint+"?ticket="+url.QueryEscape(entry.Ticket))
	if err != nil {
		return err
	}
	socket.KeepPinging(pingEvery)
	return socket.Serve(func(raw []byte) error {
		var f frame
		if err := json.Unmarshal(raw, &f); err != nil {
			a.warn("skipped a frame that cannot be read: " + err.Error())
			return nil //nolint:nilerr // one bad frame is not worth the connection
		}
		switch {
		case f.Type == "SYSTEM" && f.Headers.Topic == "disconnect":
			return link.ErrReconnect
		case f.Type == "SYSTEM" && f.Headers.Topic == "ping":
			answer(socket, f, http.StatusOK, f.Data)
		case f.Type == "CALLBACK" && f.Headers.Topic == messageTopic:
			socket.Queue(func() error {
				if err := a.take(ctx, f.Data, receive); err != nil {
					a.warn("an event was not taken: " + err.Error())
					answer(socket, f, http.StatusInternalServerError, "{}")
				} else {
					answer(socket, f, http.StatusOK, `{"response":null}`)
				}
				return nil
			})
		default:
			answer(socket, f, http.StatusNotFound, "{}")
		}
		return nil
	})
}

func answer(socket *link.Socket, f frame, code int, data string) {
	headers := object{"messageId": f.Headers.MessageID, "contentType": "application/json"}
	socket.SendJSON(object{"code": code, "message": http.StatusText(code), "headers": headers, "data": data})
}

type message struct {
	MsgID, MsgType                   string
	ConversationID, ConversationType string
	SenderID, SenderStaffID          string
	SenderNick                       string
	SenderCorpID, ChatbotCorpID      string
	ChatbotUserID                    string
	IsInAtList                       bool
	ErrorMessage                     string
	Text                             struct{ Content string }
	Content                          struct {
		DownloadCode, FileName, Recognition string
		RichText                            []struct{ Text, DownloadCode string }
	}
}

// take fails only if receive does: what cannot be read now could not be read if it came again.
func (a *adapter) take(ctx context.Context, data string, receive chat.Receiver) error {
	event, err := a.read(data)
	if err != nil {
		a.warn("skipped a message: " + err.Error())
	}
	if event.Sender == "" {
		return nil
	}
	return receive(ctx, event)
}

func (a *adapter) read(data string) (chat.Event, error) {
	var m message
	if err := json.Unmarshal([]byte(data), &m); err != nil {
		return chat.Event{}, err
	}
	// A user id is unique only within an organisation, so an outsider goes by DingTalk's own id for them.
	colleague := m.SenderStaffID != "" && m.SenderCorpID == m.ChatbotCorpID
	event := chat.Event{ID: m.MsgID, Sender: m.SenderID, SenderName: m.SenderNick, Group: m.ConversationType != "1", Mentioned: m.IsInAtList}
	if colleague {
		event.Sender = m.SenderStaffID
	}
	switch {
	case m.ChatbotUserID != "" && m.SenderID == m.ChatbotUserID:
		return chat.Event{}, nil
	case m.ErrorMessage != "":
		return chat.Event{}, fmt.Errorf("DingTalk held back its text: %s", link.Quote(m.ErrorMessage))
	case event.Group:
		event.Conversation.ID = url.PathEscape(m.ConversationID) // it is base64, with slashes
	case colleague:
		event.Conversation.ID = directPrefix + url.PathEscape(m.SenderStaffID)
	default:
		return chat.Event{}, errors.New("its sender has no user id to answer to: they are outside the organisation, or the app is not published")
	}
	text := m.Text.Content + m.Content.Recognition
	if code := m.Content.DownloadCode; code != "" && m.Content.Recognition == "" {
		name := map[string]string{"picture": "picture.png", "video": "video.mp4"}[m.MsgType]
		event.Attachments = append(event.Attachments, a.attachment(cmp.Or(m.Content.FileName, name, "file"), code))
	}
	for _, part := range m.Content.RichText {
		text += part.Text
		if part.DownloadCode != "" {
			event.Attachments = append(event.Attachments, a.attachment(fmt.Sprintf("picture-%d.png", len(event.Attachments)+1), part.DownloadCode))
		}
	}
	event.Text = strings.TrimSpace(text)
	return event, nil
}
