// Package discord speaks Discord's HTTP API and its gateway, version 10.
package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"modus/internal/chat"
	"modus/internal/chat/link"
	"modus/internal/core/text"
)

const (
	maxText       = 2000
	buttonsPerRow = 5
	maxRows       = 5
	// noPreviews keeps Discord from fetching the links that a model wrote.
	noPreviews = 1 << 2
	badToken   = "Discord does not accept the bot's token: reset it in the Developer Portal, and set channels.discord.bot_token"
)

type adapter struct {
	api, token string
	warn       func(string)
}

// New returns the adapter. Its key is bot_token.
func New(s chat.Settings) (chat.Adapter, error) {
	token := strings.TrimPrefix(strings.TrimSpace(s.Keys["bot_token"]), "Bot ")
	return &adapter{api: cmp.Or(s.BaseURL, "https://discord.com") + "/api/v10", token: token, warn: s.Warn}, nil
}

func (a *adapter) Limits() chat.Limits {
	return chat.Limits{MaxText: maxText, CanEdit: true, EditEvery: 1200 * time.Millisecond, MaxButtons: buttonsPerRow * maxRows, MaxFileBytes: 10 << 20}
}

func (a *adapter) Send(ctx context.Context, to chat.Conversation, message chat.Message) (string, error) {
	var sent struct{ ID string }
	err := a.call(ctx, http.MethodPost, messagesOf(to), render(message), &sent)
	return sent.ID, err
}

func (a *adapter) Edit(ctx context.Context, to chat.Conversation, id string, message chat.Message) error {
	return a.call(ctx, http.MethodPatch, messagesOf(to)+"/"+url.PathEscape(id), render(message), nil)
}

func (a *adapter) Upload(ctx context.Context, to chat.Conversation, file chat.File) error {
	fields := map[string]string{"payload_json": `{"allowed_mentions":{"parse":[]},"attachments":[{"id":0}]}`}
	return a.call(ctx, http.MethodPost, messagesOf(to), link.Form{Fields: fields, FileField: "files[0]", File: file}, nil)
}

// messagesOf needs no Thread: to Discord a thread is a channel, with an id of its own.
func messagesOf(to chat.Conversation) string {
	return "/channels/" + url.PathEscape(to.ID) + "/messages"
}

type object = map[string]any

func render(message chat.Message) object {
	const actionRow, button, grey = 1, 2, 2
	rows := []object{} // not nil, so that an edit takes the buttons away
	for group := range slices.Chunk(message.Buttons, buttonsPerRow) {
		var row []object
		for _, b := range group {
			row = append(row, object{"type": button, "style": grey, "label": b.Label, "custom_id": b.Value})
		}
		rows = append(rows, object{"type": actionRow, "components": row})
	}
	return object{"content": escape(message.Text), "components": rows, "flags": noPreviews, "allowed_mentions": object{"parse": []string{}}}
}

var markup = text.Pattern(`(<)([@#]|/[\w -]+:\d|a?:\w+:\d|t:-?\d|id:)|(@)(everyone|here)`)

// escape keeps mentions and the like from looking real, if there is room. It is allowed_mentions that keeps them from pinging.
func escape(text string) string {
	escaped := link.EscapeProse(text, func(prose string) string { return markup().ReplaceAllString(prose, "$1$3\u200b$2$4") })
	if len(utf16.Encode([]rune(escaped))) > maxText {
		return text
	}
	return escaped
}

func (a *adapter) call(ctx context.Context, method, path string, body, into any) error {
	header := map[string]string{"Authorization": "Bot " + a.token, "User-Agent": "DiscordBot (modus, 1)"}
	reply, err := link.Do(ctx, link.Request{Method: method, URL: a.api + path, Header: header, Body: body})
	switch {
	case err != nil:
		return fmt.Errorf("cannot reach Discord: %w", err)
	case reply.Status/100 != 2:
		return a.failure(reply)
	case into == nil:
		return nil
	}
	return json.Unmarshal(reply.Body, into)
}

func (a *adapter) failure(reply link.Reply) error {
	var fault struct {
		Code       int
		Message    string
		RetryAfter json.Number `json:"retry_after"`
	}
	_ = json.Unmarshal(reply.Body, &fault) // a proxy's page says nothing, and the status is enough
	switch reply.Status {
	case http.StatusUnauthorized:
		return &chat.FatalError{Reason: badToken}
	case http.StatusTooManyRequests:
		return link.Pause(cmp.Or(fault.RetryAfter.String(), reply.Header.Get("Retry-After")))
	}
	return link.Failure(reply.Status, fmt.Sprintf("Discord answered with status %d, code %d: %s", reply.Status, fault.Code, link.Quote(fault.Message, a.token)))
}
