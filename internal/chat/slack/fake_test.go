package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
)

const (
	botToken = "xoxb-fake-bot"
	appToken = "xapp-fake-app"
	parentTS = "1700000000.000100"
)

// fake is Slack, as its reference describes the Web API, Block Kit and Socket Mode.
type fake struct {
	*httptest.Server
	mu       sync.Mutex
	queue    []object // envelopes that are not acknowledged
	wake     chan struct{}
	conn     *websocket.Conn
	tickets  map[string]bool
	posts    []chattest.Post
	files    map[string]*chat.File
	count    int
	throttle time.Duration
	revoked  bool
}

func start(t *testing.T) chattest.Service {
	f := &fake{wake: make(chan struct{}), tickets: map[string]bool{}, files: map[string]*chat.File{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/{method}", f.api)
	routes.HandleFunc("GET /link", func(w http.ResponseWriter, r *http.Request) { f.socket(t.Context(), w, r) })
	routes.HandleFunc("/files/{id}", func(w http.ResponseWriter, r *http.Request) {
		defer f.lock()()
		switch file := f.files[r.PathValue("id")]; {
		case r.Method == http.MethodPost:
			file.Content, _ = io.ReadAll(r.Body)
		case r.Header.Get("Authorization") != "Bearer "+botToken:
			http.Redirect(w, r, "/signin", http.StatusFound)
		default:
			_, _ = w.Write(file.Content)
		}
	})
	f.Server = httptest.NewServer(routes)
	t.Cleanup(f.Close)
	return f
}

func (f *fake) lock() func() { f.mu.Lock(); return f.mu.Unlock }

func (f *fake) next() string { f.count++; return fmt.Sprintf("1800000000.%06d", f.count) }

func (f *fake) Settings() chat.Settings {
	return chat.Settings{BaseURL: f.URL + "/api", Keys: map[string]string{"bot_token": botToken, "app_token": appToken}}
}

func (f *fake) Posts() []chattest.Post      { defer f.lock()(); return slices.Clone(f.posts) }
func (f *fake) Throttle(wait time.Duration) { defer f.lock()(); f.throttle = wait }
func (f *fake) Revoke()                     { defer f.lock()(); f.revoked = true }
func (f *fake) Drop()                       { defer f.lock()(); _ = f.conn.CloseNow() }

func (f *fake) push(envelope object) {
	defer f.lock()()
	if envelope["type"] != "disconnect" {
		envelope["envelope_id"] = f.next()
	}
	f.queue = append(f.queue, envelope)
	close(f.wake)
	f.wake = make(chan struct{})
}

func (f *fake) event(event object) {
	f.push(object{"type": "events_api", "payload": object{"type": "event_callback", "event": event}})
}

func (f *fake) socket(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	valid := f.tickets[r.FormValue("ticket")]
	delete(f.tickets, r.FormValue("ticket"))
	f.mu.Unlock()
	if !valid {
		http.Error(w, "a ticket works once", http.StatusUnauthorized)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	f.mu.Lock()
	f.conn = conn
	f.mu.Unlock()
	for err = wsjson.Write(ctx, conn, object{"type": "hello"}); err == nil; {
		f.mu.Lock()
		queue, wake := f.queue, f.wake
		f.mu.Unlock()
		if len(queue) == 0 {
			select {
			case <-wake:
			case <-ctx.Done():
				return
			}
			continue
		}
		err = f.deliver(ctx, conn, queue[0])
	}
}

// deliver leaves an envelope in the queue until it is acknowledged. In place of Slack's timer, the
// acknowledgement of a later envelope shows that none is coming.
func (f *fake) deliver(ctx context.Context, conn *websocket.Conn, envelope object) error {
	done := func() {
		defer f.lock()()
		if len(f.queue) > 0 && f.queue[0]["envelope_id"] == envelope["envelope_id"] {
			f.queue = f.queue[1:]
		}
	}
	err := wsjson.Write(ctx, conn, envelope)
	if err == nil && envelope["type"] == "disconnect" {
		done()
		_, _, err = conn.Read(ctx) // the client hangs up
	}
	if err == nil {
		err = wsjson.Write(ctx, conn, object{"type": "events_api", "envelope_id": "later", "payload": object{"event": object{"type": "user_change", "user": object{}}}})
	}
	for ack := (object{}); err == nil && ack["envelope_id"] != "later"; {
		if err = wsjson.Read(ctx, conn, &ack); err == nil && ack["envelope_id"] == envelope["envelope_id"] {
			done()
		}
	}
	return err
}

func (f *fake) Say(in chattest.Incoming) chattest.Delivery {
	f.mu.Lock()
	ts := f.next()
	text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(in.Text)
	event := object{"type": "message", "ts": ts, "user": "UANN", "channel": "D1", "channel_type": "im", "text": text}
	where := chat.Conversation{ID: "D1"}
	if in.Group {
		event["channel"], event["channel_type"], where = "C1", "channel", chat.Conversation{ID: "C1", Thread: ts}
	}
	if in.Thread {
		event["thread_ts"], event["parent_user_id"], where.Thread = parentTS, "UBOB", parentTS
	}
	if in.Mention {
		event["text"] = "<@USELF> " + text
	}
	if in.From != chattest.Person {
		event["bot_id"], event["user"] = "B1", map[bool]string{true: "USELF", false: "UOTHER"}[in.From == chattest.Self]
	}
	if in.File != nil {
		f.files[ts] = in.File
		event["subtype"], event["files"] = "file_share", []object{{"name": in.File.Name, "size": len(in.File.Content), "url_private_download": f.URL + "/files/" + ts}}
	}
	f.mu.Unlock()
	f.event(event)
	return chattest.Delivery{Conversation: where, Sender: "UANN", Again: func() { f.event(event) }}
}

func (f *fake) Press(post chattest.Post, button int) chattest.Delivery {
	f.mu.Lock()
	payload := object{
		"type": "block_actions", "user": object{"id": "UANN"}, "channel": object{"id": post.Conversation.ID},
		"message": object{"ts": post.ID, "thread_ts": post.Conversation.Thread, "bot_id": "B1"},
		"actions": []object{{"type": "button", "value": post.Buttons[button].Value, "action_ts": f.next()}},
	}
	f.mu.Unlock()
	f.push(object{"type": "interactive", "payload": payload})
	return chattest.Delivery{Conversation: post.Conversation, Sender: "UANN"}
}

func (f *fake) api(w http.ResponseWriter, r *http.Request) {
	defer f.lock()()
	method, token := r.PathValue("method"), botToken
	if method == "apps.connections.open" {
		token = appToken
	}
	reply, problem := object{}, ""
	switch {
	case f.revoked || r.Header.Get("Authorization") != "Bearer "+token:
		problem = "invalid_auth"
	case method == "auth.test":
		reply["user_id"] = "USELF"
	case method == "apps.connections.open":
		ticket := f.next()
		f.tickets[ticket], reply["url"] = true, "ws"+strings.TrimPrefix(f.URL, "http")+"/link?ticket="+ticket
	case method == "chat.postMessage" && f.throttle > 0:
		w.Header().Set("Retry-After", fmt.Sprint(f.throttle.Seconds()))
		w.WriteHeader(http.StatusTooManyRequests)
		f.throttle, problem = 0, "ratelimited"
	case method == "chat.postMessage" || method == "chat.update":
		reply["ts"], problem = f.message(r, method == "chat.update")
	case method == "files.getUploadURLExternal" && r.FormValue("length") != "":
		id := f.next()
		f.files[id], reply["file_id"], reply["upload_url"] = &chat.File{Name: r.FormValue("filename")}, id, f.URL+"/files/"+id
	case method == "files.completeUploadExternal":
		var files []struct{ ID string }
		_ = json.Unmarshal([]byte(r.FormValue("files")), &files)
		f.posts = append(f.posts, chattest.Post{Conversation: chat.Conversation{ID: r.FormValue("channel_id"), Thread: r.FormValue("thread_ts")}, File: f.files[files[0].ID]})
	default:
		problem = "unknown_method"
	}
	if reply["ok"] = problem == ""; problem != "" {
		reply["error"] = problem
	}
	_ = json.NewEncoder(w).Encode(reply)
}

type element struct {
	Type, URL, Value string
	Action           string `json:"action_id"`
	Text             any
	Elements         []element
}

var liveMrkdwn = regexp.MustCompile(`<[^<>]+>|@(everyone|here|channel)`)

func (f *fake) message(r *http.Request, edit bool) (ts, problem string) {
	post := chattest.Post{ID: f.next(), Conversation: chat.Conversation{ID: r.FormValue("channel"), Thread: r.FormValue("thread_ts")}}
	post.Live = liveMrkdwn.FindAllString(r.FormValue("text"), -1)
	var (
		blocks []element
		size   int
	)
	if json.Unmarshal([]byte(r.FormValue("blocks")), &blocks) != nil || len(blocks) > 50 || !draw(&post, blocks, &size) {
		return "", "invalid_blocks"
	}
	switch at := slices.IndexFunc(f.posts, func(p chattest.Post) bool { return p.ID == r.FormValue("ts") }); {
	case utf8.RuneCountInString(r.FormValue("text")) > 4000:
		return "", "msg_too_long"
	case size > 13000: // not in the reference: about where people have met it
		return "", "msg_blocks_too_long"
	case !edit:
		f.posts = append(f.posts, post)
	case at < 0 || f.posts[at].Conversation.ID != post.Conversation.ID:
		return "", "message_not_found"
	default:
		post.ID, post.Conversation = f.posts[at].ID, f.posts[at].Conversation
		f.posts[at] = post
	}
	return post.ID, ""
}

func draw(post *chattest.Post, elements []element, size *int) (valid bool) {
	actions := map[string]bool{}
	for _, e := range elements {
		text, _ := e.Text.(string)
		*size += 25 + utf8.RuneCountInString(text)
		switch e.Type {
		case "rich_text", "rich_text_section", "rich_text_preformatted", "actions":
			valid = draw(post, e.Elements, size)
		case "text":
			post.Text, valid = post.Text+text, text != ""
		case "link":
			if post.Text, valid = post.Text+e.URL, true; text != "" {
				post.Live = append(post.Live, "a link that hides "+e.URL)
			}
		case "button":
			label := e.Text.(object)["text"].(string)
			valid = !actions[e.Action] && len(elements) <= 25 && utf8.RuneCountInString(label) <= 75 && len(e.Value) <= 2000
			actions[e.Action], post.Buttons = true, append(post.Buttons, chat.Button{Label: label, Value: e.Value})
		default:
			post.Live, valid = append(post.Live, strconv.Quote(e.Type)), true
		}
		if !valid {
			break
		}
	}
	return valid
}
