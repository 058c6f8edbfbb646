// Package telegram speaks Telegram's Bot API, and takes updates by long polling.
package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/link"
	"modus/internal/chat/spans"
)

const (
	realService = "https://api.telegram.org"
	// Telegram ignores styles past the hundredth, and would then find mentions in what was code.
	maxEntities = 100
)

type adapter struct {
	base, token, secret string
	warn                func(string)
}

// New returns the adapter of a Telegram bot.
func New(settings chat.Settings) (chat.Adapter, error) {
	token := strings.TrimSpace(settings.Keys["bot_token"])
	if !regexp.MustCompile(`^\d+:[\w-]+$`).MatchString(token) {
		return nil, errors.New("channels.telegram.bot_token must be the token that BotFather gave: digits, a colon and a key")
	}
	_, secret, _ := strings.Cut(token, ":")
	return &adapter{cmp.Or(settings.BaseURL, realService), token, secret, settings.Warn}, nil
}

func (*adapter) Limits() chat.Limits {
	// Telegram takes 4096, and defusing mentions adds a third at most. A group takes 20 messages a minute.
	return chat.Limits{MaxText: 3000, CanEdit: true, EditEvery: 3 * time.Second, MaxButtons: 20, MaxFileBytes: 50_000_000}
}

func (a *adapter) call(ctx context.Context, method string, form url.Values, result any) error {
	return a.request(ctx, method, link.URLEncoded(form), result)
}

func (a *adapter) request(ctx context.Context, method string, body, result any) error {
	reply, err := link.Do(ctx, link.Request{Method: http.MethodPost, URL: a.base + "/bot" + a.token + "/" + method, Body: body})
	if err != nil {
		return err
	}
	got := struct {
		OK          bool
		Description string
		Result      any
		Parameters  struct {
			RetryAfter json.Number `json:"retry_after"`
			MovedTo    json.Number `json:"migrate_to_chat_id"`
		}
	}{Result: result}
	err = json.Unmarshal(reply.Body, &got)
	reason := fmt.Sprintf("Telegram refused %s: %s", method, link.Quote(cmp.Or(got.Description, http.StatusText(reply.Status)), a.secret))
	switch status := reply.Status; {
	case err == nil && got.OK:
		return nil
	case status == http.StatusTooManyRequests:
		return link.Pause(cmp.Or(got.Parameters.RetryAfter.String(), reply.Header.Get("Retry-After")))
	case status == http.StatusRequestEntityTooLarge:
		return &chat.RefusedError{Reason: reason}
	case err != nil || status >= 500:
		return fmt.Errorf("%s failed at Telegram with status %d", method, status)
	case status == http.StatusUnauthorized || status == http.StatusNotFound:
		return &chat.FatalError{Reason: reason + "; check channels.telegram.bot_token"}
	case got.Parameters.MovedTo != "":
		reason += "; the group's id is now " + got.Parameters.MovedTo.String() + ": put that wherever the config names the group"
	case status == http.StatusConflict && strings.Contains(got.Description, "webhook"):
		return &chat.FatalError{Reason: "the Telegram bot has a webhook: remove it with deleteWebhook, or use another bot"}
	case status == http.StatusConflict: // may be our own last poll
		return errors.New(reason)
	}
	return &chat.RefusedError{Reason: reason}
}

func address(to chat.Conversation) url.Values {
	form := url.Values{"chat_id": {to.ID}}
	if to.Thread != "" {
		form.Set("message_thread_id", to.Thread)
	}
	return form
}

func (a *adapter) Send(ctx context.Context, to chat.Conversation, message chat.Message) (string, error) {
	var sent struct {
		ID json.Number `json:"message_id"`
	}
	err := a.post(ctx, "sendMessage", address(to), message, &sent)
	return sent.ID.String(), err
}

func (a *adapter) Edit(ctx context.Context, to chat.Conversation, id string, message chat.Message) error {
	err := a.post(ctx, "editMessageText", url.Values{"chat_id": {to.ID}, "message_id": {id}}, message, nil)
	if refusedFor(err, "message is not modified") {
		return nil
	}
	return err
}

func refusedFor(err error, words string) bool {
	return errors.As(err, new(*chat.RefusedError)) && strings.Contains(strings.ToLower(err.Error()), words)
}

func (a *adapter) post(ctx context.Context, method string, form url.Values, message chat.Message, result any) error {
	form.Set("link_preview_options", `{"is_disabled":true}`) // a preview would fetch an address that a model chose
	var rows [][]map[string]string
	for _, button := range message.Buttons {
		rows = append(rows, []map[string]string{{"text": button.Label, "callback_data": button.Value}})
	}
	if rows != nil {
		keyboard, _ := json.Marshal(map[string]any{"inline_keyboard": rows}) // of strings
		form.Set("reply_markup", string(keyboard))
	}
	if styled, entities := toHTML(message.Text); entities <= maxEntities {
		form.Set("text", styled)
		form.Set("parse_mode", "HTML")
		if err := a.call(ctx, method, form, result); !refusedFor(err, "entit") {
			return err
		}
		form.Del("parse_mode")
	}
	form.Set("text", defuse(message.Text))
	return a.call(ctx, method, form, result)
}

func toHTML(markdown string) (html string, entities int) {
	var out strings.Builder
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	for _, span := range spans.Parse(markdown) {
		if span.Style&(spans.Code|spans.Block) == 0 { // code pings nobody, and must be fit to copy
			span.Text = defuse(span.Text)
		}
		text := escape.Replace(span.Text)
		for _, s := range []struct {
			style spans.Style
			tag   string
		}{{spans.Bold, "b"}, {spans.Italic, "i"}, {spans.Struck, "s"}, {spans.Code, "code"}, {spans.Block, "pre"}} {
			if span.Style&s.style != 0 {
				text = "<" + s.tag + ">" + text + "</" + s.tag + ">"
				entities++
			}
		}
		out.WriteString(text)
	}
	return out.String(), entities
}

// defuse puts a word joiner after each @ that could start a mention, here or with the text that follows.
func defuse(text string) string {
	inName := func(i int) bool {
		c := text[i]
		return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	var out strings.Builder
	for i := range len(text) {
		out.WriteByte(text[i])
		if text[i] == '@' && (i == 0 || !inName(i-1)) && (i+1 == len(text) || inName(i+1)) {
			out.WriteRune('\u2060')
		}
	}
	return out.String()
}

func (a *adapter) Upload(ctx context.Context, to chat.Conversation, file chat.File) error {
	fields := map[string]string{}
	for name, values := range address(to) {
		fields[name] = values[0]
	}
	return a.request(ctx, "sendDocument", link.Form{Fields: fields, FileField: "document", File: file}, nil)
}
