package gateway

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"modus/internal/app"
	"modus/internal/chat"
)

func TestAStaleButtonDoesNothing(t *testing.T) {
	w := newWorld(t, "", "").start()
	w.model.Script(proposing("Say hello."), proposing("Say goodbye."), saying("Carried out."))
	w.say("ann", "greet")
	old := w.see("!approve")
	w.ask("ann", "!approve", "needs the review's code")
	w.restart()
	w.say("ann", strings.Replace(old.Buttons[1].Value, "/", "!", 1)+" be brief")
	w.see("revision 2")
	fresh := w.see("!approve")
	w.press("ann", old, 0)
	w.see("answered or replaced")
	w.deliver(chat.Event{Sender: "ann", Conversation: chat.Conversation{ID: "another"}, Pressed: fresh.Buttons[0].Value})
	if closed := w.see("This review is closed."); closed.Buttons != nil || len(w.model.Requests()) != 2 || w.count("revision 1") != 1 || !strings.Contains(w.lastRequest(), "be brief") {
		t.Fatalf("got %+v", w.messages)
	}
	w.press("ann", fresh, 0)
	w.see("Carried out.")
}

func TestQuestionsAndToolApprovals(t *testing.T) {
	w := newWorld(t, "default_mode: code.normal", "approval: ask").start()
	options := []args{{"label": "2"}, {"label": "1"}, {"label": botToken}}
	w.model.Script(calling("ask_user", args{"questions": []args{{"question": "How many?", "options": options}}}),
		calling("ask_user", args{"questions": []args{{"question": "Which?", "options": options}, {"question": "Why?", "options": options}}}),
		calling("write_file", args{"path": "made.txt", "content": "```\nhidden\u200b\n"}), saying("Written."))
	w.say("bob", "go")
	question := w.see("!answer")
	if label := question.Buttons[2].Label; label != "[redacted]" || w.count(botToken) != 0 {
		t.Errorf("a button says %q", label)
	}
	w.press("bob", question, 0)
	w.see("Answered: 2")
	code := strings.Fields(w.see("ANSWER | ANSWER").Text)[3]
	w.ask("bob", "!answer "+code+" only one", "give 2 answers")
	w.ask("bob", "!answer "+strings.ToUpper(code)+" neither | no reason", "Answered: neither; no reason")
	w.see("````diff")
	w.see(`hidden\u200b`)
	w.press("ann", w.see("!approve"), 0)
	w.see("Written.")
	_, err := os.Stat(filepath.Join(w.dir, "made.txt"))
	must(t, err)
}

func TestAPlanMadeAtADeskIsApprovedInChat(t *testing.T) {
	w := newWorld(t, "reviews_to: phone/3", "")
	w.limits.MaxButtons, w.limits.CanEdit = 0, false
	w.start()
	w.model.Script(proposing("Say hello."), saying("For the desk."))
	live, release, err := w.server.Start("", app.Settings{})
	must(t, err)
	defer release()
	_, err = live.Send("greet", app.Settings{})
	must(t, err)
	review := w.see("!approve")
	typed := strings.Split(review.Text, "`")[1]
	if review.to != (chat.Conversation{ID: "phone", Thread: "3"}) || !strings.Contains(w.see("Say hello.").Text, live.ID) {
		t.Fatalf("got %+v", w.messages)
	}
	w.ask("ann", typed, "answered or replaced") // not where it was sent
	w.deliver(chat.Event{Sender: "bob", Conversation: review.to, Text: strings.Replace(typed, "approve", "reject", 1)})
	w.see("only an approver")
	w.deliver(chat.Event{Sender: "ann", Conversation: review.to, Text: typed})
	w.until("finished", func() bool { return live.View().Turn == "finished" })
	w.stop()
	if w.count("For the desk.") != 0 || w.count("Say hello.") != 1 {
		t.Errorf("got %+v", w.messages)
	}
}

func TestAReviewSentToAChannelIsAnsweredInAThreadOfIt(t *testing.T) {
	w := newWorld(t, "reviews_to: room", "").start()
	w.model.Script(proposing("Say hello."), saying("For the desk."))
	live, release, err := w.server.Start("", app.Settings{})
	must(t, err)
	defer release()
	_, err = live.Send("greet", app.Settings{})
	must(t, err)
	typed := strings.Split(w.see("!approve").Text, "`")[1]
	w.deliver(chat.Event{Sender: "ann", Conversation: chat.Conversation{ID: "room", Thread: "7"}, Group: true, Mentioned: true, Text: typed})
	if live.View().Sheet != nil {
		t.Error("the review still waits")
	}
}
