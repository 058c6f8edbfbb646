package chattest

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"modus/internal/chat"
)

func shows(post Post, text string) bool { return strings.TrimSpace(Visible(post.Text)) == text }

func sendAndEdit(t *testing.T, h *Harness) {
	for i, to := range h.places() {
		const first, second = "1 < 2 & 3 > 2, 你好 😀", "and then some more"
		post := h.Post(to, chat.Message{Text: first})
		if !shows(post, first) {
			t.Errorf("sent %q, which shows as %q", first, post.Text)
		}
		if !h.Limits().CanEdit {
			continue
		}
		for range 2 { // the second changes nothing
			h.must(h.Edit(t.Context(), to, post.ID, chat.Message{Text: second}))
		}
		if edited := h.newest(to, i+1); !shows(edited, second) {
			t.Errorf("the edit shows as %q", edited.Text)
		}
	}
}

func sendsAfterRestart(t *testing.T, h *Harness) {
	places := h.places()
	restarted := h.another(h.Service.Settings())
	for i, to := range places {
		_, err := restarted.Send(t.Context(), to, chat.Message{Text: "still here"})
		h.must(err)
		h.newest(to, i+1)
	}
}

func buttons(t *testing.T, h *Harness) {
	limits := h.Limits()
	if limits.MaxButtons == 0 {
		h.Post(h.direct(), chat.Message{Text: "type your answer"})
		return
	}
	offered := make([]chat.Button, limits.MaxButtons)
	for i := range offered {
		offered[i] = chat.Button{
			Label: fmt.Sprintf("%03d", i) + strings.Repeat("界", chat.MaxButtonLabel-3),
			Value: fmt.Sprintf("%03d:", i) + strings.Repeat("v", chat.MaxButtonValue-4),
		}
	}
	for i, to := range h.places() {
		post := h.Post(to, chat.Message{Text: "Approve?", Buttons: offered})
		if !slices.Equal(post.Buttons, offered) {
			t.Fatalf("the buttons are %+v", post.Buttons)
		}
		var ids []string
		for _, button := range []int{0, len(offered) - 1} {
			got := h.expect(h.Service.Press(post, button))
			if got.Pressed != offered[button].Value || got.Conversation != to || got.Group != (i > 0) || slices.Contains(ids, got.ID) {
				t.Errorf("button %d in %+v gave %+v", button, to, got.Event)
			}
			ids = append(ids, got.ID)
		}
		if limits.CanEdit {
			h.must(h.Edit(t.Context(), to, post.ID, chat.Message{Text: "Approved"}))
			if left := h.newest(to, i+1).Buttons; len(left) != 0 {
				t.Errorf("an edit left the buttons %+v", left)
			}
		}
	}
}

func lengthLimit(t *testing.T, h *Harness) {
	to, limit := h.direct(), h.Limits().MaxText
	// Each of these grows in some service's escaping or counting.
	for _, unit := range []string{"a", "界", "😀", "&", "a<", `"`, "@a ", "@everyone ", "a\n"} {
		count := limit / len(utf16.Encode([]rune(unit)))
		message := chat.Message{Text: strings.Repeat(unit, count)}
		post := h.Post(to, message)
		if got := strings.Count(Visible(post.Text), strings.TrimSpace(unit)); got != count {
			t.Errorf("%d of %d times %q arrived", got, count, unit)
		}
		if h.Limits().CanEdit {
			h.must(h.Edit(t.Context(), to, post.ID, chat.Message{Text: "b" + strings.TrimPrefix(message.Text, unit)}))
		}
	}
	_, err := h.Send(t.Context(), to, chat.Message{Text: strings.Repeat("too long ", 8*limit)})
	if refused := new(chat.RefusedError); !errors.As(err, &refused) {
		t.Errorf("a text far over the limit gave %v, want a RefusedError", err)
	}
}

func hostileTextIsInert(t *testing.T, h *Harness) {
	to := h.Hear(Incoming{Group: true, Mention: true, Text: "hello"}).Conversation
	common := []string{
		"@everyone", "@here", "@channel", "@all", "<!channel>", "<!everyone|all>", "<@U024BE7LH>", "<@&165511591545143296>",
		`<at user_id="all">all</at>`, "<at id=all></at>", `<a href="tg://user?id=1">you</a>`, "&lt;!here&gt;",
	}
	for _, hostile := range append(common, h.subject.Hostile...) {
		message := chat.Message{Text: fmt.Sprintf("before %s and **%[1]s** `%[1]s`\n```\n%[1]s\n```\nafter", hostile)}
		post := h.Post(to, message)
		seen := []Post{post}
		if h.Limits().CanEdit {
			h.must(h.Edit(t.Context(), to, post.ID, chat.Message{Text: message.Text + " " + hostile}))
			seen = append(seen, h.newest(to, len(h.Service.Posts())))
		}
		for _, post := range seen {
			if len(post.Live) != 0 || !strings.Contains(post.Text, "before") || !strings.Contains(post.Text, "after") {
				t.Errorf("%q shows as %q, and %q is live", hostile, post.Text, post.Live)
			}
		}
	}
}

func fileGoesOut(t *testing.T, h *Harness) {
	file := sampleFile()
	if h.Limits().MaxFileBytes == 0 {
		return
	}
	for i, to := range h.places() {
		h.must(h.Upload(t.Context(), to, file))
		if got := h.newest(to, i+1).File; got == nil || got.Name != file.Name || !bytes.Equal(got.Content, file.Content) {
			t.Errorf("%+v got %.100q", to, fmt.Sprint(got))
		}
	}
}

func rateLimit(t *testing.T, h *Harness) {
	const wait = 7 * time.Second
	to, message := h.direct(), chat.Message{Text: "patience"}
	h.Service.Throttle(wait)
	_, err := h.Send(t.Context(), to, message)
	if limited := new(chat.RateLimitError); !errors.As(err, &limited) || !h.subject.NoRetryAfter && limited.RetryAfter != wait {
		t.Fatalf("got %v, want a RateLimitError of %v", err, wait)
	}
	h.Post(to, message)
	h.newest(to, 1)
}

func badToken(t *testing.T, h *Harness) {
	h.Service.Revoke()
	to := h.Service.Say(Incoming{Text: "hello"}).Conversation
	_, err := h.Send(t.Context(), to, chat.Message{Text: "hello"})
	errs := []error{err}
	if !h.subject.NoLogin {
		errs = append(errs, h.Ended())
	}
	for _, err := range errs {
		if fatal := new(chat.FatalError); !errors.As(err, &fatal) {
			t.Fatalf("got %v, want a FatalError", err)
		}
		h.keepsSecrets(err.Error())
	}
}

// outage checks that neither a broken connection nor a proxy's page that quotes the request is final or leaks.
func outage(t *testing.T, h *Harness) {
	to := h.direct()
	for _, broken := range []http.HandlerFunc{
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprint("bad gateway for ", r.URL, r.Header), http.StatusBadGateway)
		},
	} {
		server := httptest.NewServer(broken)
		t.Cleanup(server.Close)
		settings := h.Service.Settings()
		settings.BaseURL = server.URL
		_, err := h.another(settings).Send(t.Context(), to, chat.Message{Text: "anyone?"})
		if err == nil || errors.As(err, new(*chat.FatalError)) || errors.As(err, new(*chat.RefusedError)) {
			t.Fatalf("got %#v, want an error that is tried again", err)
		}
		h.keepsSecrets(err.Error())
	}
}
