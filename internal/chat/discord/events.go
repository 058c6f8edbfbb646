package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/link"
)

const (
	plainMessage, replyMessage = 0, 19
	componentInteraction       = 3
	deferredUpdate             = 6
	groupDM                    = 3
)

type user struct {
	ID, Username string
	GlobalName   string `json:"global_name"`
	Bot, System  bool
}

// place is what messages and interactions have in common.
type place struct {
	ID      string
	Type    int
	Channel string `json:"channel_id"`
	Guild   string `json:"guild_id"`
}

func (p place) event(from user) chat.Event {
	return chat.Event{ID: p.ID, Conversation: chat.Conversation{ID: p.Channel}, Group: p.Guild != "", Sender: from.ID, SenderName: cmp.Or(from.GlobalName, from.Username)}
}

type message struct {
	place
	Author      user
	Webhook     string `json:"webhook_id"`
	Content     string
	Mentions    []user
	RepliesTo   struct{ Author user } `json:"referenced_message"`
	Attachments []struct {
		Filename, URL string
		Size          int64
	}
}

type interaction struct {
	place
	Token  string
	User   user                // in a direct message
	Member struct{ User user } // in a server
	Room   struct{ Type int }  `json:"channel"`
	Data   struct {
		CustomID string `json:"custom_id"`
	}
}

// read reports whether a dispatch is something that a person did.
func (s *session) read(p payload) (event chat.Event, ok bool, err error) {
	switch p.Type {
	case "READY":
		var ready struct {
			User      user
			SessionID string `json:"session_id"`
			ResumeURL string `json:"resume_gateway_url"`
		}
		err = json.Unmarshal(p.Data, &ready)
		s.id, s.resumeURL, s.self = ready.SessionID, ready.ResumeURL, ready.User.ID
	case "MESSAGE_CREATE":
		var m message
		err = json.Unmarshal(p.Data, &m)
		event = s.said(m)
		byPerson := !m.Author.Bot && !m.Author.System && m.Webhook == "" && m.Author.ID != s.self
		ok = byPerson && (m.Type == plainMessage || m.Type == replyMessage)
	case "INTERACTION_CREATE":
		var i interaction
		err = json.Unmarshal(p.Data, &i)
		event = i.event(cmp.Or(i.Member.User, i.User))
		event.Pressed, event.Group = i.Data.CustomID, event.Group || i.Room.Type == groupDM
		ok = i.Type == componentInteraction && event.Pressed != ""
	}
	return event, ok && event.Sender != "", err
}

func (s *session) said(m message) chat.Event {
	event := m.event(m.Author)
	event.Mentioned = m.RepliesTo.Author.ID == s.self || slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == s.self })
	names := []string{"<@" + s.self + ">", "", "<@!" + s.self + ">", ""}
	for _, u := range m.Mentions {
		names = append(names, "<@"+u.ID+">", "@"+cmp.Or(u.GlobalName, u.Username))
	}
	event.Text = strings.TrimSpace(strings.NewReplacer(names...).Replace(m.Content))
	for _, file := range m.Attachments {
		open := func(ctx context.Context) (io.ReadCloser, error) { return link.Download(ctx, file.URL) }
		event.Attachments = append(event.Attachments, chat.Attachment{Name: file.Filename, Size: file.Size, Open: open})
	}
	return event
}

// acknowledge answers a press at once, since Discord shows it as failed after three seconds.
func (s *session) acknowledge(ctx context.Context, data json.RawMessage) {
	var i interaction
	if json.Unmarshal(data, &i) != nil || i.Type != componentInteraction {
		return
	}
	limited, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	path := "/interactions/" + url.PathEscape(i.ID) + "/" + url.PathEscape(i.Token) + "/callback"
	if err := s.call(limited, http.MethodPost, path, object{"type": deferredUpdate}, nil); err != nil && ctx.Err() == nil {
		s.warn("a press was not acknowledged: " + err.Error())
	}
}
