package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"modus/internal/model/modeltest"
)

// results returns the tool results that the nth request carries.
func (s *screen) results(n int) (texts []string) {
	s.t.Helper()
	s.sent(n)
	for _, message := range s.server.Requests()[n-1].Messages {
		if message.Role == "tool" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func TestUIAsksQuestions(t *testing.T) {
	s := openScreen(t, "NO_COLOR=1")
	const options = `"options":[{"label":"Red"},{"label":"Green"},{"label":"Blue"}]`
	s.server.Script(calling("ask_user", `{"questions":[{"question":"Door?",`+options+`},
		{"question":"Walls?","multi_select":true,`+options+`},{"question":"Roof?",`+options+`}]}`), modeltest.Step{Text: "Noted."})
	s.start("--mode code")
	s.resize(60, 20)
	s.enter("paint the house")

	s.answer("Door?", "2")
	s.keys("Enter")
	s.see("Walls?")
	s.keys("Space", "Down", "Down", "Space", "Enter")
	s.see("Roof?")
	s.enter("2 coats of tar")
	const want = "Question: Door?\nAnswer: Green\nQuestion: Walls?\nAnswer: Red, Blue\nQuestion: Roof?\nAnswer: 2 coats of tar"
	if got := s.results(2); len(got) != 1 || got[0] != want {
		t.Errorf("the model got %q", got)
	}
	s.see("Noted.")
}

func TestUIQueuesToolApprovals(t *testing.T) {
	need(t, "bash")
	s := openScreen(t)
	touch := func(name string) modeltest.Call {
		return modeltest.Call{Name: "bash", Arguments: `{"command":"touch ` + name + `","escalate":true}`}
	}
	s.server.Script(modeltest.Step{Calls: []modeltest.Call{touch("once"), touch("refused"), touch("always")}},
		modeltest.Step{Calls: []modeltest.Call{touch("always")}}, modeltest.Step{Text: "Touched."})
	s.start("--mode code")
	s.enter("go")

	const sentence = "you know what to do" // it begins with the key for once
	s.answer("2 more calls wait", sentence)
	s.see("went to your draft")
	s.answer("$ touch once", "y", "Enter")
	s.answer("1 more call waits", "n")
	s.see("Tell the model why")
	s.enter("not that one")
	s.answer("$ touch always", "w")
	s.see("Always allow, in this project, outside the sandbox too")
	s.keys("Enter")
	s.see("Touched.", sentence) // the fourth call was not asked about, and the draft is whole

	if got := s.results(3); len(got) != 4 || !strings.Contains(got[1], "not that one") {
		t.Errorf("the model got %q", got)
	}
	for name, want := range map[string]bool{"once": true, "refused": false, "always": true} {
		if _, err := os.Stat(filepath.Join(s.project, name)); (err == nil) != want {
			t.Errorf("should %s exist? %v, but the error is %v", name, want, err)
		}
	}
}

func TestUICommandArguments(t *testing.T) {
	s := openScreen(t)
	s.start("--mode agent.fast")
	s.enter("/mode code")
	s.see("EXECUTE  code.normal")
	s.enter("/rename")
	s.see("needs a title", "│ /rename")
}

func TestUIUnderstandsAModernTerminal(t *testing.T) {
	s := openScreen(t)
	s.server.Script(proposing("Unseen"))
	s.start("--mode code")
	s.tmux("pipe-pane", "cat >"+filepath.Join(s.project, "../output"))
	const ctrlM, cmdM, shiftEnter, blur = "\x1b[109;5u", "\x1b[109;9u", "\x1b[13;2u", "\x1b[O"
	for _, flip := range [][2]string{{ctrlM, "─ PLAN ─"}, {cmdM, "─ EXECUTE ─"}, {ctrlM, "─ PLAN ─"}} {
		s.keys("-l", flip[0])
		s.see(flip[1])
	}
	s.enter(blur + "one" + shiftEnter + "two")
	if body := s.sent(1); !strings.Contains(body, `one\ntwo`) {
		t.Errorf("the model got %s", body)
	}
	if !eventually(func() bool { return strings.Contains(s.file("../output"), "\x1b]9;Modus: Plan review") }) {
		t.Error("no notification was sent")
	}
}

func TestUIFirstRun(t *testing.T) {
	home := filepath.Join(t.TempDir(), "empty")
	env := []string{"MODUS_HOME=" + home}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasSuffix(name, "_API_KEY") {
			env = append(env, name+"=") // a developer's own key would make it no first run
		}
	}
	s := openScreen(t, env...)
	s.server.Script(modeltest.Step{Text: "OK"}, modeltest.Step{Text: "Hello there."})
	s.enter(binary)
	const key = "sk-first-run-0123456789"
	for _, step := range [][2]string{
		{"choose a provider", "another"}, {"Address for custom", s.server.URL}, {"Key for custom", key}, {"Model for custom", "m"},
		{"Send a trial request", "trial request"}, {"Start in code.plan", "start"}, {"Ask anything", "hello"},
	} {
		s.see(step[0])
		s.enter(step[1])
	}
	s.see("Hello there.", "PLAN  code.normal · custom/m")

	stored, settings := filepath.Join(home, "credentials.yaml"), filepath.Join(home, "config.yaml")
	if info, err := os.Stat(stored); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file: %v, %v", info, err)
	}
	for file, want := range map[string]bool{stored: true, settings: false} {
		if data, err := os.ReadFile(file); err != nil || strings.Contains(string(data), key) != want {
			t.Errorf("%s holds %q: %v", file, data, err)
		}
	}
	if strings.Contains(s.all(), key) {
		t.Errorf("the key is on the screen:\n%s", s.all())
	}
}
