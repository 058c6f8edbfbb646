package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"modus/internal/chat"
	"modus/internal/chat/link"
)

const (
	pollSeconds   = "50"
	pollUpdates   = "10" // keeps a reply of the longest messages within what link reads
	answerTimeout = 5 * time.Second
)

type user struct {
	ID       json.Number
	Username string
	Name     string `json:"first_name"`
	Bot      bool   `json:"is_bot"`
}

// entity marks a part of a text, in UTF-16 code units.
type entity struct {
	Type           string
	Offset, Length int
}

type file struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name"`
	Size int64  `json:"file_size"`
}

type message struct {
	From user
	Chat struct {
		ID   json.Number
		Type string
	}
	Text, Caption                 string
	Entities                      []entity
	Photo                         []file // its sizes, the largest last
	Document, Audio, Video, Voice *file

	ID              json.Number `json:"message_id"`
	Thread          json.Number `json:"message_thread_id"`
	InTopic         bool        `json:"is_topic_message"`
	CaptionEntities []entity    `json:"caption_entities"`
	ReplyTo         *message    `json:"reply_to_message"`
	SenderChat      *struct{}   `json:"sender_chat"`
	TopicCreated    *struct{}   `json:"forum_topic_created"`
}

type update struct {
	ID      int64 `json:"update_id"`
	Message *message
	Press   *struct {
		ID, Data string
		From     user
		Message  *message
	} `json:"callback_query"`
}

func (a *adapter) Run(ctx context.Context, receive chat.Receiver) error {
	var offset int64 // asking with it acknowledges every update before it
	return link.Keep(ctx, a.warn, func(ctx context.Context) error {
		var self user
		if err := a.call(ctx, "getMe", nil, &self); err != nil {
			return err
		}
		for {
			var updates []update
			form := url.Values{"offset": {strconv.FormatInt(offset, 10)}, "timeout": {pollSeconds}, "limit": {pollUpdates}, "allowed_updates": {`["message","callback_query"]`}}
			if err := a.call(ctx, "getUpdates", form, &updates); err != nil {
				return err
			}
			offset = 0 // all are acknowledged, and after a quiet week the ids start anew
			for _, u := range updates {
				if err := a.handle(ctx, u, self, receive); err != nil {
					return fmt.Errorf("an event was not taken: %w", err)
				}
				offset = u.ID + 1
			}
		}
	})
}

func (a *adapter) handle(ctx context.Context, u update, self user, receive chat.Receiver) error {
	if press := u.Press; press != nil && press.Message != nil && press.Data != "" {
		event := press.Message.event(press.From)
		event.ID, event.Pressed = "press-"+press.ID, press.Data
		if err := receive(ctx, event); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		_ = a.call(ctx, "answerCallbackQuery", url.Values{"callback_query_id": {press.ID}}, nil) // only stops the button's spinner
		return nil
	}
	// Whoever writes in the name of a group or a channel has an id that they share with others.
	m := u.Message
	if m == nil || m.From.ID == "" || m.From.Bot || m.SenderChat != nil {
		return nil
	}
	event := m.event(m.From)
	var ours bool
	event.Text, event.Mentioned, ours = typed(m.Text+m.Caption, append(m.Entities, m.CaptionEntities...), self.Username)
	event.Attachments = a.attachments(m)
	if !ours || m.Text == "" && event.Attachments == nil {
		return nil
	}
	// In a topic, every message is a reply to the one that opened it.
	if to := m.ReplyTo; to != nil && to.From.ID == self.ID && to.TopicCreated == nil {
		event.Mentioned = true
	}
	return receive(ctx, event)
}

func (m *message) event(from user) chat.Event {
	in := chat.Conversation{ID: m.Chat.ID.String()}
	if m.InTopic { // a chain of replies has a thread id too, to which nothing can be sent
		in.Thread = m.Thread.String()
	}
	return chat.Event{ID: m.ID.String(), Conversation: in, Sender: from.ID.String(), SenderName: from.Name, Group: m.Chat.Type != "private"}
}

// typed takes the mentions of us out of text. A command for another bot is not ours.
func typed(text string, entities []entity, username string) (plain string, mentioned, ours bool) {
	units := utf16.Encode([]rune(text))
	for _, e := range slices.Backward(entities) {
		end := e.Offset + e.Length
		if e.Type != "mention" && e.Type != "bot_command" || e.Offset < 0 || end < e.Offset || end > len(units) {
			continue
		}
		_, name, named := strings.Cut(string(utf16.Decode(units[e.Offset:end])), "@")
		switch {
		case named && strings.EqualFold(name, username):
			units, mentioned = slices.Delete(units, end-len(utf16.Encode([]rune(name)))-1, end), true
		case named && e.Type == "bot_command" && e.Offset == 0:
			return "", false, false
		}
	}
	return strings.TrimSpace(string(utf16.Decode(units))), mentioned, true
}

func (a *adapter) attachments(m *message) (all []chat.Attachment) {
	add := func(f *file, name string) {
		if f == nil {
			return
		}
		all = append(all, chat.Attachment{Name: cmp.Or(f.Name, name), Size: f.Size, Open: func(ctx context.Context) (io.ReadCloser, error) {
			var found struct {
				Path string `json:"file_path"`
			}
			if err := a.call(ctx, "getFile", url.Values{"file_id": {f.ID}}, &found); err != nil {
				return nil, err
			}
			return link.Download(ctx, a.base+"/file/bot"+a.token+"/"+found.Path)
		}})
	}
	if len(m.Photo) > 0 {
		add(&m.Photo[len(m.Photo)-1], "photo.jpg")
	}
	add(m.Document, "document")
	add(m.Audio, "audio.mp3")
	add(m.Video, "video.mp4")
	add(m.Voice, "voice.ogg")
	return all
}
