package app

import (
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"modus/internal/agent"
	"modus/internal/chat"
	"modus/internal/chat/dingtalk"
	"modus/internal/chat/discord"
	"modus/internal/chat/feishu"
	"modus/internal/chat/slack"
	"modus/internal/chat/telegram"
	"modus/internal/chat/webhook"
	"modus/internal/config"
	"modus/internal/model"
	chatwire "modus/internal/model/chat"
	"modus/internal/model/messages"
	"modus/internal/model/responses"
	"modus/internal/rail/agentmode"
	"modus/internal/rail/avatar"
	"modus/internal/rail/confirm"
	"modus/internal/rail/files"
	"modus/internal/rail/github"
	"modus/internal/rail/heartbeat"
	"modus/internal/rail/hooks"
	"modus/internal/rail/huggingface"
	"modus/internal/rail/lsp"
	"modus/internal/rail/mcp"
	"modus/internal/rail/media"
	"modus/internal/rail/memory"
	"modus/internal/rail/papers"
	"modus/internal/rail/planning"
	"modus/internal/rail/projectmemory"
	"modus/internal/rail/responseprompt"
	"modus/internal/rail/runtimeprompt"
	"modus/internal/rail/security"
	"modus/internal/rail/sendfile"
	"modus/internal/rail/shell"
	"modus/internal/rail/skills"
	"modus/internal/rail/subagent"
	"modus/internal/rail/targets"
	"modus/internal/rail/teamwork"
	"modus/internal/rail/todos"
	"modus/internal/rail/web"
	writingrail "modus/internal/rail/writing"
)

var wires = map[string]func(model.Endpoint) model.Wire{
	"chat":      chatwire.New,
	"messages":  messages.New,
	"responses": responses.New,
}

func connect(endpoint model.Endpoint) model.Model {
	return model.New(endpoint, wires[endpoint.Wire](endpoint))
}

// chatEntry is one line of the table of chat services.
type chatEntry struct {
	build              func(chat.Settings) (chat.Adapter, error)
	required, optional []string // its own keys in the config
}

var chatTable = map[string]chatEntry{
	"dingtalk": {dingtalk.New, []string{"client_id", "client_secret"}, nil},
	"discord":  {discord.New, []string{"bot_token"}, nil},
	"feishu":   {feishu.New, []string{"app_id", "app_secret"}, []string{"domain"}},
	"slack":    {slack.New, []string{"bot_token", "app_token"}, nil},
	"telegram": {telegram.New, []string{"bot_token"}, nil},
	"webhook":  {webhook.New, []string{"secret", "listen", "reply_url"}, nil},
}

// NewChatAdapter makes the adapter of one of the config's chat channels.
func NewChatAdapter(channel string, settings chat.Settings) (chat.Adapter, error) {
	return chatTable[channel].build(settings)
}

// railEntry is one line of the table of rails. A name may have several lines.
type railEntry struct {
	name  string // "" for a rail that every mode has
	build func(agent.Host) agent.Rail
	// tools are those that a mode can list by name, without the rail.
	tools []string
}

// railTable is in the order of the prompt and of the tool list.
var railTable = []railEntry{
	{"RuntimePromptRail", runtimeprompt.New, nil},
	{"ResponsePromptRail", responseprompt.New, nil},
	{"SecurityRail", security.New, nil},
	{"SysOperationRail", files.New, []string{"read_file", "list_dir", "glob", "grep", "write_file", "edit_file"}},
	{"SysOperationRail", shell.New, []string{"bash", "job"}},
	{"RehearsalRail", shell.Rehearsal, []string{"rehearse"}},
	// Before planning, whose tools a member has in other forms.
	{teamRail, teamwork.New, []string{"spawn_teammate", "send_message", "list_members", "shutdown_member", "review_plan"}},
	{teamRail, teamMemoryRail, nil}, // before the other notes, since it answers /memory for all
	{heartbeatRail, heartbeat.New, nil},
	{avatarRail, avatar.New, nil},
	{"", planning.New, []string{"ask_user", "plan_tool", "exit_plan_mode"}},
	{"TaskPlanningRail", planning.TaskPlanning, nil},
	{"StructuredAskUserRail", planning.StructuredAskUser, nil},
	{"AgentModeRail", agentmode.New, []string{"enter_plan_mode"}},
	{"ConfirmInterruptRail", confirm.New, nil},
	{"ProjectMemoryRail", projectmemory.New, nil},
	{"MemoryRail", memory.New, []string{"memory_search", "memory_read", "memory_write"}},
	{"CodingMemoryRail", memory.Coding, []string{"coding_memory_read", "coding_memory_write", "coding_memory_edit"}},
	{"SkillUseRail", skills.Use, []string{"skill"}},
	{"SkillCreateRail", skills.Create, []string{"skill_create"}},
	{"SkillEvolutionRail", skills.Evolve, []string{"skill_evolve"}},
	{"SubagentRail", subagent.New, []string{"task"}},
	{"ResearchRail", subagent.Research, []string{"research"}},
	{"LspRail", lsp.New, []string{"lsp"}},
	{"WebRail", web.New, []string{"web_free_search", "web_paid_search", "web_fetch_webpage"}},
	{"PapersRail", papers.New, []string{"papers"}},
	{"GitHubRail", github.New, []string{"github"}},
	{"HuggingFaceRail", huggingface.New, []string{"huggingface"}},
	{"WritingRail", writingrail.New, []string{"writing"}},
	{"", writingrail.Provenance, nil},
	{"MultimodalRail", media.Tools, []string{"describe_image", "transcribe_audio", "generate_image"}},
	{"SandboxRail", targets.New, []string{"sandbox"}},
	{"UserTodosRail", todos.New, []string{"user_todos"}},
	{"SendFileRail", sendfile.New, []string{"send_file_to_user"}},
	{"", media.New, nil},
	{"", mcp.New, nil},
	{"", hooks.New, nil}, // last, so that it is the first to see a call
}

// ConfigSchema returns the JSON Schema of a config file, with the names of this binary's parts.
func ConfigSchema() *jsonschema.Schema { return config.Schema(parts()) }

func parts() config.Parts {
	p := config.Parts{Wires: slices.Sorted(maps.Keys(wires)), Chats: map[string]config.ChatKeys{}}
	for name, entry := range chatTable {
		p.Chats[name] = config.ChatKeys{Required: entry.required, Optional: entry.optional}
	}
	for _, entry := range railTable {
		if entry.name != "" && !slices.Contains(p.Rails, entry.name) {
			p.Rails = append(p.Rails, entry.name)
		}
		p.Tools = append(p.Tools, entry.tools...)
	}
	return p
}
