package telegram

import (
	"encoding/json"
	"html"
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
	"unicode/utf16"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
)

const (
	secret = "fake-key_of_the_bot"
	token  = "42:" + secret
)

type object = map[string]any

var (
	ann  = object{"id": 7000000001, "is_bot": false, "first_name": "Ann"}
	self = object{"id": 42, "is_bot": true, "first_name": "Modus", "username": "modus_bot"}
)

// fake is Telegram, as the reference of its Bot API describes it.
type fake struct {
	*httptest.Server
	mu       sync.Mutex
	updates  []object // those that no offset has confirmed
	wake     chan struct{}
	posts    []chattest.Post
	sent     map[string]string // each message's text and keyboard
	file     *chat.File
	answered []string
	count    int
	drops    int
	throttle time.Duration
	revoked  bool
	noHTML   bool
	conflict string
}

func start(t *testing.T) chattest.Service {
	f := &fake{wake: make(chan struct{}), sent: map[string]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /bot"+token+"/{method}", f.api)
	routes.HandleFunc("GET /file/bot"+token+"/documents/file_1", func(w http.ResponseWriter, _ *http.Request) {
		defer f.lock()()
		_, _ = w.Write(f.file.Content)
	})
	f.Server = httptest.NewServer(routes)
	t.Cleanup(f.Close)
	return f
}

func (f *fake) lock() func() { f.mu.Lock(); return f.mu.Unlock }
func (f *fake) next() int    { f.count++; return f.count }
func (f *fake) signal()      { close(f.wake); f.wake = make(chan struct{}) }

func (f *fake) Settings() chat.Settings {
	return chat.Settings{BaseURL: f.URL, Keys: map[string]string{"bot_token": token}}
}

func (f *fake) Posts() []chattest.Post      { defer f.lock()(); return slices.Clone(f.posts) }
func (f *fake) Throttle(wait time.Duration) { defer f.lock()(); f.throttle = wait }
func (f *fake) Revoke()                     { defer f.lock()(); f.revoked = true }
func (f *fake) Drop()                       { defer f.lock()(); f.drops++; f.signal() }

func (f *fake) push(kind string, body object) {
	defer f.lock()()
	f.updates = append(f.updates, object{"update_id": f.next(), kind: body})
	f.signal()
}

func (f *fake) messageIn(where chat.Conversation) object {
	defer f.lock()()
	m := object{"message_id": f.next(), "from": ann, "chat": object{"id": json.Number(where.ID), "type": "private"}}
	if strings.HasPrefix(where.ID, "-") {
		m["chat"].(object)["type"] = "supergroup"
	}
	if where.Thread != "" {
		m["message_thread_id"], m["is_topic_message"] = json.Number(where.Thread), true
		m["reply_to_message"] = object{"from": self, "forum_topic_created": object{"name": "Topic"}}
	}
	return m
}

func (f *fake) Say(in chattest.Incoming) chattest.Delivery {
	where := chat.Conversation{ID: "7000000001"}
	if in.Group {
		where.ID = "-1001234567890"
	}
	if in.Thread {
		where.Thread = "9"
	}
	m := f.messageIn(where)
	m["from"] = []object{ann, self, {"id": 43, "is_bot": true}}[in.From]
	switch {
	case in.File != nil:
		f.mu.Lock()
		f.file, m["document"] = in.File, object{"file_id": "F1", "file_name": in.File.Name, "file_size": len(in.File.Content)}
		f.mu.Unlock()
	case in.Mention:
		m["text"], m["entities"] = "@modus_bot "+in.Text, []object{{"type": "mention", "offset": 0, "length": 10}}
	default:
		m["text"] = in.Text
	}
	f.push("message", m)
	return chattest.Delivery{Conversation: where, Sender: "7000000001", Again: func() { f.push("message", m) }}
}

func (f *fake) Press(post chattest.Post, button int) chattest.Delivery {
	m := f.messageIn(post.Conversation)
	id := strconv.Itoa(m["message_id"].(int))
	m["message_id"], m["from"] = json.Number(post.ID), self
	f.push("callback_query", object{"id": id, "from": ann, "message": m, "data": post.Buttons[button].Value})
	return chattest.Delivery{Conversation: post.Conversation, Sender: "7000000001"}
}

func (f *fake) api(w http.ResponseWriter, r *http.Request) {
	defer f.lock()()
	var result any = true
	reply, status, problem := object{}, http.StatusBadRequest, ""
	where := chat.Conversation{ID: r.FormValue("chat_id"), Thread: r.FormValue("message_thread_id")}
	switch method := r.PathValue("method"); {
	case f.revoked:
		status, problem = http.StatusUnauthorized, "Unauthorized"
	case method == "getMe":
		result = self
	case method == "getUpdates" && f.conflict != "":
		status, problem, f.conflict = http.StatusConflict, f.conflict, ""
	case method == "getUpdates":
		result = f.poll(r)
	case method == "getFile" && r.FormValue("file_id") == "F1":
		result = object{"file_path": "documents/file_1"}
	case method == "answerCallbackQuery":
		f.answered = append(f.answered, r.FormValue("callback_query_id"))
	case where.ID == "-5":
		reply["parameters"], problem = object{"migrate_to_chat_id": -1001234567890}, "Bad Request: group chat was upgraded to a supergroup chat"
	case method == "sendMessage" && f.throttle > 0:
		reply["parameters"] = object{"retry_after": f.throttle.Seconds()}
		status, problem, f.throttle = http.StatusTooManyRequests, "Too Many Requests", 0
	case method == "sendMessage" || method == "editMessageText":
		result, problem = f.message(r, where)
	case method == "sendDocument":
		part, header, _ := r.FormFile("document")
		content, _ := io.ReadAll(part)
		f.posts = append(f.posts, chattest.Post{Conversation: where, File: &chat.File{Name: header.Filename, Content: content}})
	default:
		status, problem = http.StatusNotFound, "Not Found"
	}
	if reply["ok"] = problem == ""; problem == "" {
		reply["result"] = result
	} else {
		reply["error_code"], reply["description"] = status, problem
		w.WriteHeader(status)
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (f *fake) poll(r *http.Request) []object {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	f.updates = slices.DeleteFunc(f.updates, func(u object) bool { return u["update_id"].(int) < offset })
	for len(f.updates) == 0 && f.drops == 0 && r.Context().Err() == nil {
		wake := f.wake
		f.mu.Unlock()
		select {
		case <-wake:
		case <-r.Context().Done():
		}
		f.mu.Lock()
	}
	if f.drops > 0 {
		f.drops--
		panic(http.ErrAbortHandler)
	}
	return f.updates
}

var (
	htmlToken = regexp.MustCompile(`<[^<>]*>|<|[^<]+`)
	mention   = regexp.MustCompile(`(^|\W)@\w{3,}`)
)

// parseHTML returns the text, and the part of it in which Telegram looks for mentions.
func parseHTML(source string) (text, prose string, live []string, valid bool) {
	var open []string
	entities := 0
	for _, piece := range htmlToken.FindAllString(source, -1) {
		switch tag := strings.Trim(piece, "</>"); {
		case piece[0] != '<':
			text += html.UnescapeString(piece)
			if entities > 100 || !slices.Contains(open, "code") && !slices.Contains(open, "pre") {
				prose += html.UnescapeString(piece)
			} else {
				prose += " "
			}
		case strings.HasPrefix(piece, "</") && len(open) > 0 && open[len(open)-1] == tag:
			open = open[:len(open)-1]
		case strings.HasPrefix(piece, "<a "), piece == "<tg-spoiler>":
			open, live = append(open, strings.Fields(tag)[0]), append(live, piece)
		case slices.Contains([]string{"<b>", "<i>", "<s>", "<code>", "<pre>"}, piece):
			open = append(open, tag)
			entities++
		default:
			return "", "", nil, false
		}
	}
	return text, prose, live, len(open) == 0
}

func (f *fake) message(r *http.Request, where chat.Conversation) (result object, problem string) {
	post := chattest.Post{ID: strconv.Itoa(f.next()), Conversation: where, Text: r.FormValue("text")}
	prose := post.Text
	if r.FormValue("parse_mode") == "HTML" {
		var valid bool
		if post.Text, prose, post.Live, valid = parseHTML(post.Text); !valid || f.noHTML {
			return nil, "Bad Request: can't parse entities"
		}
	}
	post.Live = append(post.Live, mention.FindAllString(prose, -1)...)
	var markup map[string][][]map[string]string
	_ = json.Unmarshal([]byte(r.FormValue("reply_markup")), &markup)
	for _, button := range slices.Concat(markup["inline_keyboard"]...) {
		if len(button["callback_data"]) > 64 {
			return nil, "Bad Request: BUTTON_DATA_INVALID"
		}
		post.Buttons = append(post.Buttons, chat.Button{Label: button["text"], Value: button["callback_data"]})
	}
	id, content := r.FormValue("message_id"), r.FormValue("text")+r.FormValue("reply_markup")
	switch at := slices.IndexFunc(f.posts, func(p chattest.Post) bool { return p.ID == id }); {
	case strings.TrimSpace(post.Text) == "":
		return nil, "Bad Request: message text is empty"
	case len(utf16.Encode([]rune(post.Text))) > 4096:
		return nil, "Bad Request: message is too long"
	case id == "":
		f.posts = append(f.posts, post)
	case at < 0 || f.posts[at].Conversation.ID != where.ID:
		return nil, "Bad Request: message to edit not found"
	case f.sent[id] == content:
		return nil, "Bad Request: message is not modified"
	default:
		post.ID, post.Conversation = id, f.posts[at].Conversation
		f.posts[at] = post
	}
	f.sent[post.ID] = content
	return object{"message_id": json.Number(post.ID)}, ""
}
