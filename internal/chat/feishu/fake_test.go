package feishu

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
	"modus/internal/chat/link/linktest"
)

const (
	appID, secret         = "cli_a1", "secret-of-the-app"
	tokenPrefix           = "t-tenant-"
	botID, personID       = "ou_bot", "ou_ada"
	dmID, groupID, rootID = "oc_direct", "oc_group", "om_root"
)

var (
	pings  = regexp.MustCompile(`(?i)<(at|person)\b`)
	markup = regexp.MustCompile(`<\w+|!\[`)
	code   = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
)

// fake follows the open platform's documentation of messages and cards.
type fake struct {
	*linktest.Fake
	stream
	token  string
	tokens int
	hidden string                     // a chat that cannot be looked up
	fault  struct{ status, code int } // the answer to the next post
	files  map[string]*chat.File
	values map[string][]any // of each card's buttons
}

func ok(data object) (int, any) { return 200, object{"code": 0, "msg": "success", "data": data} }

func start(t *testing.T) chattest.Service {
	f := &fake{Fake: linktest.Start(t), files: map[string]*chat.File{}, values: map[string][]any{}}
	f.pingSeconds = 120
	address := f.Socket("/ws/v2", f.open) + "?device_id=1&service_id=33554678&ticket=" + tokenPrefix
	f.Handle("POST /callback/ws/endpoint", func(_ http.Header, r *http.Request) (int, any) {
		var body map[string]string
		if linktest.Read(r, &body); body["AppID"] != appID || body["AppSecret"] != secret {
			return 200, object{"code": 1000040343, "msg": "internal error"}
		}
		return ok(object{"URL": address, "ClientConfig": object{"PingInterval": f.pingSeconds, "ReconnectCount": -1}})
	})
	f.Handle("POST /open-apis/auth/v3/tenant_access_token/internal", func(_ http.Header, r *http.Request) (int, any) {
		var body map[string]string
		if linktest.Read(r, &body); f.Revoked || body["app_id"] != appID || body["app_secret"] != secret {
			return 200, object{"code": 10014, "msg": "app secret invalid"}
		}
		f.token, f.tokens = f.NewID(tokenPrefix), f.tokens+1
		return 200, object{"code": 0, "msg": "ok", "tenant_access_token": f.token, "expire": 7200}
	})
	f.api("GET /open-apis/bot/v3/info", func(*http.Request) (int, any) { return 200, object{"code": 0, "bot": object{"open_id": botID}} })
	f.api("GET /open-apis/im/v1/chats/{id}", func(r *http.Request) (int, any) {
		if f.hidden == r.PathValue("id") {
			return 400, object{"code": 232011, "msg": "Operator can NOT be out of the chat."}
		}
		return ok(object{"chat_mode": map[string]string{dmID: "p2p", groupID: "group"}[r.PathValue("id")]})
	})
	f.api("POST /open-apis/im/v1/messages", f.post)
	f.api("POST /open-apis/im/v1/messages/{root}/reply", f.post)
	f.api("PATCH /open-apis/im/v1/messages/{id}", f.post)
	f.api("POST /open-apis/im/v1/files", func(r *http.Request) (int, any) {
		key, file := f.NewID("file_"), linktest.FormFile(r, "file")
		if file == nil || r.FormValue("file_type") != "stream" {
			return 400, object{"code": 234001, "msg": "Invalid request param."}
		}
		f.files[key] = &chat.File{Name: r.FormValue("file_name"), Content: file.Content}
		return ok(object{"file_key": key})
	})
	f.api("GET /open-apis/im/v1/messages/{id}/resources/{key}", func(r *http.Request) (int, any) {
		if key := r.PathValue("key"); f.files[key] != nil && strings.HasPrefix(key, r.FormValue("type")+"_") {
			return 200, f.files[key].Content
		}
		return 400, object{"code": 234003, "msg": "File not in message."}
	})
	return f
}

func (f *fake) Settings() chat.Settings {
	return chat.Settings{BaseURL: f.URL, Keys: map[string]string{"app_id": appID, "app_secret": secret}}
}

func (f *fake) api(pattern string, handle func(*http.Request) (int, any)) {
	f.Handle(pattern, func(header http.Header, r *http.Request) (int, any) {
		if r.Header.Get("Authorization") != "Bearer "+f.token {
			return 400, object{"code": 99991663, "msg": "Invalid access token for authorization."}
		}
		if wait := f.Throttled; wait > 0 {
			f.Throttled = 0
			header.Set("x-ogw-ratelimit-reset", fmt.Sprint(wait.Seconds()))
			return 429, object{"code": 99991400, "msg": "request trigger frequency limit"}
		}
		return handle(r)
	})
}

func (f *fake) post(r *http.Request) (int, any) {
	if fault := f.fault; fault.code != 0 {
		f.fault.code = 0
		return fault.status, object{"code": fault.code}
	}
	var body struct {
		To       string `json:"receive_id"`
		Kind     string `json:"msg_type"`
		InThread bool   `json:"reply_in_thread"`
		Content  string
	}
	if linktest.Read(r, &body) > 30000 {
		return 400, object{"code": 230025, "msg": "The length of the message content reaches its limit."}
	}
	post, old := chattest.Post{Conversation: chat.Conversation{ID: body.To}}, f.Find(r.PathValue("id"))
	switch {
	case old != nil:
		post.ID, post.Conversation = old.ID, old.Conversation
	case r.PathValue("root") == rootID && body.InThread:
		post.Conversation = chat.Conversation{ID: groupID, Thread: rootID}
	case body.To == "" || r.FormValue("receive_id_type") != "chat_id":
		return 400, object{"code": 230001, "msg": "Your request contains an invalid request parameter."}
	}
	var values []any
	if body.Kind == "file" {
		var content map[string]string
		_ = json.Unmarshal([]byte(body.Content), &content)
		post.File = f.files[content["file_key"]]
	} else if values = show(body.Content, &post); post.Text == "" {
		return 400, object{"code": 230099, "msg": "Failed to create card content"}
	}
	if old == nil {
		post.ID = f.Store(post)
	} else {
		*old = post
	}
	f.values[post.ID] = values
	return ok(object{"message_id": post.ID})
}

// show leaves the text empty if the card is not acceptable.
func show(content string, post *chattest.Post) (values []any) {
	var card struct {
		Schema string
		Config map[string]bool
		Body   struct {
			Elements []struct {
				Tag, Content string
				Text         struct{ Content string }
				Behaviors    []struct{ Value any }
			}
		}
	}
	if json.Unmarshal([]byte(content), &card) != nil || card.Schema != "2.0" || !card.Config["update_multi"] {
		return nil
	}
	for _, e := range card.Body.Elements {
		switch {
		case e.Tag == "markdown" && strings.Count(e.Content, "| --- |") <= 4:
			post.Text = html.UnescapeString(e.Content)
			post.Live = append(pings.FindAllString(e.Content, -1), markup.FindAllString(code.ReplaceAllString(e.Content, ""), -1)...)
		case e.Tag == "div":
			post.Text = e.Text.Content
		case e.Tag == "button":
			values = append(values, e.Behaviors[0].Value)
			post.Buttons = append(post.Buttons, chat.Button{Label: e.Text.Content, Value: e.Behaviors[0].Value.(object)["pressed"].(string)})
		}
	}
	return values
}

func (f *fake) Say(in chattest.Incoming) chattest.Delivery {
	content := object{"text": in.Text}
	if in.Mention {
		content["text"] = "@_user_1 " + in.Text
	}
	if in.File != nil {
		f.Do(func() { f.files["file_in"] = in.File })
		content = object{"file_key": "file_in", "file_name": in.File.Name}
	}
	return f.say(in, content)
}

func (f *fake) say(in chattest.Incoming, content object) chattest.Delivery {
	f.Lock()
	defer f.Unlock()
	where := chat.Conversation{ID: dmID}
	m := object{"message_id": f.NewID("om_"), "chat_type": "p2p", "content": string(linktest.JSON(content))}
	if in.Group {
		where.ID, m["chat_type"] = groupID, "group"
	}
	if m["chat_id"] = where.ID; in.Thread {
		where.Thread, m["root_id"], m["thread_id"] = rootID, rootID, "omt_1"
	}
	if in.Mention {
		m["mentions"] = []object{{"key": "@_user_1", "name": "Modus", "id": object{"open_id": botID}}, {"key": "@_user_10", "name": "Bo", "id": object{"open_id": "ou_bo"}}}
	}
	sender := object{"sender_id": object{"open_id": personID}, "sender_type": "user"}
	if in.From != chattest.Person {
		sender["sender_type"] = "bot"
	}
	push := func() { f.push("im.message.receive_v1", object{"sender": sender, "message": m}) }
	push()
	return chattest.Delivery{Conversation: where, Sender: personID, Again: func() { f.Do(push) }}
}

func (f *fake) Press(post chattest.Post, button int) chattest.Delivery {
	f.Do(func() {
		f.push("card.action.trigger", object{
			"operator": object{"open_id": personID}, "action": object{"tag": "button", "value": f.values[post.ID][button]},
			"context": object{"open_message_id": post.ID, "open_chat_id": post.Conversation.ID},
		})
	})
	return chattest.Delivery{Conversation: post.Conversation, Sender: personID}
}
