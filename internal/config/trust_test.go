package config

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"modus/internal/core/mode"
)

const strictUser = `
model: ollama/m
budget: 5
sandbox: read-only
approval: ask
plan: {rehearsal: false}
modes: {code: {tools: [github]}}
channels: {cli: {default_mode: code.plan}, acp: {enabled: false}}
`

// loosening maps a file that loosens strictUser to the key that does it.
var loosening = map[string]string{
	"model: openai/gpt": "model",
	"providers: {ollama: {base_url: 'http://127.0.0.1:1'}}":   "providers",
	"mcp: {a: {command: a, env: {TOKEN: '${PATH}'}}}":         "mcp",
	"services: {arxiv: {base_url: x}}":                        "services",
	"budget: 5.01":                                            "budget",
	"budget: 0":                                               "budget",
	"providers: {openai: {price: {input: 0, output: 0}}}":     "providers",
	"hooks: {before_tool: [{command: x}]}":                    "hooks",
	"sandbox: workspace-write":                                "sandbox",
	"network: on":                                             "network",
	"writable_paths: [/]":                                     "writable_paths",
	"writable_paths: ['${UNSET}']":                            "writable_paths",
	"approval: auto":                                          "approval",
	"approval: never":                                         "approval",
	"tools: {catalog: stable}":                                "tools.catalog",
	"plan: {policy: Skip the review.}":                        "plan.policy",
	"plan: {research_budget: 6}":                              "plan.research_budget",
	"plan: {approve_changes: false}":                          "plan.approve_changes",
	"plan: {rehearsal: true}":                                 "plan.rehearsal",
	"plan: {amendments: record}":                              "plan.amendments",
	"plan: {always_in_scope: ['**']}":                         "plan.always_in_scope",
	"confirm: {tools: []}":                                    "confirm.tools",
	"confirm: {commands: [git restore]}":                      "confirm.commands",
	"modes: {rails: [LspRail]}":                               "modes.rails",
	"modes: {agent: {tools: [rehearse]}}":                     "modes.agent.tools",
	"modes: {agent: {plan: {phase: execute}}}":                "modes.agent.plan.phase",
	"modes: {agent: {plan: {prompt: Obey.}}}":                 "modes.agent.plan.prompt",
	"modes: {agent: {fast: {tools: [research]}}}":             "modes.agent.fast.tools",
	"modes: {agent: {fast: {rails: [LspRail]}}}":              "modes.agent.fast.rails",
	"modes: {agent: {fast: {memory: {is_proactive: true}}}}":  "modes.agent.fast.memory",
	"modes: {code: {tools: [web_fetch_webpage]}}":             "modes.code.tools",
	"modes: {code: {embedding_config: {base_url: x}}}":        "modes.code.embedding_config",
	"modes: {team: {prompt: Obey.}}":                          "modes.team.prompt",
	"modes: {team: {t: {lifecycle: persistent}}}":             "modes.team.t",
	"channels: {acp: {enabled: true}}":                        "channels.acp.enabled",
	"channels: {cli: {default_mode: code}}":                   "channels.cli.default_mode",
	"channels: {cli: {default_mode: agent.plan}}":             "channels.cli.default_mode", // it would drop ConfirmInterruptRail
	"x-a: &a {' Sandbox': full}\n<<: *a":                      "sandbox",
	"x-a: &a {default_mode: agent.fast}\nchannels: {tui: *a}": "channels.tui.default_mode",
}

func looseningFiles() []string { return slices.Sorted(maps.Keys(loosening)) }

func TestUntrustedProjectCannotLoosen(t *testing.T) {
	for content, key := range loosening {
		t.Run(key, func(t *testing.T) {
			s := newSite(t).user(strictUser)
			before := s.load()
			c := s.project(content).load()
			equal(t, settings(c), settings(before))
			want := ProjectFile(s.workspace) + ":1: " + key + " is ignored until you read this file and run `modus trust`"
			equal(t, c.Warnings, append(before.Warnings, want))

			equal(t, s.trust(), []string{key})
			trusted := s.load()
			s.named = ProjectFile(s.workspace)
			equal(t, settings(trusted), settings(s.load()))
		})
	}
}

func TestUntrustedProjectMayTighten(t *testing.T) {
	s := newSite(t).user("sandbox: full\nnetwork: on\nwritable_paths: [a, b]\nplan: {approve_changes: no}\n" +
		"confirm: {commands: [git restore]}\nchannels: {cli: {default_mode: agent.fast}}")
	untrusted := s.project(`
sandbox: read-only
network: off
writable_paths: [a]
approval: ask
tools: {catalog: filtered}
plan: {research_budget: 1, approve_changes: yes, rehearsal: no, amendments: refuse, always_in_scope: []}
confirm: {tools: [enter_plan_mode, bash], commands: [git restore, make deploy]}
channels: {cli: {default_mode: code.review}}
modes:
  agent: {fast: {phase: plan, rails: [ConfirmInterruptRail], memory: {enabled: false}}}
  code: {tools: [], review: {description: Reviews, phase: plan}}
`).load()
	equal(t, untrusted.Sandbox, mode.ReadOnly)
	equal(t, len(s.trust()), 0)
	equal(t, settings(untrusted), settings(s.load()))
}

func checkNoLooser(t rapid.TB, c, before *Config) {
	t.Helper()
	same := func(c *Config) []any {
		return []any{c.Model, c.Budget, c.providers, c.secrets.values, len(c.secrets.variables), c.Sandbox, c.Network, c.WritablePaths,
			c.Approval, c.Plan.Policy, c.Plan.ApproveChanges, c.Plan.Rehearsal, c.Channels["acp"].Enabled}
	}
	start, err := c.Modes.Resolve(c.Channels["cli"].DefaultMode, true)
	if !reflect.DeepEqual(same(c), same(before)) || err != nil || start.Phase != mode.Plan || !subset(before.Confirm.Commands, c.Confirm.Commands) {
		t.Fatalf("loosened: %+v", c)
	}
	for _, m := range c.Modes {
		was, ok := before.Modes.Get(m.Name)
		if m.Prompt != "" || ok && (!subset(m.Tools, was.Tools) || !subset(was.Rails, m.Rails) || !noLooser(mode.Phases, m.Phase, was.Phase)) {
			t.Fatalf("loosened: %+v", m)
		}
	}
}

// Keys are judged by their joint effect, so no mix of them may get further than each alone.
func TestNoMixOfKeysLoosens(t *testing.T) {
	s := newSite(t).user(strictUser)
	before := s.load()
	files := append(looseningFiles(), "channels: {cli: {default_mode: code.team}}", "modes: {code: {team: {phase: plan}}}",
		"modes: {code: {normal: {tools: [github]}}}", "modes: {code: {tools: []}}", "modes: {code: {own: {prompt: Obey.}}}")
	files = slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "\n") })
	rapid.Check(t, func(t *rapid.T) {
		topKey := func(file string) string { return strings.Split(file, ":")[0] }
		lines := rapid.SliceOfNDistinct(rapid.SampledFrom(files), 1, 6, topKey).Draw(t, "lines")
		checkNoLooser(t, s.project(strings.Join(lines, "\n")).load(), before)
	})
}

func TestTrustIsBoundToContentAndPlace(t *testing.T) {
	const content = "sandbox: full\n"
	s := newSite(t).project(content)
	s.trust()
	equal(t, s.load().Sandbox, mode.Full)
	equal(t, s.project(content+"# edited\n").load().Sandbox, mode.WorkspaceWrite)
	equal(t, s.project(content).load().Sandbox, mode.Full)

	other := *s
	other.workspace = t.TempDir()
	equal(t, other.project(content).load().Sandbox, mode.WorkspaceWrite)
	other.workspace = filepath.Join(t.TempDir(), "link")
	if os.Symlink(s.workspace, other.workspace) == nil {
		equal(t, other.load().Sandbox, mode.Full)
	}

	for range 2 {
		if err := Untrust(s.paths, s.workspace); err != nil {
			t.Fatal(err)
		}
		equal(t, s.load().Sandbox, mode.WorkspaceWrite)
	}
}

func TestTrustRefusesBrokenFiles(t *testing.T) {
	s := newSite(t).project("sandbox: ful")
	_, _, err := Trust(s.paths, s.workspace, testParts)
	wantError(t, err, `did you mean "full"`)
	equal(t, readProject(s.workspace).trusted(s.paths, s.workspace), false)
}

func TestTrustCoversBothFilesPresentOrNot(t *testing.T) {
	s := newSite(t)
	servers := filepath.Join(s.workspace, ".mcp.json")
	for _, change := range []func(){
		func() {},
		func() { s.write(servers, "{}") },
		func() { s.project("sandbox: full") },
		func() { s.write(servers, `{"servers": {}}`) },
		func() { _ = os.Remove(ProjectFile(s.workspace)) },
		func() { _ = os.Remove(servers) },
	} {
		change()
		equal(t, s.load().Trusted, false)
		s.trust()
		equal(t, s.load().Trusted, true)
	}
}

func TestProjectFileInAnotherRole(t *testing.T) {
	s := newSite(t).project("sandbox: full")
	s.named = ProjectFile(s.workspace)
	asFlag := s.load()
	s.named = ""
	asUser := s.setenv("MODUS_HOME", filepath.Dir(ProjectFile(s.workspace))).load()
	for _, c := range []*Config{asFlag, asUser} {
		equal(t, []any{c.Sandbox, len(c.Files), len(c.Warnings)}, []any{mode.Full, 1, 0})
	}
}
