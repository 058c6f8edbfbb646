package link

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"modus/internal/chat"
)

func TestOnlyProseIsEscaped(t *testing.T) {
	for text, want := range map[string]string{
		"a `b` c ``d ` e`` f":         "A `b` C ``d ` e`` F",
		"a ` b":                       "A ` B",
		"a\r\n```go\r\nb\r\n```\r\nc": "A\r\n```go\r\nb\r\n```\r\nC",
		"````\n```\na\n````\nb":       "````\n```\na\n````\nB",
		"~~~\na\n```\nb":              "~~~\na\n```\nb",
		"~~~ `a`\nb\n~~~\nc":          "~~~ `a`\nb\n~~~\nC",
		"```a``` b\nc":                "```a``` B\nC",
	} {
		if got := EscapeProse(text, strings.ToUpper); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func FuzzEscapeProseLosesNothing(f *testing.F) {
	f.Add("a `b\n```\nc`` ~~~")
	f.Fuzz(func(t *testing.T, text string) {
		if got := EscapeProse(text, strings.Clone); got != text {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestTokenIsKeptUntilItIsOldOrStale(t *testing.T) {
	lives, fetched := []time.Duration{0, time.Hour, time.Hour}, 0
	token := Token{Fetch: func(context.Context) (string, time.Duration, error) {
		fetched++
		return fmt.Sprint(fetched), lives[fetched-1], nil
	}}
	var used []string
	for _, result := range []error{nil, nil, nil, ErrStaleToken} {
		if err := token.Use(t.Context(), func(value string) error { used = append(used, value); return result }); !errors.Is(err, result) {
			t.Fatalf("got %v, want %v", err, result)
		}
	}
	if want := []string{"1", "2", "2", "2", "3"}; !slices.Equal(used, want) {
		t.Errorf("used %q, want %q", used, want)
	}
}

func TestCredentialsFollowNoRedirectAndReachNoError(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	request := Request{Method: http.MethodPost, URL: server.URL + "?ticket=hush"}
	if reply, err := Do(t.Context(), request); err != nil || reply.Status != http.StatusTemporaryRedirect {
		t.Errorf("got status %d and %v", reply.Status, err)
	}
	server.Close()
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	for _, address := range []string{broken.URL + "?ticket=hush", "ws://%zz?ticket=hush"} {
		_, called := Do(t.Context(), Request{Method: http.MethodGet, URL: address})
		_, dialed := Dial(t.Context(), address)
		if called == nil || dialed == nil || strings.Contains(fmt.Sprint(called, dialed), "hush") {
			t.Errorf("got %v and %v", called, dialed)
		}
	}
}

func TestPause(t *testing.T) {
	for seconds, want := range map[string]time.Duration{"1.5": 1500 * time.Millisecond, "": 0, "-1": 0, "NaN": 0, "1e30": time.Hour} {
		if got, ok := errors.AsType[*chat.RateLimitError](Pause(seconds)); !ok || got.RetryAfter != want {
			t.Errorf("%q gave %v, want %v", seconds, got, want)
		}
	}
}
