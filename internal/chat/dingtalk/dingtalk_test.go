package dingtalk

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
)

var subject = chattest.Subject{New: New, Start: start, Secrets: []string{secret, tokenPrefix}, NoThreads: true, NoRedelivery: true, NoRetryAfter: true}

func TestConformance(t *testing.T) { chattest.Run(t, subject) }

func open(t *testing.T) (*chattest.Harness, *fake) {
	t.Parallel()
	h := chattest.Open(t, subject)
	h.Hear(chattest.Incoming{Text: "hello"})
	return h, h.Service.(*fake)
}

func (f *fake) awaitAck(t *testing.T, id string, code int, data string) {
	t.Helper()
	want := ack{Code: code, Data: data}
	want.Headers.MessageID = id
	f.Await(t, "the answer to "+id, func() bool { return slices.Contains(f.acks, want) })
}

func TestEachFrameIsAnswered(t *testing.T) {
	h, f := open(t)
	f.awaitAck(t, f.push("SYSTEM", "ping", object{"opaque": "123"}), 200, `{"opaque":"123"}`)
	f.awaitAck(t, f.push("EVENT", "*", nil), 404, "{}")
	f.awaitAck(t, f.push("CALLBACK", messageTopic, f.message(chattest.Incoming{Text: "taken"})), 200, `{"response":null}`)
	h.FailNext.Store(true)
	f.awaitAck(t, f.push("CALLBACK", messageTopic, f.message(chattest.Incoming{Text: "not taken"})), 500, "{}")
}

func TestDisconnectTakesANewTicket(t *testing.T) {
	h, f := open(t)
	f.push("SYSTEM", "disconnect", object{"reason": "connection is expired"})
	f.Do(func() { f.Conn = nil })
	if got := h.Hear(chattest.Incoming{Text: "after"}); got.Text != "after" {
		t.Errorf("got %+v", got.Event)
	}
}

func TestAStaleTokenIsRenewedInBothAPIs(t *testing.T) {
	h, f := open(t)
	expire := func() { f.Do(func() { f.token = "another" }) }
	h.Post(direct, chat.Message{Text: "one"})
	expire()
	h.Post(direct, chat.Message{Text: "two"})
	expire()
	err := h.Upload(t.Context(), direct, chat.File{Name: "a.pdf", Content: []byte("x")})
	f.Do(func() {
		if err != nil || f.tokens != 3 {
			t.Errorf("got %v after %d tokens", err, f.tokens)
		}
	})
}

func TestStatus200IsNotAlwaysDelivery(t *testing.T) {
	h, f := open(t)
	if _, err := h.Send(t.Context(), chat.Conversation{ID: "user:nobody"}, chat.Message{Text: "x"}); !errors.As(err, new(*chat.RefusedError)) {
		t.Errorf("an unknown user gave %v", err)
	}
	f.Do(func() { f.flowControl = true })
	if _, err := h.Send(t.Context(), direct, chat.Message{Text: "x"}); !errors.As(err, new(*chat.RateLimitError)) {
		t.Errorf("flow control gave %v", err)
	}
}

func TestControlCharactersStayWithinTheLimit(t *testing.T) {
	h, _ := open(t)
	if post := h.Post(direct, chat.Message{Text: strings.Repeat("\x1b\u2028\xff\x00", maxText/4)}); post.Text != strings.Repeat("\n\ufffd", maxText/4) {
		t.Errorf("got %.40q", post.Text)
	}
}

func TestAnOutsiderCannotPassForAColleague(t *testing.T) {
	h, f := open(t)
	for _, inGroup := range []bool{false, true} {
		m := f.message(chattest.Incoming{Group: inGroup, Text: "hello"})
		m["senderCorpId"] = "ding2"
		f.push("CALLBACK", messageTopic, m)
	}
	if got := h.Next(); !got.Group || got.Sender != "$:LWCP_v1:$ada" {
		t.Errorf("got %+v", got.Event)
	}
}

func TestRichText(t *testing.T) {
	h, f := open(t)
	f.Do(func() { f.files["p"] = &chat.File{Content: []byte("pixels")} })
	m := f.message(chattest.Incoming{Group: true})
	m["msgtype"], m["text"], m["content"] = "richText", nil, object{"richText": []object{{"text": "see "}, {"type": "picture", "downloadCode": "p"}, {"text": "this"}}}
	f.push("CALLBACK", messageTopic, m)
	if got := h.Next(); got.Text != "see this" || len(got.Files) != 1 || string(got.Files[0]) != "pixels" {
		t.Errorf("got %+v", got)
	}
}

func TestCodesThatAreNoRefusal(t *testing.T) {
	h, f := open(t)
	for code, want := range map[string]any{
		"send.too.fast":   new(*chat.RateLimitError),
		"too.many.group":  new(*chat.RateLimitError),
		"too.many.people": new(*chat.RateLimitError),
		"Forbidden.AccessDenied.ApiCountLimitForOrg": new(*chat.FatalError),
	} {
		f.Do(func() { f.refusal = code })
		if _, err := h.Send(t.Context(), group, chat.Message{Text: "x"}); !errors.As(err, want) {
			t.Errorf("%s gave %v", code, err)
		}
	}
}

func TestARefusedTypeGoesInAZip(t *testing.T) {
	h, f := open(t)
	f.Do(func() { f.zipsOnly = true })
	if err := h.Upload(t.Context(), direct, chat.File{Name: "main.go", Content: []byte("package main")}); err != nil {
		t.Fatal(err)
	}
	sent := f.Posts()[0].File
	archive, err := zip.NewReader(bytes.NewReader(sent.Content), int64(len(sent.Content)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, "main.go"); sent.Name != "main.go.zip" || string(content) != "package main" {
		t.Errorf("%s holds %q: %v", sent.Name, content, err)
	}
}
