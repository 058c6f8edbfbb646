package feishu

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
)

var (
	subject = chattest.Subject{
		New: New, Start: start, Secrets: []string{secret, tokenPrefix},
		Hostile: []string{"<AT id=all></AT>", "<person id='ou_ada'></person>", "![x](img_key)", "<font color='red'>x</font>"},
	}
	direct   = chat.Conversation{ID: dmID}
	question = chat.Message{Text: "Approve?", Buttons: []chat.Button{{Label: "Yes", Value: "yes"}}}
)

func TestConformance(t *testing.T) { chattest.Run(t, subject) }

func open(t *testing.T) (*chattest.Harness, *fake) {
	t.Parallel()
	h := chattest.Open(t, subject)
	return h, h.Service.(*fake)
}

func TestDomains(t *testing.T) {
	for domain, want := range map[string]string{"": "https://open.feishu.cn", "feishu": "https://open.feishu.cn", "Lark": "https://open.larksuite.com"} {
		if made, err := New(chat.Settings{Keys: map[string]string{"domain": domain}}); err != nil || made.(*adapter).api != want {
			t.Errorf("%q gave %v and %v", domain, made, err)
		}
	}
	if _, err := New(chat.Settings{Keys: map[string]string{"domain": "larks"}}); err == nil || !strings.Contains(err.Error(), "feishu or lark") {
		t.Errorf("got %v", err)
	}
}

func TestTheTokenIsKeptAndThenRenewed(t *testing.T) {
	h, f := open(t)
	h.Post(direct, question)
	h.Post(direct, question)
	f.Do(func() { f.token = "another" })
	h.Post(direct, question)
	f.Do(func() {
		if f.tokens != 2 {
			t.Errorf("%d tokens were fetched", f.tokens)
		}
	})
}

func TestTheLongestCardFits(t *testing.T) {
	h, _ := open(t)
	message := chat.Message{Text: strings.Repeat("<", maxText)}
	for range maxButtons {
		message.Buttons = append(message.Buttons, chat.Button{Label: strings.Repeat("😀", chat.MaxButtonLabel), Value: strings.Repeat(`"`, chat.MaxButtonValue)})
	}
	if post := h.Post(direct, message); post.Text != message.Text {
		t.Errorf("got %.40q", post.Text)
	}
}

func TestARefusedCardGoesAsPlainText(t *testing.T) {
	h, _ := open(t)
	message := chat.Message{Text: strings.Repeat("| a |\n| --- |\n\n", 6), Buttons: question.Buttons}
	if post := h.Post(direct, message); post.Text != message.Text || len(post.Buttons) != 1 {
		t.Errorf("got %+v", post)
	}
}

func TestAPressAfterARestartAndOneFromAnotherChat(t *testing.T) {
	h, f := open(t)
	forwarded := h.Post(direct, question)
	forwarded.Conversation.ID = groupID
	f.Press(forwarded, 0)
	for _, to := range []chat.Conversation{direct, {ID: groupID, Thread: rootID}} {
		f.Press(h.Post(to, question), 0)
		if got := h.Next(); got.Conversation != to || got.Group != (to != direct) {
			t.Errorf("a press in %+v gave %+v", to, got.Event)
		}
	}
}

func TestAPressInAChatOfUnknownKindIsDropped(t *testing.T) {
	h, f := open(t)
	f.Do(func() { f.hidden = dmID })
	f.Press(h.Post(direct, question), 0)
	f.Press(h.Post(chat.Conversation{ID: groupID}, question), 0)
	if got := h.Next(); got.Conversation.ID != groupID {
		t.Errorf("got %+v", got.Event)
	}
}

func TestAPressIsAnsweredWhileTheReceiverIsBusy(t *testing.T) {
	h, f := open(t)
	f.Say(chattest.Incoming{Text: "slow"})
	f.Press(h.Post(direct, question), 0)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- h.Run(ctx, func(ctx context.Context, _ chat.Event) error { <-ctx.Done(); return ctx.Err() })
	}()
	f.Await(t, "an answer to the press alone", func() bool { return len(f.unanswered) == 1 })
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestUnansweredPingsEndTheConnection(t *testing.T) {
	h, f := open(t)
	f.Do(func() { f.pingSeconds, f.deaf = 1, true })
	h.Hear(chattest.Incoming{Text: "hello"})
	f.Await(t, "a second connection", func() bool { return f.connections > 1 && f.pings > 1 })
}

func TestRichText(t *testing.T) {
	h, f := open(t)
	f.Do(func() { f.files["image_1"] = &chat.File{Content: []byte("pixels")} })
	f.say(chattest.Incoming{Group: true, Mention: true}, object{"title": "", "content": [][]object{
		{{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " ask "}, {"tag": "at", "user_id": "@_user_10"}, {"tag": "img", "image_key": "image_1"}},
		{{"tag": "a", "text": "this", "href": "https://example.com"}},
		{{"tag": "code_block", "language": "GO", "text": "f()\n"}},
	}})
	if got := h.Next(); got.Text != "ask @Bo\n[this](https://example.com)\n```go\nf()\n```" || !got.Mentioned || len(got.Files) != 1 || string(got.Files[0]) != "pixels" {
		t.Errorf("got %+v", got)
	}
}

func TestSplitEventsAreBounded(t *testing.T) {
	split, now := splitEvents{}, time.Now()
	join := func(id string, sum, seq, size int) error {
		_, err := split.join(frame{payload: make([]byte, size), headers: map[string]string{"message_id": id, "sum": fmt.Sprint(sum), "seq": fmt.Sprint(seq)}}, now)
		return err
	}
	for _, bad := range [][3]int{{2, 2, 1}, {2, -1, 1}, {maxParts + 1, 0, 1}, {2, 0, maxSplitBytes + 1}} {
		if join("a", bad[0], bad[1], bad[2]) == nil {
			t.Errorf("%v was taken", bad)
		}
	}
	for i := range maxSplit + 1 {
		if err := join(fmt.Sprint(i), 2, 0, 1); (err != nil) != (i == maxSplit) {
			t.Errorf("event %d gave %v", i, err)
		}
	}
	if join("0", 3, 2, 1) == nil {
		t.Error("a part with another sum was taken")
	}
	now = now.Add(partsExpire + time.Second)
	if err := join("later", 2, 0, 1); err != nil || len(split) != 1 {
		t.Errorf("got %v with %d events waiting", err, len(split))
	}
}

func FuzzAnAnswerRepeatsItsFrame(f *testing.F) {
	whole := encode(1, []byte("{}"), "message_id", "m")
	for cut := range len(whole) + 1 {
		f.Add(whole[:cut])
	}
	f.Add([]byte("\x42\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		in, err := decodeFrame(data)
		if err != nil {
			return
		}
		out, err := decodeFrame(in.answer(200, 0))
		if err != nil || out.method != in.method || out.headers["message_id"] != in.headers["message_id"] || string(out.payload) != `{"code":200}` {
			t.Errorf("%+v was answered by %+v: %v", in, out, err)
		}
	})
}

func TestWhatEachCodeLeadsTo(t *testing.T) {
	h, f := open(t)
	for _, c := range []struct {
		status, code int
		want         string
	}{
		{429, 99991403, "stop"}, {400, 99991400, "pause"}, {400, 230020, "pause"}, {400, 230049, "retry"}, {200, 1500, "retry"},
		{400, 230025, "sent"}, {400, 99991671, "sent"}, {400, 230028, "refused"},
	} {
		f.Do(func() { f.fault.status, f.fault.code = c.status, c.code })
		got := "retry"
		switch _, err := h.Send(t.Context(), direct, question); {
		case err == nil:
			got = "sent"
		case errors.As(err, new(*chat.FatalError)):
			got = "stop"
		case errors.As(err, new(*chat.RateLimitError)):
			got = "pause"
		case errors.As(err, new(*chat.RefusedError)):
			got = "refused"
		}
		if got != c.want {
			t.Errorf("code %d: got %s, want %s", c.code, got, c.want)
		}
	}
}
