package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"modus/internal/model/modeltest"
	"modus/internal/surface/cli"
)

var codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")

// manual returns the README and the pages under docs, by their path.
func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(content)
	}
	return pages
}

func blocksIn(page, language string) (blocks []string) {
	for _, match := range codeBlock.FindAllStringSubmatch(page, -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// configSchema returns a function that checks YAML against what `modus schema` prints.
func configSchema(u *user) func(content string) error {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(u.modus(0, "schema")), &schema); err != nil {
		u.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		u.Fatal(err)
	}
	return func(content string) error {
		var value any
		data, err := yaml.YAMLToJSON([]byte(content))
		if err != nil || json.Unmarshal(data, &value) != nil {
			u.Fatalf("%v in %s", err, content)
		}
		return resolved.Validate(value)
	}
}

func TestDocsConfigsLoadAndFitTheSchema(t *testing.T) {
	t.Parallel()
	u, examples := newUser(t), 0
	validate := configSchema(u)
	for path, page := range manual(t) {
		for _, block := range blocksIn(page, "yaml") {
			if examples++; strings.HasPrefix(block, "# task.yaml") {
				u.write("task/task.yaml", block)
				u.write("task/repo/README", "")
				u.modus(4, "eval", "task", "--validate") // it is read, and has no fix
				continue
			}
			u.write("example.yaml", block)
			if code, out := u.run(binary, "modes", "--config", "example.yaml"); code != 0 || strings.Contains(out, "warning:") {
				t.Errorf("%s:\n%s\n%.500s", path, block, out)
			}
			if err := validate(block); err != nil {
				t.Errorf("%s:\n%s\n%v", path, block, err)
			}
		}
	}
	if examples < 30 {
		t.Errorf("only %d examples were found", examples)
	}
}

func TestTheSchemaRefusesWhatModusDoes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	validate := configSchema(u)
	for content, good := range map[string]bool{
		"x-anchors: {a: 1}\nnetwork: off\nplan:": true, "hooks: {turn_end: make}": true, "confirm: {tools: mcp__a__b}": true, "sandboxes: {a: {type: docker, gpus: all}}": true,
		"modle: x": false, "budget: -1": false, "sandbox: none": false, "network: maybe": false, "plan: {research_budget: -1}": false, "providers: {a: {wire: smoke}}": false,
		"modes: {code: {rails: [LSPRail]}}": false, "modes: {agent: {mine: {phaze: plan}}}": false, "sandboxes: {a: {type: ssh, image: b}}": false,
		"sandboxes: {a: {host: b}}": false, "hooks: {turn_end: [{comand: a}]}": false, "channels: {cli: {bot_token: a}}": false, "model: [a]": false,
	} {
		u.write("example.yaml", content)
		if code, out := u.run(binary, "modes", "--config", "example.yaml"); (code == 0) != good || (validate(content) == nil) != good {
			t.Errorf("%s: the schema says %v, and Modus %.200s", content, validate(content), out)
		}
	}
}

// stopsAt says how far the docs' commands get that need what a test has not got.
var stopsAt = map[string]string{
	"modus --mode":                           "needs a terminal",
	"modus sessions rm k3v7q2":               `no session "k3v7q2"`,
	"modus sandboxes destroy":                "0 sandboxes have an id",
	"modus worker --team farm":               `unknown team "farm"`,
	"modus run --mode code.team --team farm": `unknown team "farm"`,
}

// The lines of a page that start with modus run in order, in one project. Those that would stay running have tests of their own.
func TestDocsCommandsRun(t *testing.T) {
	need(t, "git")
	need(t, "python3")
	need(t, "pdflatex")
	for path, page := range manual(t) {
		lines := slices.DeleteFunc(strings.Split(strings.Join(blocksIn(page, "sh"), ""), "\n"), func(line string) bool {
			return !strings.HasPrefix(line, "modus ") || strings.HasPrefix(line, "modus serve")
		})
		if len(lines) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			u := newReader(t)
			for _, line := range lines {
				code, out := u.run("bash", "-c", strings.NewReplacer("[--json]", "--json", "llama.cpp/local", "fake/m", "ollama/", "fake/").Replace(line))
				ok := code == 0 || code == 3 && strings.Contains(line, "modus run")
				for start, words := range stopsAt {
					ok = ok || strings.HasPrefix(line, start) && strings.Contains(out, words) && !strings.Contains(out, "--help`.")
				}
				if !ok {
					t.Errorf("%s exited with %d:\n%s", line, code, out)
				}
			}
		})
	}
}

// newReader has the files that the docs' commands name, one session, and a model that only as a leader does more than reply.
func newReader(t *testing.T) *user {
	u := newUser(t)
	u.write("go.mod", "module example\n")
	u.write("example.go", "package example\n")
	u.write("docs/plans/paging.md", "# Paging\n\n- [ ] 1. Fix it\n  - check: true\n")
	u.write("papers/study.md", "# Study\n\n## Abstract\n\nShort.\n\n## Introduction\n\nWhy.\n\n## Conclusion\n\nSo.\n")
	u.write("thesis/main.tex", `\documentclass{article}\title{T}\begin{document}\begin{abstract}Short.\end{abstract}\section{Conclusion}So.\end{document}`)
	u.env = append(u.env, "HOME="+os.Getenv("HOME")) // for Go's build cache
	u.model.Respond(func(r modeltest.Request) modeltest.Step {
		switch leads := slices.Contains(r.Listed, "spawn_teammate"); {
		case leads && replies(r) == 0:
			return calling("plan_tool", `{"operation":"create","title":"Port","steps":[{"title":"Look","owner":"leader"}]}`)
		case leads && replies(r) == 1:
			return calling("plan_tool", `{"operation":"update","id":"1","status":"completed"}`)
		}
		return modeltest.Step{Text: "Done."}
	})
	if code, out := u.run("sh", "-c", "git init -q && git add . && git -c user.name=T -c user.email=t@example.invalid commit -qm Start"); code != 0 {
		t.Fatal(out)
	}
	u.modus(0, "run", "hello")
	return u
}

func TestDocsNameEveryCommandAndFlagAndNoOther(t *testing.T) {
	t.Parallel()
	var all strings.Builder
	mention := regexp.MustCompile("`modus ((?:[a-z]+ ?)*)([^`]*)`")
	for path, page := range manual(t) {
		all.WriteString(page)
		for _, match := range mention.FindAllStringSubmatch(page, -1) {
			root := cli.Commands()
			command, rest, _ := root.Find(strings.Fields(match[1]))
			if command == root && len(rest) > 0 {
				t.Errorf("%s: there is no %s", path, match[0])
			}
			for _, flag := range regexp.MustCompile(`(?:^|[ \[])--([a-z-]+)`).FindAllStringSubmatch(match[2], -1) {
				if flag[1] != "help" && command.Flags().Lookup(flag[1]) == nil && !strings.HasPrefix(match[2], "COMMAND") {
					t.Errorf("%s: %s has no --%s", path, match[0], flag[1])
				}
			}
		}
	}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(all.String(), "--"+flag.Name) {
				t.Errorf("no page has --%s of %s", flag.Name, command.CommandPath())
			}
		})
		for _, below := range command.Commands() {
			if below.Hidden || below.Name() == "completion" {
				continue
			}
			if name := strings.TrimPrefix(below.CommandPath(), "modus "); !strings.Contains(all.String(), "`"+name) && !strings.Contains(all.String(), "modus "+name) {
				t.Errorf("no page has %s", below.CommandPath())
			}
			visit(below)
		}
	}
	visit(cli.Commands())
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	link, heading, notInAnchor := regexp.MustCompile(`\]\(([^)\s:#]*)(?:#([^)\s]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\w -]`)
	for path, page := range pages {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(codeBlock.ReplaceAllString(page, ""), "code")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			_, err := os.Stat(target)
			if err != nil || match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[target], -1), func(title []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
			}) {
				t.Errorf("%s: %s leads nowhere", path, match[0])
			}
		}
		if !strings.HasSuffix(path, "README.md") && !strings.Contains(pages["../../README.md"]+pages["../../docs/chat.md"], filepath.Base(path)+")") {
			t.Errorf("%s is in no table of pages", path)
		}
	}
}

// The example rail is compiled as if it were in the tree.
func TestDocsRailCompiles(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	place, err := filepath.Abs("../../internal/rail/linecount/lines.go")
	if err != nil {
		t.Fatal(err)
	}
	u.write("lines.go", blocksIn(manual(t)["../../docs/extending.md"], "go")[0])
	u.write("overlay.json", fmt.Sprintf(`{"Replace": {%q: %q}}`, place, filepath.Join(u.project, "lines.go")))
	if out, err := exec.Command("go", "build", "-overlay", filepath.Join(u.project, "overlay.json"), "modus/internal/rail/linecount").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
