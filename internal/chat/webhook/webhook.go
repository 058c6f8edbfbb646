// Package webhook joins any other service through signed JSON: events are posted to an address of
// its own, and replies to one of the operator's.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"modus/internal/chat"
	"modus/internal/chat/link"
)

const (
	timestampHeader = "Modus-Timestamp"
	signatureHeader = "Modus-Signature"
	minSecret       = 16
	maxText         = 16000
)

type adapter struct {
	secret, replyURL string
	listen           func() (net.Listener, error)
	warn             func(string)
}

// New returns the adapter of a webhook.
func New(settings chat.Settings) (chat.Adapter, error) {
	secret, address := strings.TrimSpace(settings.Keys["secret"]), settings.Keys["listen"]
	if len(secret) < minSecret {
		return nil, fmt.Errorf("channels.webhook.secret needs at least %d characters: make one with openssl rand -hex 32", minSecret)
	}
	if host, port, err := net.SplitHostPort(address); err != nil || host == "" || port == "" {
		return nil, errors.New("channels.webhook.listen must be a host and a port, such as 127.0.0.1:8790")
	}
	replies, err := url.Parse(settings.Keys["reply_url"])
	if err != nil || replies.Host == "" || replies.Scheme != "http" && replies.Scheme != "https" {
		return nil, errors.New("channels.webhook.reply_url must be an address that starts with http:// or https://")
	}
	a := &adapter{
		secret: secret, replyURL: replies.String(), warn: settings.Warn,
		listen: func() (net.Listener, error) { return net.Listen("tcp", address) },
	}
	if settings.BaseURL != "" {
		a.replyURL = settings.BaseURL + replies.RequestURI()
	}
	return a, nil
}

func (*adapter) Limits() chat.Limits {
	return chat.Limits{MaxText: maxText, MaxButtons: 25, MaxFileBytes: 10 << 20}
}

// sign covers the direction too, so that a reply cannot be played back as an event.
func (a *adapter) sign(direction, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(a.secret))
	fmt.Fprintf(mac, "%s.%s.", direction, timestamp)
	mac.Write(body)
	return fmt.Sprintf("v1=%x", mac.Sum(nil))
}

type file struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

type button struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

type reply struct {
	Type         string   `json:"type"`
	Conversation string   `json:"conversation"`
	Thread       string   `json:"thread,omitempty"`
	Text         string   `json:"text,omitempty"`
	Raw          string   `json:"raw,omitempty"`
	Buttons      []button `json:"buttons,omitempty"`
	File         *file    `json:"file,omitempty"`
}

func (a *adapter) Send(ctx context.Context, to chat.Conversation, message chat.Message) (string, error) {
	if utf8.RuneCountInString(message.Text) > maxText {
		return "", &chat.RefusedError{Reason: fmt.Sprintf("a webhook's message holds at most %d characters", maxText)}
	}
	out := reply{Type: "message", Text: defuse(message.Text), Raw: message.Text}
	for _, b := range message.Buttons {
		out.Buttons = append(out.Buttons, button{defuse(b.Label), b.Value})
	}
	return "", a.post(ctx, to, out)
}

func (*adapter) Edit(context.Context, chat.Conversation, string, chat.Message) error {
	return &chat.RefusedError{Reason: "a webhook's messages cannot be edited"}
}

func (a *adapter) Upload(ctx context.Context, to chat.Conversation, f chat.File) error {
	return a.post(ctx, to, reply{Type: "file", File: &file{f.Name, f.Content}})
}

// defuse breaks what most services would read as a mention or a tag, as we do not know which one is behind the webhook.
func defuse(text string) string {
	var (
		out  strings.Builder
		last rune
	)
	for _, r := range text {
		if (last == '@' || last == '<') && !unicode.IsSpace(r) {
			out.WriteRune('\u2060')
		}
		out.WriteRune(r)
		last = r
	}
	return out.String()
}

func (a *adapter) post(ctx context.Context, to chat.Conversation, out reply) error {
	out.Conversation, out.Thread = to.ID, to.Thread
	body, _ := json.Marshal(out) // of strings and bytes
	now := strconv.FormatInt(time.Now().Unix(), 10)
	header := map[string]string{timestampHeader: now, signatureHeader: a.sign("reply", now, body)}
	got, err := link.Do(ctx, link.Request{Method: http.MethodPost, URL: a.replyURL, Header: header, Body: link.Raw{Type: "application/json", Content: body}})
	reason := fmt.Sprintf("channels.webhook.reply_url answered with status %d", got.Status)
	switch status := got.Status; {
	case err != nil || status/100 == 2:
		return err
	case status == http.StatusTooManyRequests:
		return link.Pause(got.Header.Get("Retry-After"))
	case status == http.StatusUnauthorized:
		return &chat.FatalError{Reason: reason + "; check that both ends have the same secret and the right time"}
	}
	return link.Failure(got.Status, reason)
}
