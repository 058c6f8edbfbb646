package config

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"modus/internal/core/mode"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

var testParts = Parts{
	Rails: strings.Fields(`RuntimePromptRail ResponsePromptRail SecurityRail SysOperationRail TaskPlanningRail
		AgentModeRail StructuredAskUserRail ConfirmInterruptRail SkillUseRail ProjectMemoryRail SubagentRail LspRail CodingMemoryRail
		SkillEvolutionRail SkillCreateRail HeartbeatRail AvatarPromptRail`),
	Tools: strings.Fields(`read_file write_file edit_file bash job ask_user plan_tool exit_plan_mode enter_plan_mode
		rehearse send_file_to_user web_free_search web_fetch_webpage web_paid_search user_todos
		describe_image transcribe_audio generate_image papers github huggingface writing sandbox research memory_search memory_read memory_write
		spawn_teammate send_message list_members shutdown_member`),
	Wires: []string{"chat", "messages", "responses"},
	Chats: map[string]ChatKeys{
		"discord":  {Required: []string{"bot_token"}},
		"feishu":   {Required: []string{"app_id", "app_secret"}, Optional: []string{"domain"}},
		"slack":    {Required: []string{"bot_token", "app_token"}},
		"telegram": {Required: []string{"bot_token"}},
	},
}

// site is a user's home, a workspace and an environment.
type site struct {
	testing.TB
	paths     Paths
	workspace string
	named     string
	env       map[string]string
}

func newSite(t testing.TB) *site {
	home := t.TempDir()
	return &site{TB: t, paths: Paths{home, home}, workspace: t.TempDir(), env: map[string]string{"MODUS_HOME": home}}
}

func (s *site) write(file, content string) *site {
	s.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
		s.Fatal(err)
	}
	return s
}

func (s *site) user(content string) *site    { return s.write(s.paths.UserFile(), content) }
func (s *site) project(content string) *site { return s.write(ProjectFile(s.workspace), content) }

func (s *site) flag(content string) *site {
	s.named = filepath.Join(s.TempDir(), "extra.yaml")
	return s.write(s.named, content)
}

func (s *site) setenv(name, value string) *site {
	s.env[name] = value
	return s
}

func (s *site) try() (*Config, error) {
	return Load(Options{Workspace: s.workspace, File: s.named, Parts: testParts, Getenv: func(name string) string { return s.env[name] }})
}

func (s *site) load() *Config {
	s.Helper()
	c, err := s.try()
	if err != nil {
		s.Fatal(err)
	}
	return c
}

func (s *site) trust() []string {
	s.Helper()
	_, keys, err := Trust(s.paths, s.workspace, testParts)
	if err != nil {
		s.Fatal(err)
	}
	return keys
}

// settings returns what a Config decides, without where it came from.
func settings(c *Config) Config {
	s := *c
	s.Paths, s.Files, s.Warnings, s.getenv, s.secrets.files = Paths{}, nil, nil, nil, nil
	s.secrets.values, s.secrets.variables = c.Secrets()
	s.Trusted, s.Embeddings.code.at = false, place{}
	return s
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v\nwant an *Error with %q", err, part)
	}
}

func getMode(t testing.TB, c *Config, name string) mode.Mode {
	t.Helper()
	m, ok := c.Modes.Get(name)
	if !ok {
		t.Fatalf("no mode %s", name)
	}
	return m
}

func TestDefaults(t *testing.T) {
	s := newSite(t)
	c := s.load()
	equal(t, []any{c.Model, c.Sandbox, c.Network, c.Approval, c.Catalog}, []any{"", mode.WorkspaceWrite, false, mode.Auto, mode.CatalogAuto})
	equal(t, []any{c.Plan.ResearchBudget, c.Plan.ApproveChanges, c.Plan.Rehearsal, c.Plan.Amendments}, []any{5, true, true, "ask"})
	equal(t, c.Channels["cli"], Channel{true, mode.AgentPlan})
	equal(t, len(c.Files)+len(c.Warnings), 0)
	if left, _ := os.ReadDir(s.paths.DataDir); len(left) > 0 {
		t.Errorf("Load wrote %v", left)
	}
}

func TestLaterLayersWin(t *testing.T) {
	s := newSite(t).setenv("HOME", t.TempDir()).setenv("CACHE", t.TempDir())
	s.user("sandbox: full\napproval: never\nnetwork: on\nplan: {policy: Be brief., research_budget: 9, amendments: record}\n")
	s.project("sandbox: read-only\napproval: ask\nwritable_paths: [out, ~/go, '${CACHE}/x', '${UNSET}/y']\nplan: {research_budget: 2}\n").trust()
	s.flag("approval: auto\ntools: {catalog: stable}\nconfirm: {tools: [], commands: [make   deploy]}\nplan: {always_in_scope: ['*.sum'], approve_changes: no}\n")
	c := s.load()
	equal(t, c.Files, []string{s.paths.UserFile(), ProjectFile(s.workspace), s.named})
	equal(t, []any{c.Sandbox, c.Approval, c.Network, c.Catalog}, []any{mode.ReadOnly, mode.Auto, true, mode.CatalogStable})
	equal(t, c.Plan, Plan{Policy: "Be brief.", ResearchBudget: 2, Rehearsal: true, Amendments: "record", AlwaysInScope: []string{"*.sum"}})
	equal(t, c.Confirm, Confirm{Commands: []string{"make deploy"}})
	equal(t, c.WritablePaths, []string{filepath.Join(s.workspace, "out"), filepath.Join(s.env["HOME"], "go"), filepath.Join(s.env["CACHE"], "x")})
	equal(t, c.Warnings, []string{ProjectFile(s.workspace) + ":3: this path is not made writable: the environment variable UNSET is not set; export it"})
}

func TestBuiltinModes(t *testing.T) {
	c := newSite(t).load()
	equal(t, c.Modes.Names(false)[:5], []string{mode.AgentPlan, mode.AgentFast, mode.CodeNormal, mode.CodeTeam, mode.Team})
	common := strings.Fields("RuntimePromptRail ResponsePromptRail SecurityRail SysOperationRail SkillUseRail ProjectMemoryRail")
	const code = "LspRail CodingMemoryRail AgentModeRail StructuredAskUserRail ConfirmInterruptRail TaskPlanningRail SubagentRail"
	for name, want := range map[string]struct {
		rails, has, lacks string
		phase             mode.Phase
		memory            mode.Memory
		team              bool
	}{
		mode.AgentPlan:  {"TaskPlanningRail SubagentRail", "research", "rehearse", mode.Plan, mode.Memory{Enabled: true, Proactive: true}, false},
		mode.AgentFast:  {"", "memory_search", "research", mode.Execute, mode.Memory{Enabled: true}, false},
		mode.CodeNormal: {code, "rehearse", "spawn_teammate", mode.Execute, mode.Memory{Enabled: true}, false},
		mode.CodeTeam:   {code + " TeamRail", "rehearse", "papers", mode.Execute, mode.Memory{Enabled: true}, true},
		mode.Team: {
			"TaskPlanningRail TeamRail HeartbeatRail AvatarPromptRail SkillCreateRail SkillEvolutionRail",
			"web_free_search", "rehearse", mode.Execute, mode.Memory{}, true,
		},
	} {
		m := getMode(t, c, name)
		equal(t, m.Rails, slices.Concat(common, strings.Fields(want.rails)))
		equal(t, []any{name, m.Phase, m.Memory, m.Team}, []any{name, want.phase, want.memory, want.team})
		known := subset(m.Tools, testParts.Tools)
		if !known || !slices.Contains(m.Tools, want.has) || slices.Contains(m.Tools, want.lacks) || m.Description == "" {
			t.Errorf("%+v: want a description, and known tools with %s and without %s", m, want.has, want.lacks)
		}
	}
}

func TestConfiguredModes(t *testing.T) {
	builtin := newSite(t).load()
	c := newSite(t).user(`
channels: {cli: {default_mode: Code.Review}}
modes:
  agent:
    plan: {phase: execute, rails: [], tools: []}
    notes: {prompt: Take notes., rails: [FileSystemRail, AgentModeRail], tools: [papers, papers, mcp__Tracker__search]}
  code:
    tools: [github]
    Review: {phase: plan, description: Reviews, tools: [writing]}
  team: {phase: plan}
`).load()
	plan := getMode(t, builtin, mode.AgentPlan)
	plan.Phase = mode.Execute
	equal(t, getMode(t, c, mode.AgentPlan), plan)
	equal(t, getMode(t, c, mode.Team).Phase, mode.Plan)
	equal(t, getMode(t, c, mode.CodeNormal).Tools, []string{"rehearse", "send_file_to_user", "github"})
	equal(t, getMode(t, c, "agent.notes"), mode.Mode{
		Name: "agent.notes", Phase: mode.Execute, Prompt: "Take notes.",
		Rails: append(getMode(t, builtin, mode.AgentFast).Rails, "AgentModeRail"), Tools: []string{"papers", "mcp__Tracker__search"},
	})
	equal(t, getMode(t, c, "code.review"), mode.Mode{
		Name: "code.review", Description: "Reviews", Phase: mode.Plan, Memory: mode.Memory{Enabled: true},
		Rails: getMode(t, builtin, mode.CodeNormal).Rails, Tools: []string{"rehearse", "send_file_to_user", "github", "writing"},
	})
	equal(t, c.Channels["cli"].DefaultMode, "code.review")
}

func TestRehearsalOffRemovesTheToolEverywhere(t *testing.T) {
	c := newSite(t).user("modes: {agent: {fast: {tools: [rehearse]}}}").flag("plan: {rehearsal: off}").load()
	for _, m := range c.Modes {
		if slices.Contains(m.Tools, "rehearse") {
			t.Errorf("%s has rehearse", m.Name)
		}
	}
}

func TestDefaultModeTakesEveryName(t *testing.T) {
	s := newSite(t)
	for _, name := range s.load().Modes.Names(true) {
		equal(t, s.user("channels: {cli: {default_mode: " + name + "}}").load().Channels["cli"].DefaultMode, name)
	}
}

func TestJiuwenSwarmExample(t *testing.T) {
	page, err := os.ReadFile("../../../shared/sources/jiuwenswarm-modes.txt")
	if err != nil {
		t.Skip("JiuwenSwarm's page on modes is not beside the repository")
	}
	between := func(from, to string) string {
		_, rest, _ := strings.Cut(string(page), "\n"+from)
		body, _, _ := strings.Cut(rest, to)
		return from + body
	}
	example := between("modes:\n", "Section Reference") + between("channels:\n", "Mode Behavior")
	c := newSite(t).user(example).load()
	equal(t, len(c.Warnings), 0)
	team, _ := c.Team("")
	equal(t, []any{team.Name, team.Temporary, team.PlanFirst, team.Spawn, team.Leader.Name, team.Leader.DisplayName, team.RoundOf("team_leader"), team.Folder, team.Stable},
		[]any{"jiuwen_team", false, false, "inprocess", "team_leader", "Team Leader", Round{200, 10 * time.Minute}, true, true})
	c.Teams = nil
	equal(t, settings(c), settings(newSite(t).load()))
	equal(t, newSite(t).project(example).trust(), []string{"modes.team.jiuwen_team"})
}

func TestUnbuiltSectionsWarnOnlyWhenUsed(t *testing.T) {
	equal(t, len(newSite(t).user("mcp: {}\nservices:\nhooks:\nmodes: {}\nchannels: {cli: {enabled: no}}").load().Warnings), 0)
	c := newSite(t).user("mcp: {a: {command: a}, b: {command: b}}\nservices: {arxiv: {base_url: x}}\nhooks: {turn_end: x}\n" +
		"modes: {team: {t: {lifecycl: persistent}}}").load()
	if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], `config.yaml:4: unknown key "lifecycl" (did you mean "lifecycle"?)`) {
		t.Errorf("warnings: %q", c.Warnings)
	}
}

func TestANearMissOfABuiltInModeIsPointedOut(t *testing.T) {
	if c := newSite(t).user("modes: {agent: {paln: {phase: execute}, review: {}}}").load(); len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], `did you mean "plan"`) {
		t.Errorf("warnings: %q", c.Warnings)
	}
}

func TestExamplesInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(manual), "```yaml\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("no examples")
	}
	for _, block := range blocks {
		example, _, _ := strings.Cut(block, "```")
		c := newSite(t).setenv("HOME", t.TempDir()).setenv("GATEWAY_KEY", "k").setenv("ANTHROPIC_API_KEY", "k").user(example).load()
		if _, err := c.Endpoint(c.Model); err != nil || len(c.Warnings) > 0 {
			t.Errorf("%s\n%v %q", example, err, c.Warnings)
		}
	}
	for name, p := range presets() {
		for _, fact := range []string{name, p.baseURL.text, p.keyVariable, p.defaultModel} {
			if fact != "" && !strings.Contains(string(manual), "`"+fact+"`") {
				t.Errorf("the manual lacks %s", fact)
			}
		}
	}
}
