package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"modus/internal/eval"
	"modus/internal/model/modeltest"
)

func TestBuiltinTasksFailBeforeAndPassAfterTheirFix(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	u := newUser(t)
	u.env = append(u.env, "HOME="+os.Getenv("HOME")) // for Go's build cache, and Python's version manager
	if out := u.modus(0, "eval", "--validate"); strings.Count(out, "fails before its fix, and passes after") != 10 || len(u.model.Requests()) > 0 {
		t.Error(out)
	}
}

func (u *user) writeTask(name, check string) {
	u.write("tasks/"+name+"/task.yaml", "\uFEFFRequest: Write "+name+".\r\n\r\ncheck: "+check+"\r\n")
	u.write("tasks/"+name+"/repo/README", "start\n")
	u.write("tasks/"+name+"/hidden/expected", "hidden-answer\n")
}

func (u *user) report(want int, args ...string) (report eval.Report) {
	u.modus(want, append([]string{"eval", "tasks", "--out", "out"}, args...)...)
	data, _ := os.ReadFile(filepath.Join(u.project, "out", "report.json"))
	if err := json.Unmarshal(data, &report); err != nil {
		u.Fatal(err)
	}
	return report
}

func replies(r modeltest.Request) (n int) {
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			n++
		}
	}
	return n
}

// The model gets it right only after planning, and on its way asks a question and strays from its plan.
func TestEvalComparesModes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeTask("a", "grep -q right answer && test -f expected")
	u.writeTask("b", "grep -q right answer")
	u.write("priced.yaml", "providers: {fake: {price: {input: 10, output: 0}}}")
	planned := []modeltest.Step{
		calling("ask_user", `{"questions":[{"question":"Which?","options":[{"label":"x"},{"label":"y"}]}]}`),
		calling("exit_plan_mode", `{"plan":"# Plan\n\n- [ ] 1. Write it\n  - files: other\n"}`),
		calling("write_file", `{"path":"answer","content":"right"}`),
		calling("plan_tool", `{"operation":"update","id":"1","status":"completed"}`), {Text: "Done."}}
	direct := []modeltest.Step{calling("write_file", `{"path":"answer","content":"wrong"}`), {Text: "Done."}}
	u.model.Respond(func(r modeltest.Request) modeltest.Step {
		steps := direct
		if strings.Contains(string(r.Body), "Phase: PLAN") {
			steps = planned
		}
		step := steps[replies(r)]
		step.InputTokens = 1000
		return step
	})
	report := u.report(0, "--attempts", "2", "--config", "priced.yaml")
	var got []string
	for _, g := range report.Groups {
		got = append(got, fmt.Sprintf("%s %s %d/%d planned %d steps %d tokens %d $%.2f %.2f", g.Model, g.Mode, g.Passes, g.Runs, g.Planned, g.Steps, g.Usage.InputTokens, g.Usage.Cost, g.Interval))
	}
	want := "fake/m code.normal 0/4 planned 0 steps 8 tokens 8000 $0.08 [0.00 0.49]\nfake/m code.plan 4/4 planned 4 steps 20 tokens 20000 $0.20 [0.51 1.00]"
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s\nwant\n%s\n%+v", strings.Join(got, "\n"), want, report.Runs)
	}
	kept := filepath.Join("out", "fake%2Fm", "code.plan", "a", "2")
	if diff, _ := os.ReadFile(filepath.Join(u.project, kept, "changes.diff")); !strings.Contains(string(diff), "+right") {
		t.Errorf("the diff is %q", diff)
	}
	if list := u.modus(0, "sessions", "--all", "--json"); strings.TrimSpace(list) != "[]" {
		t.Errorf("the runs are among the person's sessions: %s", list)
	}
	u.modus(0, "import", filepath.Join(kept, "log.jsonl"))
}

func TestEvalKeepsTheAnswersFromTheModel(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeTask("a", "cmp answer expected && echo escaped > "+filepath.Join(u.project, "escaped"))
	u.write("victim", "mine")
	hidden := filepath.Join(u.project, "tasks/a/hidden/expected")
	u.model.Script(calling("read_file", fmt.Sprintf(`{"path":%q}`, hidden)),
		calling("bash", fmt.Sprintf(`{"command":"cat expected %s; echo hidden-$(echo answer) > answer; ln -s %s expected"}`, hidden, filepath.Join(u.project, "victim"))),
		modeltest.Step{Text: "Done."})
	report := u.report(0, "--mode", "code")
	requests := u.model.Requests()
	if last := requests[len(requests)-1]; len(requests) != 3 || strings.Contains(string(last.Body), "hidden-answer") {
		t.Errorf("after %d requests the model has seen: %s", len(requests), last.Body)
	}
	victim, _ := os.ReadFile(filepath.Join(u.project, "victim"))
	check, _ := os.ReadFile(filepath.Join(u.project, "out/fake%2Fm/code.normal/a/1/check.txt"))
	if _, err := os.Stat(filepath.Join(u.project, "escaped")); err == nil || string(victim) != "mine" || strings.Contains(string(check), "cmp:") || report.Runs[0].Outcome != eval.Failed {
		t.Errorf("the hidden files or the check left the copy: %v, %q, %s", err, victim, check)
	}
}

func TestEvalHidesAnswersBehindLinks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeTask("a", `"true"`)
	at := func(name string) string { return filepath.Join(u.project, name) }
	if err := errors.Join(os.Rename(at("tasks/a/hidden"), at("answers")), os.Symlink(at("answers"), at("tasks/a/hidden")),
		os.Rename(at("tasks/a"), at("linked")), os.Symlink("../linked", at("tasks/a"))); err != nil {
		t.Fatal(err)
	}
	u.model.Script(calling("read_file", fmt.Sprintf(`{"path":%q}`, at("answers/expected"))),
		calling("read_file", fmt.Sprintf(`{"path":%q}`, at("linked/task.yaml"))), modeltest.Step{Text: "Done."})
	report := u.report(0, "--mode", "code")
	if seen := string(u.model.Requests()[2].Body); strings.Contains(seen, "hidden-answer") || strings.Contains(seen, "Request: Write") || report.Groups[0].Passes != 1 {
		t.Errorf("%+v, and the model has seen: %s", report.Runs, seen)
	}
}

func TestEvalKeepsRunsApart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeTask("a", `"true"`)
	u.writeTask("b", `"true"`)
	written, read := make(chan struct{}), make(chan struct{})
	var seen string
	u.model.Respond(func(r modeltest.Request) modeltest.Step {
		switch writer := strings.Contains(string(r.Body), "Write a."); {
		case writer && replies(r) == 0:
			return calling("write_file", `{"path":"solution","content":"theirs"}`)
		case writer:
			close(written)
			return modeltest.Step{Text: "Done.", Hold: read}
		case replies(r) == 0:
			step := calling("bash", `{"command":"cat README ../../*/project/solution"}`)
			step.Calls = append(step.Calls, calling("read_file", `{"path":"../../0/project/solution"}`).Calls[0], calling("read_file", `{"path":"../../1/project/solution"}`).Calls[0])
			step.Hold = written
			return step
		}
		seen = string(r.Body)
		close(read)
		return modeltest.Step{Text: "Done."}
	})
	if u.report(0, "--mode", "code"); strings.Contains(seen, "theirs") || !strings.Contains(seen, `start\n`) {
		t.Errorf("the other run saw: %s", seen)
	}
}

func TestEvalTellsErrorsFromFailures(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeTask("a", `"false"`)
	u.model.Respond(func(r modeltest.Request) modeltest.Step {
		switch body := string(r.Body); {
		case strings.Contains(body, `"model":"refused"`):
			return modeltest.Step{Status: 401, Body: `{"error":{"message":"bad key"}}`}
		case strings.Contains(body, `"model":"silent"`):
			return modeltest.Step{Hold: t.Context().Done()}
		}
		return calling("bash", fmt.Sprintf(`{"command":"echo %d"}`, replies(r)))
	})
	report := u.report(1, "--model", "fake/refused,fake/looping", "--mode", "code", "--attempts", "7", "--max-steps", "2", "-j", "1")
	refused, looping := report.Groups[0], report.Groups[1]
	if refused.Errors != 7 || refused.Runs != 0 || looping.Runs != 7 || looping.CutOff != 7 || looping.Steps != 14 || len(u.model.Requests()) != 5+14 {
		t.Errorf("after %d requests: %+v", len(u.model.Requests()), report.Groups)
	}
	if out := u.modus(1, "eval", "tasks/a", "--model", "fake/silent", "--mode", "code", "--timeout", "50ms"); !strings.Contains(out, "error: the provider gave no reply in 50ms") {
		t.Error(out)
	}
}

func TestEvalCountsWhatErrorsCost(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeTask("a", `"true"`)
	u.write("priced.yaml", "providers: {fake: {wire: chat, price: {input: 10, output: 0}}}")
	paid := calling("list_dir", "{}")
	paid.InputTokens = 1000
	unreported := modeltest.Step{Body: `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"list_dir","arguments":"{}"}}]},` +
		`"finish_reason":"tool_calls"}]}` + "\n\ndata: [DONE]\n\n"}
	u.model.Script(paid, modeltest.Step{Status: 401, Body: `{"error":{"message":"bad key"}}`}, unreported)
	report := u.report(1, "--mode", "code", "--attempts", "2", "-j", "1", "--config", "priced.yaml", "--budget", "1")
	if g := report.Groups[0]; g.Errors != 2 || g.Runs != 0 || report.Usage.Cost != 0.01 || !strings.Contains(report.Runs[1].Detail, "reports no usage") {
		t.Errorf("%+v, of %+v", report.Usage, report.Runs)
	}
}

func TestEvalRefusesBeforeItSpends(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeTask("a", `"true"`)
	u.write("slip/task.yaml", "request: x\nchek: y\n")
	u.write("bare/task.yaml", "request: x\ncheck: y\n")
	for args, cure := range map[string]string{
		"tasks --model fkae/m": `did you mean "fake"`, "tasks --mode code.plna": "code.plan", "tasks --task aa": `did you mean "a"`,
		"tasks --model fake/m,": "extra comma", "tasks --budget 1": "price of fake/m is not known", "tasks --out tasks": "is not empty", "tasks -j 0": "--jobs takes", "--export tasks": "is not empty",
		"slip": `did you mean "check"`, "bare": "needs repo/", "missing": "cannot list the tasks", "tasks/a/repo": "has no task", "tasks --max-steps -1": "--max-steps",
	} {
		if out := u.modus(2, append([]string{"eval"}, strings.Fields(args)...)...); !strings.Contains(out, cure) || len(u.model.Requests()) > 0 {
			t.Errorf("%s: %s", args, out)
		}
	}
}

func TestEvalValidatesTasks(t *testing.T) {
	t.Parallel()
	need(t, "git")
	u := newUser(t)
	u.writeTask("easy", `"true"`)
	u.writeTask("impossible", "echo why; false")
	u.write("tasks/impossible/fix/README", "fixed\n")
	u.writeTask("unfixed", `"false"`)
	u.writeTask("patched", "grep -q fixed README")
	u.write("tasks/patched/fix.patch", "--- a/README\n+++ b/README\n@@ -1 +1 @@\n-start\n+fixed\n")
	out := u.modus(4, "eval", "tasks", "--validate")
	for _, line := range []string{"BAD  easy: its check passes with no change", "BAD  impossible: with the reference fix", "     why", "BAD  unfixed: it has neither", "ok   patched"} {
		if !strings.Contains(out, line) {
			t.Errorf("no %q in\n%s", line, out)
		}
	}
}
