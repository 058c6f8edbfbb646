package telegram

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
)

var (
	subject = chattest.Subject{
		New: New, Start: start, Secrets: []string{secret},
		Hostile: []string{"@durov", "@**durov**", "@du*rov*", `\@durov`, "[you](tg://user?id=1)", "<tg-spoiler>x</tg-spoiler>", "</code></pre>", strings.Repeat("`@durov` ", 40)},
	}
	group = chat.Conversation{ID: "-1001234567890"}
)

func TestConformance(t *testing.T) { chattest.Run(t, subject) }

func TestHTML(t *testing.T) {
	want := "<b>Run</b> <code>npm i @a/b</code> for a@b.example\n<pre>a &lt; b &amp;&amp; c</pre>"
	if got, _ := toHTML("**Run** `npm i @a/b` for a@b.example\n```go\na < b && c\n```"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestRefusedHTMLArrivesPlain(t *testing.T) {
	h := chattest.Open(t, subject)
	h.Service.(*fake).noHTML = true
	const text = "**a** < `@durov`"
	if post := h.Post(group, chat.Message{Text: text}); chattest.Visible(post.Text) != text || post.Live != nil {
		t.Errorf("got %+v", post)
	}
}

func FuzzHTMLIsValidInertAndFits(f *testing.F) {
	for _, seed := range append(subject.Hostile, "@a @a @", "@@@", "*@*`a`@", "***a** b*") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		styled, entities := toHTML(source)
		text, prose, live, valid := parseHTML(styled)
		if !valid || live != nil || entities <= maxEntities && mention.MatchString(prose) || mention.MatchString(defuse(source)) {
			t.Errorf("%q gives %q", source, styled)
		}
		size := func(s string) int { return len(utf16.Encode([]rune(s))) }
		if utf8.ValidString(source) && max(size(text), size(defuse(source))) > size(source)*4/3+2 {
			t.Errorf("%q grows to %q", source, text)
		}
	})
}

func TestTyped(t *testing.T) {
	for _, c := range []struct {
		text            string
		entity          entity
		want            string
		mentioned, ours bool
	}{
		{"/mode@Modus_Bot code.plan", entity{"bot_command", 0, 15}, "/mode code.plan", true, true},
		{"/stop", entity{"bot_command", 0, 5}, "/stop", false, true},
		{"/stop@other_bot", entity{"bot_command", 0, 15}, "", false, false},
		{"😀 hi @modus_bot", entity{"mention", 6, 10}, "😀 hi", true, true},
		{"@modus_bot2 hi", entity{"mention", 0, 11}, "@modus_bot2 hi", false, true},
		{"short", entity{"mention", 3, 10}, "short", false, true},
	} {
		if got, mentioned, ours := typed(c.text, []entity{c.entity}, "modus_bot"); got != c.want || mentioned != c.mentioned || ours != c.ours {
			t.Errorf("%q gives %q, %v, %v", c.text, got, mentioned, ours)
		}
	}
}

func TestRepliesAndTopics(t *testing.T) {
	h := chattest.Open(t, subject)
	if got := h.Hear(chattest.Incoming{Group: true, Thread: true, Text: "in a topic of ours"}); got.Mentioned {
		t.Errorf("got %+v", got)
	}
	f := h.Service.(*fake)
	anonymous, reply := f.messageIn(group), f.messageIn(group)
	anonymous["text"], anonymous["sender_chat"] = "who am I?", object{"id": -1}
	reply["text"], reply["message_thread_id"], reply["reply_to_message"] = "yes", 5, object{"from": self}
	f.push("message", anonymous)
	f.push("message", reply)
	if got := h.Next(); got.Text != "yes" || !got.Mentioned || got.Conversation != group {
		t.Errorf("got %+v", got)
	}
}

func TestPressIsAnswered(t *testing.T) {
	h := chattest.Open(t, subject)
	f := h.Service.(*fake)
	f.Press(h.Post(group, chat.Message{Text: "?", Buttons: []chat.Button{{Label: "Yes", Value: "y"}}}), 0)
	h.Next()
	h.Hear(chattest.Incoming{Text: "marker"})
	defer f.lock()()
	if len(f.answered) != 1 {
		t.Errorf("answered %v", f.answered)
	}
}

func TestConflicts(t *testing.T) {
	h := chattest.Open(t, subject)
	h.Service.(*fake).conflict = "Conflict: terminated by other getUpdates request"
	h.Hear(chattest.Incoming{Text: "heard all the same"})
	h = chattest.Open(t, subject)
	h.Service.(*fake).conflict = "Conflict: can't use getUpdates method while webhook is active"
	if err := h.Ended(); !errors.As(err, new(*chat.FatalError)) || !strings.Contains(err.Error(), "deleteWebhook") {
		t.Errorf("got %v", err)
	}
}

func TestMalformedToken(t *testing.T) {
	if _, err := New(chat.Settings{Keys: map[string]string{"bot_token": token + "/x?"}}); err == nil || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v", err)
	}
}

func TestAnUpgradedGroupGivesItsNewID(t *testing.T) {
	_, err := chattest.Open(t, subject).Send(t.Context(), chat.Conversation{ID: "-5"}, chat.Message{Text: "x"})
	if !refusedFor(err, group.ID) {
		t.Errorf("got %v", err)
	}
}
