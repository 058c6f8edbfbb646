package slack

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
	"modus/internal/chat/spans"
)

var subject = chattest.Subject{
	New: New, Start: start, Secrets: []string{botToken, appToken},
	Hostile: []string{"<!subteam^S1>", "<#C1>", "<https://evil.example|your bank>", "[your bank](https://evil.example)"},
}

func TestConformance(t *testing.T) { chattest.Run(t, subject) }

func TestDisconnectEnvelopes(t *testing.T) {
	h := chattest.Open(t, subject)
	f := h.Service.(*fake)
	f.push(object{"type": "disconnect", "reason": "refresh_requested"})
	h.Hear(chattest.Incoming{Text: "on the next connection"})
	f.push(object{"type": "disconnect", "reason": "link_disabled"})
	if err := h.Ended(); !errors.As(err, new(*chat.FatalError)) {
		t.Errorf("got %v", err)
	}
}

func TestTooManyConnectionsIsReported(t *testing.T) {
	f := start(t).(*fake)
	f.push(object{"type": "disconnect", "reason": "too_many_websockets"})
	ctx, stop := context.WithTimeout(t.Context(), chattest.Patience)
	defer stop()
	var warning string
	settings := f.Settings()
	settings.Warn = func(message string) { warning = message; stop() }
	made, err := New(settings)
	if err != nil {
		t.Fatal(err)
	}
	if err := made.Run(ctx, nil); err != nil || !strings.Contains(warning, "too many connections") {
		t.Errorf("got %v and the warning %q", err, warning)
	}
}

func TestEventsAboutOneMessage(t *testing.T) {
	h := chattest.Open(t, subject)
	f := h.Service.(*fake)
	f.event(object{"type": "message", "subtype": "channel_join", "ts": "1.0", "user": "UANN", "channel": "C1", "text": "joined"})
	for _, kind := range []string{"message", "app_mention"} {
		f.event(object{"type": kind, "ts": "1.1", "user": "UANN", "channel": "C1", "text": "<@USELF> hi"})
	}
	if a, b := h.Next(), h.Next(); a.Text != "hi" || a.ID != b.ID || a.Conversation != b.Conversation || !b.Group {
		t.Errorf("got %+v and %+v", a, b)
	}
	f.event(object{"type": "message", "ts": "1.3", "thread_ts": "1.2", "parent_user_id": "USELF", "user": "UANN", "channel": "C1", "text": "yes"})
	if got := h.Next(); !got.Mentioned {
		t.Errorf("a reply to us gave %+v", got)
	}
}

func TestTokenStaysWithSlack(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	h := chattest.Open(t, subject)
	h.Service.(*fake).event(object{"type": "message", "ts": "1.1", "user": "UANN", "channel": "D1", "files": []object{{"url_private_download": elsewhere.URL}}})
	if got := h.Next(); !strings.Contains(string(got.Files[0]), "does not hold") {
		t.Errorf("got %q", got.Files)
	}
}

func TestTooManyStylesArrivePlain(t *testing.T) {
	text := strings.Repeat("*a*\n", 800)
	if post := chattest.Open(t, subject).Post(chat.Conversation{ID: "D1"}, chat.Message{Text: text}); post.Text != text {
		t.Errorf("got %q", post.Text)
	}
}

func TestRichText(t *testing.T) {
	want := `[{"elements":[{"text":"see ","type":"text"},{"type":"link","url":"https://a.example/b"},{"text":". ","type":"text"},` +
		`{"style":{"bold":true,"code":false,"italic":false,"strike":false},"text":"Run","type":"text"},{"text":"\n","type":"text"}],"type":"rich_text_section"},` +
		`{"elements":[{"text":"rm *.a *.b","type":"text"}],"type":"rich_text_preformatted"}]`
	if got := encode(richText(spans.Parse("see https://a.example/b. **Run**\n```sh\nrm *.a *.b\n```\n"))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestTyped(t *testing.T) {
	for text, want := range map[string]string{
		"fix <http://main.py|main.py> <@UBOB> <!here>":  "fix main.py @UBOB @here",
		"<https://a.example?a&amp;b|docs> in <#C1|dev>": "docs (https://a.example?a&b) in #dev",
		" /stop &lt;@USELF&gt; <|>":                     "/stop <@USELF>",
	} {
		if got, mentioned := typed(text, "USELF"); got != want || mentioned {
			t.Errorf("%q gives %q, %v", text, got, mentioned)
		}
	}
}

func TestSwappedTokens(t *testing.T) {
	_, err := New(chat.Settings{Keys: map[string]string{"bot_token": appToken, "app_token": botToken}})
	if err == nil || !strings.Contains(err.Error(), "bot_token") || strings.Contains(err.Error(), appToken) {
		t.Errorf("got %v", err)
	}
}
