// Package slack speaks Slack's Web API, and takes events over Socket Mode.
package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/link"
	"modus/internal/chat/spans"
	"modus/internal/core/text"
)

const (
	realService = "https://slack.com/api"
	maxPreview  = 300 // characters of a message in its notification
)

type adapter struct {
	base               *url.URL
	botToken, appToken string
	warn               func(string)
}

type object = map[string]any

// New returns the adapter of a Slack app.
func New(settings chat.Settings) (chat.Adapter, error) {
	a := &adapter{botToken: strings.TrimSpace(settings.Keys["bot_token"]), appToken: strings.TrimSpace(settings.Keys["app_token"]), warn: settings.Warn}
	if !strings.HasPrefix(a.botToken, "xoxb-") {
		return nil, errors.New("channels.slack.bot_token must be the Bot User OAuth Token, which starts with xoxb-")
	}
	if !strings.HasPrefix(a.appToken, "xapp-") {
		return nil, errors.New("channels.slack.app_token must be an app-level token, which starts with xapp-")
	}
	var err error
	a.base, err = url.Parse(cmp.Or(settings.BaseURL, realService))
	return a, err
}

func (*adapter) Limits() chat.Limits {
	// chat.update allows about 50 calls a minute.
	return chat.Limits{MaxText: 3500, CanEdit: true, EditEvery: 1500 * time.Millisecond, MaxButtons: 25, MaxFileBytes: 50 << 20}
}

// answer holds the fields that we read of every method's reply.
type answer struct {
	OK        bool   `json:"ok"`
	Error     string `json:"error"`
	Needed    string `json:"needed"`
	TS        string `json:"ts"`
	URL       string `json:"url"`
	UserID    string `json:"user_id"`
	UploadURL string `json:"upload_url"`
	FileID    string `json:"file_id"`
}

// call posts a form, which is the one encoding that every method takes.
func (a *adapter) call(ctx context.Context, method string, form url.Values) (got answer, err error) {
	key, token := "bot_token", a.botToken
	if method == "apps.connections.open" {
		key, token = "app_token", a.appToken
	}
	header := map[string]string{"Authorization": "Bearer " + token}
	reply, err := link.Do(ctx, link.Request{Method: http.MethodPost, URL: a.base.JoinPath(method).String(), Header: header, Body: link.URLEncoded(form)})
	switch {
	case err != nil:
		return got, err
	case reply.Status == http.StatusTooManyRequests:
		return got, link.Pause(reply.Header.Get("Retry-After"))
	case reply.Status >= 500 || json.Unmarshal(reply.Body, &got) != nil || !got.OK && got.Error == "":
		return got, fmt.Errorf("%s failed at Slack with status %d", method, reply.Status)
	case got.OK:
		return got, nil
	}
	reason := fmt.Sprintf("Slack refused %s: %s", method, link.Quote(got.Error, token))
	switch got.Error {
	case "ratelimited", "rate_limited":
		return got, link.Pause(reply.Header.Get("Retry-After"))
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		return got, &chat.FatalError{Reason: reason + "; check channels.slack." + key}
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org":
		return got, errors.New(reason)
	case "missing_scope":
		reason += "; give the app the scope " + link.Quote(got.Needed, token) + " and install it again"
	}
	return got, &chat.RefusedError{Reason: reason}
}

func (a *adapter) Send(ctx context.Context, to chat.Conversation, message chat.Message) (string, error) {
	form := url.Values{"channel": {to.ID}, "unfurl_links": {"false"}, "unfurl_media": {"false"}}
	if to.Thread != "" {
		form.Set("thread_ts", to.Thread)
	}
	got, err := a.post(ctx, "chat.postMessage", form, message)
	return got.TS, err
}

func (a *adapter) Edit(ctx context.Context, to chat.Conversation, id string, message chat.Message) error {
	_, err := a.post(ctx, "chat.update", url.Values{"channel": {to.ID}, "ts": {id}}, message)
	return err
}

// post sends the text as rich text, where every character is literal: mrkdwn has no escape for
// its * _ ~ and `. Only the notification's preview is mrkdwn.
func (a *adapter) post(ctx context.Context, method string, form url.Values, message chat.Message) (answer, error) {
	preview := fmt.Sprintf("%.*s", maxPreview, message.Text)
	form.Set("text", strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u2060").Replace(preview))
	form.Set("parse", "none")
	form.Set("blocks", blocks(richText(spans.Parse(message.Text)), message.Buttons))
	got, err := a.call(ctx, method, form)
	if got.Error == "invalid_blocks" || got.Error == "msg_blocks_too_long" { // styles count towards a limit that is not documented
		form.Set("blocks", blocks([]object{{"type": "rich_text_section", "elements": []object{{"type": "text", "text": message.Text}}}}, message.Buttons))
		return a.call(ctx, method, form)
	}
	return got, err
}

func blocks(text []object, buttons []chat.Button) string {
	all := []object{{"type": "rich_text", "elements": text}}
	var row []object
	for i, button := range buttons {
		row = append(row, object{"type": "button", "action_id": strconv.Itoa(i), "value": button.Value, "text": object{"type": "plain_text", "text": button.Label}})
	}
	if row != nil {
		all = append(all, object{"type": "actions", "elements": row})
	}
	return encode(all)
}

func encode(value []object) string {
	encoded, _ := json.Marshal(value) // of strings, maps and slices
	return string(encoded)
}

func richText(all []spans.Span) (parts []object) {
	var section []object
	flush := func() {
		if section != nil {
			parts, section = append(parts, object{"type": "rich_text_section", "elements": section}), nil
		}
	}
	for i, span := range all {
		if span.Style == spans.Block {
			flush()
			parts = append(parts, object{"type": "rich_text_preformatted", "elements": []object{{"type": "text", "text": span.Text}}})
			continue
		}
		if i > 0 && all[i-1].Style == spans.Block { // a block ends its own line
			span.Text = strings.TrimPrefix(span.Text, "\n")
		}
		section = append(section, elements(span)...)
	}
	flush()
	return parts
}

var webAddress = text.Pattern(`https?://[^\s<>"]*[\w/=]`)

// elements makes links of the addresses in a span. A link has no label, so it shows where it leads.
func elements(span spans.Span) (out []object) {
	style := object{"bold": span.Style&spans.Bold != 0, "italic": span.Style&spans.Italic != 0, "strike": span.Style&spans.Struck != 0, "code": span.Style == spans.Code}
	add := func(kind, field, value string) {
		element := object{"type": kind, field: value}
		if span.Style != 0 {
			element["style"] = style
		}
		if value != "" {
			out = append(out, element)
		}
	}
	done := 0
	if span.Style != spans.Code {
		for _, at := range webAddress().FindAllStringIndex(span.Text, -1) {
			add("text", "text", span.Text[done:at[0]])
			add("link", "url", span.Text[at[0]:at[1]])
			done = at[1]
		}
	}
	add("text", "text", span.Text[done:])
	return out
}

func (a *adapter) Upload(ctx context.Context, to chat.Conversation, file chat.File) error {
	slot, err := a.call(ctx, "files.getUploadURLExternal", url.Values{"filename": {file.Name}, "length": {strconv.Itoa(len(file.Content))}})
	if err != nil {
		return err
	}
	if !a.owns(slot.UploadURL) {
		return &chat.RefusedError{Reason: "the address for the upload is not Slack's"}
	}
	reply, err := link.Do(ctx, link.Request{Method: http.MethodPost, URL: slot.UploadURL, Body: link.Raw{Type: "application/octet-stream", Content: file.Content}})
	if err != nil {
		return err
	}
	if reply.Status != http.StatusOK {
		return link.Failure(reply.Status, fmt.Sprintf("the upload failed at Slack with status %d", reply.Status))
	}
	form := url.Values{"files": {encode([]object{{"id": slot.FileID}})}, "channel_id": {to.ID}}
	if to.Thread != "" {
		form.Set("thread_ts", to.Thread)
	}
	_, err = a.call(ctx, "files.completeUploadExternal", form)
	return err
}

// owns reports whether an address is the service's. That of a shared file can be anyone's.
func (a *adapter) owns(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == a.base.Scheme && (u.Host == a.base.Host || strings.HasSuffix(u.Host, "."+a.base.Host))
}
