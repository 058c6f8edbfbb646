// Package feishu speaks the open API and the long connection of Feishu, and of Lark, its twin outside China.
package feishu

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
	"modus/internal/core/text"
)

const (
	// maxText keeps a request within a card's 30 KB, at five bytes for a character and with all its buttons.
	maxText    = 4000
	maxButtons = 10
	messages   = "/open-apis/im/v1/messages"
)

var errBadCard = errors.New("the card was not accepted")

type adapter struct {
	service, api string
	id, secret   string
	token        link.Token
	warn         func(string)
}

type object = map[string]any

// New returns the adapter. Its keys are app_id, app_secret and, optionally, domain.
func New(s chat.Settings) (chat.Adapter, error) {
	a := &adapter{id: strings.TrimSpace(s.Keys["app_id"]), secret: strings.TrimSpace(s.Keys["app_secret"]), warn: s.Warn}
	switch domain := s.Keys["domain"]; strings.ToLower(strings.TrimSpace(domain)) {
	case "", "feishu":
		a.service, a.api = "Feishu", "https://open.feishu.cn"
	case "lark":
		a.service, a.api = "Lark", "https://open.larksuite.com"
	default:
		return nil, fmt.Errorf("channels.feishu.domain is %q: it must be feishu or lark", domain)
	}
	a.api, a.token.Fetch = cmp.Or(s.BaseURL, a.api), a.fetchToken
	return a, nil
}

func (a *adapter) Limits() chat.Limits {
	return chat.Limits{MaxText: maxText, CanEdit: true, EditEvery: time.Second, MaxButtons: maxButtons, MaxFileBytes: 30e6}
}

// Send posts a card, since a text message can be edited only 20 times.
func (a *adapter) Send(ctx context.Context, to chat.Conversation, message chat.Message) (id string, err error) {
	err = withCard(to, message, func(card string) error {
		id, err = a.post(ctx, to, "interactive", card)
		return err
	})
	return id, err
}

func (a *adapter) Edit(ctx context.Context, to chat.Conversation, id string, message chat.Message) error {
	return withCard(to, message, func(card string) error {
		return a.call(ctx, http.MethodPatch, messages+"/"+url.PathEscape(id), object{"content": card}, nil)
	})
}

func (a *adapter) Upload(ctx context.Context, to chat.Conversation, file chat.File) error {
	var stored struct {
		Data struct {
			Key string `json:"file_key"`
		}
	}
	form := link.Form{Fields: map[string]string{"file_type": "stream", "file_name": file.Name}, FileField: "file", File: file}
	if err := a.call(ctx, http.MethodPost, "/open-apis/im/v1/files", form, &stored); err != nil {
		return err
	}
	content, err := link.JSON(stored.Data)
	if err == nil {
		_, err = a.post(ctx, to, "file", content)
	}
	return err
}

// post reaches a topic by replying to its first message, whose id is the Thread.
func (a *adapter) post(ctx context.Context, to chat.Conversation, kind, content string) (string, error) {
	route, body := messages+"?receive_id_type=chat_id", object{"msg_type": kind, "content": content}
	if to.Thread == "" {
		body["receive_id"] = to.ID
	} else {
		route, body["reply_in_thread"] = messages+"/"+url.PathEscape(to.Thread)+"/reply", true
	}
	var sent struct {
		Data struct {
			ID string `json:"message_id"`
		}
	}
	err := a.call(ctx, http.MethodPost, route, body, &sent)
	return sent.Data.ID, err
}

// press is a button's value. It holds the topic, which a card's callback does not name.
type press struct {
	Pressed string `json:"pressed"`
	Chat    string `json:"chat"`
	Thread  string `json:"thread,omitempty"`
}

var pingingTag = text.Pattern(`(?i)<(\s*(?:at|person)\b)`)

// withCard sends Markdown, and then plain text if that is turned down, as it is with many tables.
func withCard(to chat.Conversation, message chat.Message, send func(card string) error) (err error) {
	harmless := func(text string) string { return pingingTag().ReplaceAllString(text, "<\u200b$1") } // in code too
	text := link.Printable(message.Text)
	markdown := link.EscapeProse(text, strings.NewReplacer("<", "&#60;", "![", "!&#91;").Replace)
	for _, body := range []object{
		{"tag": "markdown", "content": harmless(markdown)},
		{"tag": "div", "text": object{"tag": "plain_text", "content": harmless(text)}},
	} {
		elements := []object{body}
		for _, b := range message.Buttons {
			elements = append(elements, object{
				"tag": "button", "text": object{"tag": "plain_text", "content": b.Label},
				"behaviors": []object{{"type": "callback", "value": press{b.Value, to.ID, to.Thread}}},
			})
		}
		config := object{"update_multi": true, "enable_forward": len(message.Buttons) == 0}
		var card string
		if card, err = link.JSON(object{"schema": "2.0", "config": config, "body": object{"elements": elements}}); err == nil {
			err = send(card)
		}
		if !errors.Is(err, errBadCard) {
			break
		}
	}
	return err
}

func (a *adapter) fetchToken(ctx context.Context) (string, time.Duration, error) {
	var grant struct {
		Token  string `json:"tenant_access_token"`
		Expire int
	}
	err := a.do(ctx, http.MethodPost, "/open-apis/auth/v3/tenant_access_token/internal", "", object{"app_id": a.id, "app_secret": a.secret}, &grant)
	if err == nil && grant.Token == "" {
		err = fmt.Errorf("%s granted no access token", a.service)
	}
	return grant.Token, time.Duration(grant.Expire) * time.Second, err
}

func (a *adapter) call(ctx context.Context, method, route string, body, into any) error {
	return a.token.Use(ctx, func(token string) error { return a.do(ctx, method, route, token, body, into) })
}

func (a *adapter) request(method, route, token string, body any) link.Request {
	request := link.Request{Method: method, URL: a.api + route, Body: body}
	if token != "" {
		request.Header = map[string]string{"Authorization": "Bearer " + token}
	}
	return request
}

// do makes one request. With no token, the body holds the app's credentials.
func (a *adapter) do(ctx context.Context, method, route, token string, body, into any) error {
	reply, err := link.Do(ctx, a.request(method, route, token, body))
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", a.service, err)
	}
	if err := a.failure(reply, token); err != nil || into == nil {
		return err
	}
	return json.Unmarshal(reply.Body, into)
}

// failure goes by the code, since many faults come with status 200.
func (a *adapter) failure(reply link.Reply, token string) error {
	var fault struct {
		Code int
		Msg  string
	}
	unreadable := json.Unmarshal(reply.Body, &fault) != nil
	reason := fmt.Sprintf("%s answered with status %d, code %d: %s", a.service, reply.Status, fault.Code, link.Quote(fault.Msg, a.secret, token))
	switch code := fault.Code; {
	case code == codeMonthlyQuota: // may come as a 429, but no pause mends it
		return &chat.FatalError{Reason: reason + ". The organisation has used up this month's API calls: raise its plan or wait for the next month, then start Modus again"}
	case reply.Status == http.StatusTooManyRequests || code == codeAppTooFast || code == codeChatTooFast:
		return link.Pause(reply.Header.Get("x-ogw-ratelimit-reset"))
	case reply.Status == http.StatusOK && unreadable || passes(code):
		return errors.New(reason)
	case reply.Status == http.StatusOK && code == 0:
		return nil
	case token == "" && code != 0 && reply.Status < 500:
		return &chat.FatalError{Reason: reason + ". Check channels.feishu.app_id, app_secret and domain against the developer console"}
	case blamesToken(code):
		return link.ErrStaleToken
	case code == codeBadCard || code == codeTooLong: // styles count for more than their bytes
		return fmt.Errorf("%w: %w", errBadCard, &chat.RefusedError{Reason: reason})
	}
	return link.Failure(reply.Status, reason)
}
