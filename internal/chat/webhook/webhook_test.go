package webhook

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
)

var subject = chattest.Subject{New: newOnListener, Start: start, Secrets: []string{secret, "in-the-address"}, NoLogin: true}

func TestConformance(t *testing.T) { chattest.Run(t, subject) }

func TestRefusals(t *testing.T) {
	h := chattest.Open(t, subject)
	h.Hear(chattest.Incoming{Text: "listening"})
	f, now := h.Service.(*fake), time.Now()
	const good = `{"id":"1","conversation":"c","sender":"ann","text":"refused"}`
	refreshed := signed("event", now.Add(-time.Hour), good)
	refreshed.Set(timestampHeader, signed("event", now, good).Get(timestampHeader))
	for name, header := range map[string]http.Header{
		"unsigned":          {},
		"no signature":      {timestampHeader: refreshed[timestampHeader]},
		"another body":      signed("event", now, good+" "),
		"a reply":           signed("reply", now, good),
		"old":               signed("event", now.Add(-6*time.Minute), good),
		"from the future":   signed("event", now.Add(time.Hour), good),
		"a newer timestamp": refreshed,
	} {
		if status, text := f.post(t, header, strings.NewReader(good)); status != http.StatusUnauthorized {
			t.Errorf("%s: %d %s", name, status, text)
		}
	}
	for body, want := range map[string]string{
		"[]":                                     "not an event",
		"{}":                                     "needs id",
		good + good:                              "one event",
		strings.Replace(good, "text", "txt", 1):  "txt",
		strings.Replace(good, "refused", "", 1):  "needs text",
		strings.Replace(good, `"c"`, `"a/b"`, 1): "slash",
		strings.Replace(good, "ann", `a\nb`, 1):  "sender must be one line",
		strings.Replace(good, "ann", strings.Repeat("a", 201), 1): "200 bytes",
	} {
		if status, text := f.post(t, signed("event", now, body), strings.NewReader(body)); status != http.StatusBadRequest || !strings.Contains(text, want) {
			t.Errorf("%s: %d %s", body, status, text)
		}
	}
	body := "\ufeff" + strings.Replace(good, "refused", "taken", 1) + "\r\n"
	if status, text := f.post(t, signed("event", now.Add(-time.Minute), body), strings.NewReader(body)); status != http.StatusAccepted {
		t.Fatalf("%d %s", status, text)
	}
	if got := h.Next(); got.Text != "taken" || !got.Group {
		t.Errorf("got %+v", got.Event)
	}
}

func TestBodyLimit(t *testing.T) {
	large := strings.Repeat(" ", maxBody+1)
	for _, body := range []io.Reader{strings.NewReader(large), io.MultiReader(strings.NewReader(large))} { // with and without a length
		request := httptest.NewRequest(http.MethodPost, "/events", body)
		request.Header = signed("event", time.Now(), "")
		if _, status, _ := new(adapter).read(httptest.NewRecorder(), request); status != http.StatusRequestEntityTooLarge {
			t.Errorf("got %d", status)
		}
	}
}

func TestBadSettings(t *testing.T) {
	f := start(t)
	for _, c := range [][2]string{{"secret", "short"}, {"listen", "8790"}, {"listen", ":8790"}, {"reply_url", "example.com/replies"}} {
		settings := f.Settings()
		settings.Keys[c[0]] = c[1]
		if _, err := New(settings); err == nil || !strings.Contains(err.Error(), "channels.webhook."+c[0]) {
			t.Errorf("%v gave %v", c, err)
		}
	}
	taken, err := New(f.Settings()) // the fake holds the port
	if err != nil {
		t.Fatal(err)
	}
	if err := taken.Run(t.Context(), nil); !errors.As(err, new(*chat.FatalError)) {
		t.Errorf("a port in use gave %v", err)
	}
}
