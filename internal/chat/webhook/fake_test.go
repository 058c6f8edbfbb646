package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
)

const secret = "a-secret-of-both-ends"

type object = map[string]any

// listeners holds each fake's socket for the adapter, by address, so that no other program can take its port.
var listeners sync.Map

func newOnListener(settings chat.Settings) (chat.Adapter, error) {
	made, err := New(settings)
	if err == nil {
		made.(*adapter).listen = func() (net.Listener, error) {
			listener, _ := listeners.Load(settings.Keys["listen"])
			return listener.(net.Listener), nil
		}
	}
	return made, err
}

// fake is the other end, written from docs/chat-webhook.md.
type fake struct {
	*httptest.Server
	address  string
	events   chan object
	mu       sync.Mutex
	posts    []chattest.Post
	count    int
	throttle time.Duration
	revoked  bool
}

func start(t *testing.T) chattest.Service {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	f := &fake{address: listener.Addr().String(), events: make(chan object, 64)}
	listeners.Store(f.address, listener)
	f.Server = httptest.NewServer(http.HandlerFunc(f.reply))
	var sender sync.WaitGroup
	sender.Go(func() {
		for event := range f.events {
			body, _ := json.Marshal(event)
			for status := 503; status == 503 && t.Context().Err() == nil; {
				status, _ = f.post(t, signed("event", time.Now(), string(body)), strings.NewReader(string(body)))
			}
		}
	})
	t.Cleanup(func() {
		close(f.events)
		sender.Wait()
		_ = listener.Close()
		f.Close()
	})
	return f
}

func signature(direction, timestamp, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(direction + "." + timestamp + "." + body))
	return "v1=" + hex.EncodeToString(mac.Sum(nil))
}

func signed(direction string, at time.Time, body string) http.Header {
	timestamp := fmt.Sprint(at.Unix())
	return http.Header{"Modus-Timestamp": {timestamp}, "Modus-Signature": {signature(direction, timestamp, body)}}
}

func (f *fake) post(t *testing.T, header http.Header, body io.Reader) (int, string) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+f.address+"/events", body)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (f *fake) lock() func() { f.mu.Lock(); return f.mu.Unlock }

func (f *fake) Settings() chat.Settings {
	return chat.Settings{Keys: map[string]string{"secret": secret, "listen": f.address, "reply_url": f.URL + "/replies?key=in-the-address"}}
}

func (f *fake) Posts() []chattest.Post      { defer f.lock()(); return slices.Clone(f.posts) }
func (f *fake) Throttle(wait time.Duration) { defer f.lock()(); f.throttle = wait }
func (f *fake) Revoke()                     { defer f.lock()(); f.revoked = true }

// Drop hangs up in the middle of a request.
func (f *fake) Drop() {
	if conn, err := net.Dial("tcp", f.address); err == nil {
		fmt.Fprintf(conn, "POST /events HTTP/1.1\r\nHost: modus\r\nModus-Timestamp: %d\r\nContent-Length: 99\r\n\r\n{", time.Now().Unix())
		_ = conn.Close()
	}
}

func (f *fake) deliver(where chat.Conversation, event object) chattest.Delivery {
	f.count++
	event["id"], event["sender"] = fmt.Sprint("e", f.count), "ann"
	event["conversation"], event["thread"], event["direct"] = where.ID, where.Thread, where.ID == "ann"
	f.events <- event
	return chattest.Delivery{Conversation: where, Sender: "ann", Again: func() { f.events <- event }}
}

func (f *fake) Say(in chattest.Incoming) chattest.Delivery {
	where, event := chat.Conversation{ID: "ann"}, object{"text": in.Text, "mentioned": in.Mention, "bot": in.From != chattest.Person}
	if in.Group {
		where.ID = "team"
	}
	if in.Thread {
		where.Thread = "release"
	}
	if in.File != nil {
		event["files"] = []object{{"name": in.File.Name, "content": base64.StdEncoding.EncodeToString(in.File.Content)}}
	}
	return f.deliver(where, event)
}

func (f *fake) Press(post chattest.Post, button int) chattest.Delivery {
	return f.deliver(post.Conversation, object{"pressed": post.Buttons[button].Value})
}

var live = regexp.MustCompile(`@\w+|<[\w!@#/][^>]*>`)

func (f *fake) reply(w http.ResponseWriter, r *http.Request) {
	defer f.lock()()
	body, _ := io.ReadAll(r.Body)
	var got struct {
		Type, Conversation, Thread, Text, Raw string
		Buttons                               []chat.Button
		File                                  *chat.File
	}
	switch {
	case f.revoked || r.Header.Get("Modus-Signature") != signature("reply", r.Header.Get("Modus-Timestamp"), string(body)):
		w.WriteHeader(http.StatusUnauthorized)
	case f.throttle > 0:
		w.Header().Set("Retry-After", fmt.Sprint(f.throttle.Seconds()))
		w.WriteHeader(http.StatusTooManyRequests)
		f.throttle = 0
	case json.Unmarshal(body, &got) != nil || (got.Type == "file") != (got.File != nil) || got.Raw != chattest.Visible(got.Text):
		w.WriteHeader(http.StatusBadRequest)
	default:
		where := chat.Conversation{ID: got.Conversation, Thread: got.Thread}
		f.posts = append(f.posts, chattest.Post{Conversation: where, Text: got.Text, Live: live.FindAllString(got.Text, -1), Buttons: got.Buttons, File: got.File})
	}
}
