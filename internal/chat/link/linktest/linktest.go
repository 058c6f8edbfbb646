// Package linktest is what the fakes of services with a JSON API and a WebSocket share.
package linktest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
)

// Object is a JSON object.
type Object = map[string]any

// Fake is a server, its posts and its connection. Handlers run with it locked, and the methods
// that chattest.Service does not list expect that.
type Fake struct {
	sync.Mutex
	URL       string
	Revoked   bool
	Throttled time.Duration
	Stored    []chattest.Post
	Conn      *websocket.Conn // nil until a connection is ready for events

	mux    *http.ServeMux
	serial int
}

// Start starts a server with no routes.
func Start(t *testing.T) *Fake {
	f := &Fake{mux: http.NewServeMux()}
	server := httptest.NewServer(f.mux)
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

// Handle adds a route. An answer of bytes is sent as it is, and any other as JSON.
func (f *Fake) Handle(pattern string, handle func(header http.Header, r *http.Request) (status int, answer any)) {
	f.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		f.Lock()
		defer f.Unlock()
		status, answer := handle(w.Header(), r)
		w.WriteHeader(status)
		if raw, ok := answer.([]byte); ok {
			_, _ = w.Write(raw)
		} else if answer != nil {
			_, _ = w.Write(JSON(answer))
		}
	})
}

// Socket adds a WebSocket route, and returns its address. open returns what handles each frame, or nil to hang up.
func (f *Fake) Socket(path string, open func(*http.Request, *websocket.Conn) func(frame []byte)) string {
	f.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		var handle func([]byte)
		f.Do(func() { handle = open(r, conn) })
		for handle != nil {
			_, frame, err := conn.Read(context.Background())
			if err != nil {
				return
			}
			f.Do(func() { handle(frame) })
		}
	})
	return "ws" + strings.TrimPrefix(f.URL, "http") + path
}

// Do runs act with the fake locked.
func (f *Fake) Do(act func()) {
	f.Lock()
	defer f.Unlock()
	act()
}

// Await waits for a condition, which it tries with the fake locked.
func (f *Fake) Await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit, ok := time.Now().Add(chattest.Patience), false; ; time.Sleep(5 * time.Millisecond) {
		if f.Do(func() { ok = holds() }); ok {
			return
		}
		if time.Now().After(limit) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// NewID returns an id that was not used before.
func (f *Fake) NewID(prefix string) string {
	f.serial++
	return fmt.Sprint(prefix, f.serial)
}

// Store adds a post, and returns its id.
func (f *Fake) Store(post chattest.Post) string {
	post.ID = f.NewID("9000")
	f.Stored = append(f.Stored, post)
	return post.ID
}

// Find returns a stored post, or nil.
func (f *Fake) Find(id string) *chattest.Post {
	if i := slices.IndexFunc(f.Stored, func(p chattest.Post) bool { return p.ID == id }); i >= 0 {
		return &f.Stored[i]
	}
	return nil
}

// Posts is that of chattest.Service.
func (f *Fake) Posts() (posts []chattest.Post) {
	f.Do(func() { posts = slices.Clone(f.Stored) })
	return posts
}

// Throttle is that of chattest.Service.
func (f *Fake) Throttle(wait time.Duration) { f.Do(func() { f.Throttled = wait }) }

// Revoke is that of chattest.Service.
func (f *Fake) Revoke() { f.Do(func() { f.Revoked = true }) }

// Drop is that of chattest.Service.
func (f *Fake) Drop() {
	var conn *websocket.Conn
	f.Do(func() { conn, f.Conn = f.Conn, nil })
	if conn != nil {
		_ = conn.CloseNow()
	}
}

// Write sends bytes as a binary frame and anything else as JSON, if there is a connection.
func Write(conn *websocket.Conn, frame any) {
	if conn == nil {
		return
	}
	if raw, ok := frame.([]byte); ok {
		_ = conn.Write(context.Background(), websocket.MessageBinary, raw)
	} else {
		_ = conn.Write(context.Background(), websocket.MessageText, JSON(frame))
	}
}

// JSON encodes what a test made.
func JSON(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Read decodes a request's JSON as far as it goes, and returns its size.
func Read(r *http.Request, into any) int {
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, into)
	return len(body)
}

// FormFile returns the file in a field of a form, or nil.
func FormFile(r *http.Request, field string) *chat.File {
	file, header, err := r.FormFile(field)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(file)
	return &chat.File{Name: header.Filename, Content: content}
}
