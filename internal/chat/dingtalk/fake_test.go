package dingtalk

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/coder/websocket"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
	"modus/internal/chat/link/linktest"
)

const (
	clientID, secret = "dingabc", "secret-of-the-app"
	tokenPrefix      = "access-token-"
	staffID, groupID = "manager42", "cidA/b+c=="
)

var (
	direct = chat.Conversation{ID: "user:manager42"}
	group  = chat.Conversation{ID: "cidA%2Fb+c=="}
)

type ack struct {
	Code    int
	Headers struct{ MessageID string }
	Data    string
}

// fake follows DingTalk's documentation of robots and of Stream mode.
type fake struct {
	*linktest.Fake
	token, ticket string
	tokens        int
	flowControl   bool
	zipsOnly      bool   // stands for a service that keeps to its list of types
	refusal       string // the code of every post
	waiting       []object
	acks          []ack
	files         map[string]*chat.File
}

func start(t *testing.T) chattest.Service {
	f := &fake{Fake: linktest.Start(t), files: map[string]*chat.File{}}
	endpoint := f.Socket("/connect", f.open)
	f.Handle("POST /v1.0/gateway/connections/open", func(_ http.Header, r *http.Request) (int, any) {
		type subscription struct{ Type, Topic string }
		var body struct {
			ClientID, ClientSecret string
			Subscriptions          []subscription
		}
		if linktest.Read(r, &body); f.Revoked || body.ClientID != clientID || body.ClientSecret != secret {
			return 401, object{"code": "authFailed", "message": "鉴权失败"}
		}
		if !slices.Contains(body.Subscriptions, subscription{"CALLBACK", "/v1.0/im/bot/messages/get"}) {
			t.Errorf("subscribed to %v", body.Subscriptions)
		}
		f.ticket = f.NewID("ticket+")
		return 200, object{"endpoint": endpoint, "ticket": f.ticket}
	})
	f.Handle("POST /v1.0/oauth2/accessToken", func(_ http.Header, r *http.Request) (int, any) {
		var body struct{ AppKey, AppSecret string }
		if linktest.Read(r, &body); f.Revoked || body.AppKey != clientID || body.AppSecret != secret {
			return 400, object{"code": "invalidClientIdOrSecret", "message": "无效的clientId或者clientSecret"}
		}
		f.token, f.tokens = f.NewID(tokenPrefix), f.tokens+1
		return 200, object{"accessToken": f.token, "expireIn": 7200}
	})
	f.api("/v1.0/robot/oToMessages/batchSend", func(body request) (int, any) {
		switch {
		case !slices.Equal(body.UserIDs, []string{staffID}):
			return 200, object{"invalidStaffIdList": body.UserIDs}
		case f.flowControl:
			return 200, object{"flowControlledStaffIdList": body.UserIDs}
		}
		return f.post(direct, body)
	})
	f.api("/v1.0/robot/groupMessages/send", func(body request) (int, any) {
		if body.OpenConversationID != groupID {
			return 400, object{"code": "invalid.openConversationId"}
		}
		return f.post(group, body)
	})
	f.api("/v1.0/robot/messageFiles/download", func(body request) (int, any) {
		return 200, object{"downloadUrl": f.URL + "/oss?code=" + url.QueryEscape(body.DownloadCode)}
	})
	f.Handle("GET /oss", func(_ http.Header, r *http.Request) (int, any) { return 200, f.files[r.FormValue("code")].Content })
	f.Handle("POST /media/upload", func(_ http.Header, r *http.Request) (int, any) {
		if r.FormValue("access_token") != f.token {
			return 200, object{"errcode": 40014, "errmsg": "不合法的access_token"}
		}
		id := f.NewID("@media")
		f.files[id] = linktest.FormFile(r, "media")
		return 200, object{"errcode": 0, "errmsg": "ok", "media_id": id}
	})
	return f
}

func (f *fake) Settings() chat.Settings {
	return chat.Settings{BaseURL: f.URL, Keys: map[string]string{"client_id": clientID, "client_secret": secret}}
}

type request struct {
	RobotCode, MsgKey, MsgParam, OpenConversationID, DownloadCode string
	UserIDs                                                       []string
}

func (f *fake) api(route string, handle func(request) (int, any)) {
	f.Handle("POST "+route, func(_ http.Header, r *http.Request) (int, any) {
		var body request
		switch linktest.Read(r, &body); {
		case r.Header.Get("x-acs-dingtalk-access-token") != f.token:
			return 400, object{"code": "InvalidAuthentication", "message": "不合法的access_token"}
		case body.RobotCode != clientID:
			return 400, object{"code": "invalidParameter.robotCode.notExsit"}
		}
		return handle(body)
	})
}

func (f *fake) post(to chat.Conversation, body request) (int, any) {
	var parameters struct{ Content, MediaID, FileName, FileType string }
	post := chattest.Post{Conversation: to}
	switch {
	case f.refusal != "":
		return 400, object{"code": f.refusal}
	case f.Throttled > 0:
		f.Throttled = 0
		return 403, object{"code": "Forbidden.AccessDenied.QpsLimitForAppkeyAndApi"}
	case len(body.MsgParam) > 15000:
		return 400, object{"code": "invalidParameter.msgParam.tooLong"}
	case json.Unmarshal([]byte(body.MsgParam), &parameters) != nil, f.zipsOnly && body.MsgKey == "sampleFile" && parameters.FileType != "zip":
		return 400, object{"code": "invalidParameter.msgParam.invalid"}
	case body.MsgKey == "sampleText": // it has no markup, and no way to ping
		post.Text = parameters.Content
	case body.MsgKey == "sampleFile" && f.files[parameters.MediaID] != nil:
		post.File = &chat.File{Name: parameters.FileName, Content: f.files[parameters.MediaID].Content}
	default:
		return 400, object{"code": "invalidParameter.msgKey.invalid"}
	}
	return 200, object{"processQueryKey": f.Store(post)}
}

func (f *fake) open(r *http.Request, conn *websocket.Conn) func([]byte) {
	if f.ticket == "" || r.FormValue("ticket") != f.ticket {
		return nil
	}
	f.Conn, f.ticket = conn, ""
	for _, frame := range f.waiting {
		linktest.Write(conn, frame)
	}
	f.waiting = nil
	return func(frame []byte) {
		var a ack
		_ = json.Unmarshal(frame, &a)
		f.acks = append(f.acks, a)
	}
}

// push returns the frame's id.
func (f *fake) push(kind, topic string, data object) string {
	f.Lock()
	defer f.Unlock()
	id := f.NewID("frame")
	frame := object{"specVersion": "1.0", "type": kind, "headers": object{"topic": topic, "messageId": id, "time": "1690362102194"}, "data": string(linktest.JSON(data))}
	if linktest.Write(f.Conn, frame); f.Conn == nil {
		f.waiting = append(f.waiting, frame)
	}
	return id
}

func (f *fake) message(in chattest.Incoming) object {
	f.Lock()
	defer f.Unlock()
	m := object{
		"msgId": f.NewID("msg"), "msgtype": "text", "text": object{"content": " " + in.Text}, "conversationType": "1", "conversationId": "cidDirect==",
		"senderId": "$:LWCP_v1:$ada", "senderStaffId": staffID, "senderNick": "Ada", "senderCorpId": "ding1", "chatbotCorpId": "ding1", "chatbotUserId": "$:LWCP_v1:$bot",
	}
	if in.From == chattest.Self {
		m["senderId"] = m["chatbotUserId"]
	}
	if in.Group {
		m["conversationType"], m["conversationId"], m["isInAtList"] = "2", groupID, true
	}
	if in.File != nil {
		code := f.NewID("code/")
		f.files[code] = in.File
		m["msgtype"], m["text"], m["content"] = "file", nil, object{"downloadCode": code, "fileName": in.File.Name}
	}
	return m
}

func (f *fake) Say(in chattest.Incoming) chattest.Delivery {
	m := f.message(in)
	delivery := chattest.Delivery{Conversation: direct, Sender: staffID, Again: func() { f.push("CALLBACK", messageTopic, m) }}
	if in.Group {
		delivery.Conversation = group
	}
	if in.From != chattest.OtherBot && (in.Mention || !in.Group) { // a robot hears nothing else
		delivery.Again()
	}
	return delivery
}

func (f *fake) Press(chattest.Post, int) chattest.Delivery { panic("a text message has no buttons") }
