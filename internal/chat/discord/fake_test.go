package discord

import (
	"encoding/json"
	"net/http"
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/coder/websocket"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
	"modus/internal/chat/link/linktest"
)

const (
	token                   = "MTk4.secret-bot-token"
	botID, personID         = "100", "200"
	dmID, groupID, threadID = "301", "302", "303"
)

var pings = regexp.MustCompile(`@everyone|@here|<@[!&]?\d+>`)

// fake follows Discord's developer documentation: Gateway, Opcodes, Message and Interactions.
type fake struct {
	*linktest.Fake
	gateway, resumeURL string
	beatMillis         int
	deaf               bool // to heartbeats
	closeWith          websocket.StatusCode
	logins             int // that are left
	session            string
	log, waiting       []object // a session's dispatches, and those that wait for one
	greetings          []int
	beats              []int64
	acknowledged       int
	files              map[string][]byte
}

func start(t *testing.T) chattest.Service {
	f := &fake{Fake: linktest.Start(t), beatMillis: 41250, logins: 1000, files: map[string][]byte{}}
	f.gateway, f.resumeURL = f.Socket("/gateway/", f.open), f.Socket("/resume/", f.open)
	f.api("GET /api/v10/gateway/bot", func(*http.Request) (int, any) {
		return 200, object{"url": f.gateway, "shards": 1, "session_start_limit": object{"total": 1000, "remaining": f.logins, "reset_after": 14400000}}
	})
	f.api("POST /api/v10/channels/{channel}/messages", f.post)
	f.api("PATCH /api/v10/channels/{channel}/messages/{id}", f.post)
	f.api("POST /api/v10/interactions/{id}/{token}/callback", func(r *http.Request) (int, any) {
		var answer struct{ Type int }
		if linktest.Read(r, &answer); answer.Type != 6 || r.PathValue("token") != "token-"+r.PathValue("id") {
			return 404, object{"code": 10062, "message": "Unknown interaction"}
		}
		f.acknowledged++
		return 204, nil
	})
	f.Handle("GET /cdn/{id}", func(_ http.Header, r *http.Request) (int, any) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to the host of an attachment")
		}
		return 200, f.files[r.PathValue("id")]
	})
	return f
}

func (f *fake) Settings() chat.Settings {
	return chat.Settings{BaseURL: f.URL, Keys: map[string]string{"bot_token": token}}
}

func (f *fake) api(pattern string, handle func(*http.Request) (int, any)) {
	f.Handle(pattern, func(_ http.Header, r *http.Request) (int, any) {
		if f.Revoked || r.Header.Get("Authorization") != "Bot "+token {
			return 401, object{"code": 0, "message": "401: Unauthorized"}
		}
		return handle(r)
	})
}

func (f *fake) post(r *http.Request) (int, any) {
	if wait := f.Throttled; wait > 0 {
		f.Throttled = 0
		return 429, object{"message": "You are being rate limited.", "retry_after": wait.Seconds(), "global": false}
	}
	var body struct {
		Content    string
		Allowed    struct{ Parse []string } `json:"allowed_mentions"`
		Components []struct {
			Components []struct {
				Label string
				ID    string `json:"custom_id"`
			}
		}
	}
	post := chattest.Post{ID: r.PathValue("id"), Conversation: chat.Conversation{ID: r.PathValue("channel")}, File: linktest.FormFile(r, "files[0]")}
	linktest.Read(r, &body)
	invalid := utf8.RuneCountInString(body.Content) > 2000 || body.Content == "" && post.File == nil || len(body.Components) > 5
	post.Text = body.Content
	if body.Allowed.Parse == nil || len(body.Allowed.Parse) > 0 {
		post.Live = pings.FindAllString(body.Content, -1)
	}
	for _, row := range body.Components {
		invalid = invalid || len(row.Components) > 5
		for _, b := range row.Components {
			post.Buttons = append(post.Buttons, chat.Button{Label: b.Label, Value: b.ID})
		}
	}
	switch old := f.Find(post.ID); {
	case invalid:
		return 400, object{"code": 50035, "message": "Invalid Form Body"}
	case post.ID == "":
		post.ID = f.Store(post)
	case old == nil:
		return 404, object{"code": 10008, "message": "Unknown Message"}
	default:
		if body.Components == nil {
			post.Buttons = old.Buttons
		}
		*old = post
	}
	return 200, object{"id": post.ID}
}

func (f *fake) open(r *http.Request, conn *websocket.Conn) func([]byte) {
	if r.URL.RawQuery != "v=10&encoding=json" {
		return nil
	}
	linktest.Write(conn, object{"op": 10, "d": object{"heartbeat_interval": f.beatMillis}, "s": nil, "t": nil})
	return func(frame []byte) {
		var p payload
		_ = json.Unmarshal(frame, &p)
		if p.Op != 1 {
			f.greet(conn, p, r.URL.Path == "/resume/")
			return
		}
		var seq int64
		_ = json.Unmarshal(p.Data, &seq)
		if f.beats = append(f.beats, seq); !f.deaf {
			linktest.Write(conn, object{"op": 11})
		}
	}
}

func (f *fake) greet(conn *websocket.Conn, p payload, atResumeURL bool) {
	var d struct {
		Token        string
		Intents, Seq int
		Session      string `json:"session_id"`
	}
	_ = json.Unmarshal(p.Data, &d)
	f.greetings = append(f.greetings, p.Op)
	switch {
	case d.Token != token:
		go func() { _ = conn.Close(4004, "Authentication failed.") }()
	case f.closeWith != 0:
		go func(code websocket.StatusCode) { _ = conn.Close(code, "") }(f.closeWith)
	case p.Op == 2 && d.Intents == 37376:
		f.Conn, f.session, f.log = conn, f.NewID("session"), nil
		f.dispatch("READY", object{"user": object{"id": botID, "bot": true}, "session_id": f.session, "resume_gateway_url": f.resumeURL})
		for _, event := range f.waiting {
			f.dispatch("MESSAGE_CREATE", event)
		}
		f.waiting = nil
	case p.Op == 6 && atResumeURL && d.Session == f.session && d.Seq <= len(f.log):
		f.Conn = conn
		for _, missed := range f.log[d.Seq:] {
			linktest.Write(conn, missed)
		}
		f.dispatch("RESUMED", object{})
	default:
		linktest.Write(conn, object{"op": 9, "d": false})
	}
}

func (f *fake) dispatch(kind string, data object) {
	if f.session == "" {
		f.waiting = append(f.waiting, data)
		return
	}
	f.log = append(f.log, object{"op": 0, "t": kind, "s": len(f.log) + 1, "d": data})
	linktest.Write(f.Conn, f.log[len(f.log)-1])
}

func (f *fake) Say(in chattest.Incoming) chattest.Delivery {
	f.Lock()
	defer f.Unlock()
	id, channel := f.NewID("5000"), dmID
	author := object{"id": map[chattest.Author]string{chattest.Person: personID, chattest.Self: botID, chattest.OtherBot: "101"}[in.From], "username": "ada", "global_name": nil, "bot": in.From != chattest.Person}
	m := object{"id": id, "type": 0, "author": author, "content": in.Text, "referenced_message": nil}
	if in.Group {
		channel, m["guild_id"] = map[bool]string{false: groupID, true: threadID}[in.Thread], "400"
	}
	m["channel_id"] = channel
	if in.Mention {
		m["content"], m["mentions"] = "<@"+botID+"> "+in.Text, []object{{"id": botID, "username": "modus", "bot": true}}
	}
	if in.File != nil {
		f.files[id] = in.File.Content
		m["attachments"] = []object{{"filename": in.File.Name, "size": len(in.File.Content), "url": f.URL + "/cdn/" + id + "?hm=signed"}}
	}
	f.dispatch("MESSAGE_CREATE", m)
	again := func() { f.Do(func() { f.dispatch("MESSAGE_CREATE", m) }) }
	return chattest.Delivery{Conversation: chat.Conversation{ID: channel}, Sender: personID, Again: again}
}

func (f *fake) Press(post chattest.Post, button int) chattest.Delivery {
	f.Lock()
	defer f.Unlock()
	id, who := f.NewID("6000"), object{"id": personID, "username": "ada"}
	press := object{"id": id, "type": 3, "token": "token-" + id, "channel_id": post.Conversation.ID, "data": object{"custom_id": post.Buttons[button].Value, "component_type": 2}}
	if post.Conversation.ID == dmID {
		press["user"] = who
	} else {
		press["guild_id"], press["member"] = "400", object{"user": who}
	}
	f.dispatch("INTERACTION_CREATE", press)
	return chattest.Delivery{Conversation: post.Conversation, Sender: personID}
}
