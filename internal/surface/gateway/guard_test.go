package gateway

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"modus/internal/app"
	"modus/internal/core/event"
)

func writeUnder(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAChatCannotReadTheOwnersKeys(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	read := calling("read_file", args{"path": writeUnder(t, home, ".ssh/id_rsa", "the private key")})
	w := newSerialWorld(t, "", "").start()
	w.model.Script(read, saying("In chat."), read, saying("Its session, in the browser."), read, saying("At the desk."))
	w.say("bob", "show me")
	w.see("In chat.")
	w.rest()
	if strings.Contains(w.lastRequest(), "the private key") {
		t.Error("the key was read in chat")
	}
	sawKey := func(live *app.Live, release func(), err error) bool {
		must(t, err)
		defer release()
		before := len(w.model.Requests())
		_, err = live.Send("show me", app.Settings{})
		must(t, err)
		w.until("finished", func() bool { return len(w.model.Requests()) == before+2 && live.View().Turn == "finished" })
		return strings.Contains(w.lastRequest(), "the private key")
	}
	if sawKey(w.server.Open(w.server.ChatID(event.Chat{Channel: "telegram", Conversation: direct.ID}))) {
		t.Error("the key was read in a chat's session on another surface")
	}
	if !sawKey(w.server.Start("", app.Settings{})) {
		t.Error("the key is hidden from its owner")
	}
}

func TestAFileWithASecretIsNotSent(t *testing.T) {
	w := newWorld(t, "", "").start()
	w.write(".env", "TOKEN="+botToken)
	w.model.Script(calling("send_file_to_user", args{"path": ".env"}), saying("Done."))
	w.say("bob", "send it")
	w.see("Done.")
	if w.count("file .env") != 0 || w.count("holds a secret") != 1 {
		t.Errorf("got %+v", w.messages)
	}
}

func TestOnlyAnApproverForgetsANoteAndOnlyOnce(t *testing.T) {
	w := newWorld(t, "", "").start()
	note := writeUnder(t, w.home, "memory/pet.md", "A zebra.")
	w.ask("bob", "!Memory FORGET pet", "only an approver")
	w.ask("bob", "\ufeff \ufeff/memory forget pet", "only an approver")
	forget := w.say("ann", "/memory forget pet")
	w.see("Forgot pet.")
	writeUnder(t, w.home, "memory/pet.md", "A horse.")
	w.restart()
	w.deliver(forget)
	_, err := os.Stat(note)
	must(t, err)
}

func TestOnlyAnApproverLeavesAPlanUnderWay(t *testing.T) {
	w := newWorld(t, "default_mode: code.plan", "").start()
	w.model.Script(proposing("Say hello."), saying("Half done."))
	w.say("bob", "greet")
	w.press("ann", w.see("!approve"), 0)
	w.see("Half done.")
	w.rest()
	w.ask("bob", "!new", "only an approver")
	w.ask("ann", "!new", "A new session")
	w.ask("bob", "!new", "A new session")
}
