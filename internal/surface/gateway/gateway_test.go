package gateway

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/core/event"
	"modus/internal/model/modeltest"
)

func TestAConversationKeepsItsSessionAndEachEventRunsOnce(t *testing.T) {
	elsewhere := t.TempDir()
	w := newWorld(t, fmt.Sprintf("workspace: %q, default_mode: agent.fast", elsewhere), "").start()
	w.model.Script(saying("First."), saying("Second."), saying("Third."), saying("Fourth."))
	first := w.say("ann", "zebra")
	w.see("First.")
	w.deliver(first)
	w.rest()
	w.restart()
	w.deliver(first)
	w.say("bob", "go on")
	w.see("Second.")
	if heard := w.lastRequest(); strings.Count(heard, "zebra") != 1 || !strings.Contains(heard, "messages in a chat") {
		t.Errorf("the model heard %s", heard)
	}
	thread := chat.Conversation{ID: "direct", Thread: "7"}
	w.deliver(chat.Event{Sender: "ann", Conversation: thread, Text: "aside"})
	if w.see("Third.").to != thread || strings.Contains(w.lastRequest(), "zebra") {
		t.Error("a thread has no session of its own")
	}
	w.rest()
	renewal := w.say("ann", "!NEW")
	w.see("A new session. Mode agent.fast")
	w.restart()
	w.deliver(renewal)
	w.deliver(first)
	w.say("ann", "afresh")
	w.see("Fourth.")
	list, err := w.server.Sessions(true)
	must(t, err)
	if strings.Contains(w.lastRequest(), "zebra") || len(w.model.Requests()) != 4 || w.count("First.") != 1 || len(list) != 3 || filepath.Base(list[0].Workspace) != filepath.Base(elsewhere) {
		t.Errorf("%d requests, and the sessions %+v", len(w.model.Requests()), list)
	}
}

func TestCommandsTakeTheGatewaysNames(t *testing.T) {
	w := newWorld(t, "", "").start()
	for name, mode := range map[string]string{"agent": "agent.plan", "code": "code.normal", "team": "team", "agent.plan": "agent.plan",
		"agent.fast": "agent.fast", "code.normal": "code.normal", "code.team": "code.team"} {
		w.ask("ann", "/mode "+name, "Mode "+mode+",")
	}
	for _, name := range []string{"plan", "team.normal", "code.plan"} {
		w.ask("ann", "!mode "+name, "works only in a terminal")
	}
	w.ask("ann", "!mode", "Choices: agent.plan, agent.fast, code.normal, code.team, team, agent, code.")
	w.ask("ann", "!mode code", "Mode code.normal, phase execute")
	w.ask("ann", "\ufeff!Switch plan\r\n", "Mode code.plan")
	w.ask("ann", "!plan off", "phase execute")
	w.ask("bob", "!plan", "phase plan")
	w.ask("bob", "!status", "conversation `direct`")
	w.ask("bob", "!help", "`!stop`")
	w.ask("bob", "!stop", "nothing is running")

	w.model.Script(modeltest.Step{Text: "Never whole at all.", Pause: make(chan struct{})})
	w.say("ann", "!important is no command")
	w.see("Never")
	w.ask("ann", "!new", "a turn is running")
	w.ask("bob", "!stop", "Interrupted")
}

func TestAStrangerIsToldTheirIDAndNothingMore(t *testing.T) {
	w := newWorld(t, "", "").start()
	w.deliver(chat.Event{Sender: "lurker", Text: "hello all", Group: true})
	for _, line := range []string{"hello", "!status", "!help"} {
		w.deliver(chat.Event{Sender: "Ann", SenderName: "ann", Text: line, Attachments: []chat.Attachment{{Name: "never opened"}}})
	}
	w.ask("ann", "!help", "`!new`")
	list, err := w.server.Sessions(true)
	must(t, err)
	if w.count("Your id") != 1 || w.see("Your id").Text != "Your id is `Ann`." || len(list) != 0 || len(w.model.Requests()) != 0 {
		t.Errorf("got %+v", w.messages)
	}

	var s strangers
	now, told := time.Now(), 0
	for i := range 100 {
		if s.admit(fmt.Sprint(i), now) {
			told++
		}
	}
	if told != maxStrangers || !s.admit("0", now.Add(strangerPause)) {
		t.Errorf("%d strangers were answered", told)
	}
}

func TestOnlyAnApproverLoosensAnything(t *testing.T) {
	const refusal = "only an approver"
	w := newWorld(t, "default_mode: code.normal", "").start()
	w.ask("bob", "!new", "A new session")
	w.ask("bob", "!mode agent.plan", refusal) // it is in Plan, but drops ConfirmInterruptRail
	w.model.Script(proposing("Say hello."), proposing("Say more."), modeltest.Step{Hold: make(chan struct{})})
	w.say("bob", "!plan greet")
	review := w.see("!approve")
	for _, line := range []string{"!plan off", "/phase", "!phase execute", "!mode code", "!mode agent.fast", "!mode agent.plan", "!switch normal",
		"!switch team", "!team pair", "!model fake/other", "!new", review.Buttons[0].Value} {
		w.ask("bob", line, refusal)
	}
	w.press("bob", review, 0)
	w.ask("bob", "!status", "phase plan, model fake/m.\nTurn: waiting")
	w.say("bob", "say more than that") // feedback is anybody's
	w.see("Say more.")
	w.until("asked again", func() bool { return len(w.messages[len(w.messages)-1].Buttons) > 0 })
	w.press("ann", w.see("!approve"), 0)
	w.see("Approved.")
	w.ask("bob", "!plan drop", refusal)
	w.ask("ann", "!plan drop", "The plan is dropped")
	w.say("ann", "!stop")
}

func TestAGroupNeedsAMentionAndHasNoPrivateMemory(t *testing.T) {
	for name, keys := range map[string]string{"plain": "", "avatar": "avatar: Mei Lin"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, keys, "").start()
			w.model.Script(saying("In private."), saying("In public."), saying("From the browser."))
			w.say("ann", "hello")
			w.see("In private.")
			if heard := w.lastRequest(); !strings.Contains(heard, "memory_search") || strings.Contains(heard, "Mei Lin") {
				t.Errorf("in private the model heard %s", heard)
			}
			inGroup := func(text string, mentioned bool) {
				w.deliver(chat.Event{Sender: "ann", SenderName: "Ann Lee", Conversation: chat.Conversation{ID: "room"}, Group: true, Mentioned: mentioned, Text: text})
			}
			inGroup("small talk", false)
			inGroup("hello", true)
			w.see("In public.")
			heard := w.lastRequest()
			if strings.Contains(heard, "memory_search") || strings.Contains(heard, "small talk") || !strings.Contains(heard, "(from Ann Lee)") ||
				strings.Contains(heard, "stand-in of Mei Lin") != (keys != "") {
				t.Errorf("in the group the model heard %s", heard)
			}
			w.rest()
			live, release, err := w.server.Open(w.server.ChatID(event.Chat{Channel: "telegram", Conversation: "room"}))
			must(t, err)
			defer release()
			_, err = live.Rewind(t.Context(), 0)
			must(t, err)
			_, err = live.Send("go on", app.Settings{})
			must(t, err)
			w.until("finished", func() bool { return len(w.model.Requests()) == 3 && live.View().Turn == "finished" })
			if strings.Contains(w.lastRequest(), "memory_search") {
				t.Error("a rewind or another surface opened the memory")
			}
			inGroup("!mode team", true)
			inGroup("!memory", true)
			w.see("closed in a group")
		})
	}
}

func TestOneChannelsFaultLeavesTheOthersRunning(t *testing.T) {
	w := newWorld(t, "", "  discord: {enabled: true, bot_token: wrong}\n  slack: {enabled: true, bot_token: \"${UNSET}\"}").start()
	w.warned("discord: the channel has stopped: the token is wrong")
	w.warned("UNSET is not set")
	w.model.Script(saying("Still here."), saying("Never sent."))
	w.say("ann", "hello")
	w.see("Still here.")

	w.with(func() {
		w.fault = func(chat.Message) error { return &chat.FatalError{Reason: botToken + " is revoked"} }
	})
	w.say("ann", "again")
	w.warned("telegram: the channel has stopped: [redacted] is revoked")
	if list, err := w.server.List(t.Context(), ""); err != nil || len(list) != 1 || slices.ContainsFunc(w.warnings, func(s string) bool { return strings.Contains(s, botToken) }) {
		t.Errorf("the server lists %v, %v", list, err)
	}
}

func TestAGroupMessageThatStartsWithASlashNamesItsSender(t *testing.T) {
	w := newWorld(t, "", "").start()
	for i, line := range []string{"/etc/hosts is wrong", "!plan fix it"} {
		reply, name := fmt.Sprint("Reply ", i), fmt.Sprint("Ann ", i)
		w.model.Script(saying(reply))
		w.deliver(chat.Event{Sender: "ann", SenderName: name, Group: true, Mentioned: true, Text: line})
		w.see(reply)
		w.rest()
		if !strings.Contains(w.lastRequest(), "(from "+name+")") {
			t.Errorf("%q came without its sender", line)
		}
	}
}
