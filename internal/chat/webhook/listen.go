package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/net/netutil"

	"modus/internal/chat"
	"modus/internal/chat/link"
)

const (
	replayWindow   = 5 * time.Minute
	maxBody        = 16 << 20
	maxConnections = 16 // with maxBody, bounds what strangers can make us hold
	maxName        = 200
	maxFiles       = 10
)

type event struct {
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	Thread       string `json:"thread"`
	Sender       string `json:"sender"`
	SenderName   string `json:"sender_name"`
	Direct       bool   `json:"direct"`
	Mentioned    bool   `json:"mentioned"`
	Bot          bool   `json:"bot"`
	Text         string `json:"text"`
	Pressed      string `json:"pressed"`
	Files        []file `json:"files"`
}

// Run listens apart from the browser UI, so that no route there goes without its token.
func (a *adapter) Run(ctx context.Context, receive chat.Receiver) error {
	var turn sync.Mutex
	routes := http.NewServeMux()
	routes.HandleFunc("POST /events", func(w http.ResponseWriter, r *http.Request) {
		e, status, err := a.read(w, r)
		if err != nil {
			http.Error(w, err.Error(), status)
			return
		}
		turn.Lock()
		defer turn.Unlock()
		if ctx.Err() != nil || !e.Bot && receive(ctx, e.common()) != nil {
			http.Error(w, "the event was not taken: send it again", http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusAccepted)
	})
	defer func() { // waits for the event in hand
		turn.Lock()
		defer turn.Unlock()
	}()
	return link.Keep(ctx, a.warn, func(ctx context.Context) error {
		listener, err := a.listen()
		if err != nil {
			return &chat.FatalError{Reason: fmt.Sprintf("%v; change channels.webhook.listen", err)}
		}
		server := &http.Server{
			Handler: routes, MaxHeaderBytes: 16 << 10, ErrorLog: log.New(io.Discard, "", 0),
			ReadHeaderTimeout: 5 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute,
		}
		server.SetKeepAlivesEnabled(false) // an idle connection would hold one of the few places
		hangUp := func() { _ = server.Close() }
		defer hangUp()
		defer context.AfterFunc(ctx, hangUp)()
		return server.Serve(netutil.LimitListener(listener, maxConnections))
	})
}

// read returns the event of a request that is fresh and signed. A repeat within the window has
// the same id, and so the gateway runs it once.
func (a *adapter) read(w http.ResponseWriter, r *http.Request) (e event, status int, err error) {
	timestamp := r.Header.Get(timestampHeader)
	seconds, err := strconv.ParseInt(timestamp, 10, 40)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > replayWindow {
		return e, http.StatusUnauthorized, fmt.Errorf("%s must be the Unix time in seconds, within %v of ours", timestampHeader, replayWindow)
	}
	tooLarge := fmt.Errorf("the body must be at most %d MiB", maxBody>>20)
	if r.ContentLength > maxBody {
		return e, http.StatusRequestEntityTooLarge, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if errors.As(err, new(*http.MaxBytesError)) {
		return e, http.StatusRequestEntityTooLarge, tooLarge
	} else if err != nil {
		return e, http.StatusRequestTimeout, errors.New("the body was cut short: send it again")
	}
	if !hmac.Equal([]byte(strings.ToLower(r.Header.Get(signatureHeader))), []byte(a.sign("event", timestamp, body))) {
		return e, http.StatusUnauthorized, fmt.Errorf("%s must be v1= and the hex HMAC-SHA256 of event.TIMESTAMP.BODY", signatureHeader)
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&e); err != nil {
		return e, http.StatusBadRequest, fmt.Errorf("the body is not an event: %w", err)
	}
	if decoder.More() {
		return e, http.StatusBadRequest, errors.New("send one event in each request")
	}
	return e, http.StatusBadRequest, e.check()
}

func (e event) check() error {
	for _, field := range [][2]string{{"id", e.ID}, {"conversation", e.Conversation}, {"sender", e.Sender}, {"thread", e.Thread}, {"sender_name", e.SenderName}, {"pressed", e.Pressed}} {
		if len(field[1]) > maxName || strings.ContainsFunc(field[1], unicode.IsControl) {
			return fmt.Errorf("%s must be one line of at most %d bytes", field[0], maxName)
		}
	}
	switch {
	case e.ID == "" || e.Conversation == "" || e.Sender == "":
		return errors.New("an event needs id, conversation and sender")
	case strings.Contains(e.Conversation, "/"):
		return errors.New("conversation must hold no slash")
	case e.Text == "" && e.Pressed == "" && len(e.Files) == 0:
		return errors.New("an event needs text, files or pressed")
	case len(e.Files) > maxFiles:
		return fmt.Errorf("an event takes at most %d files", maxFiles)
	}
	return nil
}

func (e event) common() chat.Event {
	out := chat.Event{
		ID: e.ID, Conversation: chat.Conversation{ID: e.Conversation, Thread: e.Thread}, Sender: e.Sender, SenderName: e.SenderName,
		Group: !e.Direct, Mentioned: e.Mentioned, Text: e.Text, Pressed: e.Pressed,
	}
	for _, f := range e.Files {
		out.Attachments = append(out.Attachments, chat.Attachment{Name: f.Name, Size: int64(len(f.Content)), Open: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(f.Content)), nil
		}})
	}
	return out
}
