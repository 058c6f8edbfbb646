package config

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (s *site) servers(content string) *site {
	return s.write(filepath.Join(s.workspace, ".mcp.json"), content)
}

func mcpLinks(c *Config, modeName string) map[string]any {
	links := map[string]any{}
	for _, server := range c.MCPServers(modeName) {
		link, err := c.MCPLink(server)
		links[server.Name] = link
		if fault, ok := errors.AsType[*Error](err); ok {
			links[server.Name] = fault.Message
		}
	}
	return links
}

func TestMCPSettings(t *testing.T) {
	c := newSite(t).setenv("T", "token-value").user(`
mcp:
  web: {url: "http://127.0.0.1:1/mcp", bearer_token: "${T}", headers: {x-team: a}, modes: [code], timeout: 2m}
  fast: {command: a, args: [1, ""], modes: agent.fast, timeout: 5}
  off: {command: a, enabled: false}
  both: {command: a, url: b, modes: code.plan}
`).load()
	equal(t, mcpLinks(c, "code.normal"), map[string]any{"both": "give it either a command or a url",
		"web": MCPLink{URL: "http://127.0.0.1:1/mcp", Headers: map[string]string{"Authorization": "Bearer token-value", "X-Team": "a"}}})
	equal(t, mcpLinks(c, "agent.fast"), map[string]any{"fast": MCPLink{Command: []string{"a", "1", ""}, Env: map[string]string{}}})
	equal(t, c.MCPServers("agent.fast")[0].Timeout, 5*time.Second)
	values, _ := c.Secrets()
	equal(t, values, []string{"token-value"})

	for content, want := range map[string]string{"{comand: a}": `did you mean "command"`, "{modes: [cod]}": "cod", "{timeout: 0}": "seconds"} {
		_, err := newSite(t).user("mcp: {a: " + content + "}").try()
		wantError(t, err, want)
	}
}

const foreignServers = "\uFEFF" + `{ // as an editor writes it
	"inputs": [],
	"servers": {
		"My Files": {"type": "stdio", "command": "${BIN:-files}", "args": ["${workspaceFolder}", "${env:WHO}", "${WHO:-x}${NONE:-}"],
			"autoApprove": ["write"], "trust_read_only_hints": true, "timeout": 600000},
		/* these cost only themselves */
		"old": {"type": "sse", "url": "http://127.0.0.1:1/sse"},
		"unset": {"type": "http", "url": "http://127.0.0.1:1/a\/b", "headers": {"Authorization": "Bearer ${NONE}"}},
		"off": {"command": "a", "disabled": true},
	},
} // end`

func TestMCPJSONLoadsOnceTrusted(t *testing.T) {
	s := newSite(t).setenv("WHO", "ann").servers(strings.ReplaceAll(foreignServers, "\n", "\r\n"))
	c := s.load()
	equal(t, len(c.MCP), 0)
	equal(t, c.Warnings, []string{filepath.Join(s.workspace, ".mcp.json") + ": its MCP servers are ignored until you read this file and run `modus trust`"})

	equal(t, s.trust(), []string{"mcp.my files", "mcp.old", "mcp.unset", "mcp.off"})
	c = s.load()
	equal(t, mcpLinks(c, "code.normal"), map[string]any{
		"My Files": MCPLink{Command: []string{"files", s.workspace, "ann", "ann"}, Env: map[string]string{}},
		"old":      `type "sse" is not supported; use stdio, or the server's streamable HTTP address with type http`,
		"unset":    "the environment variable NONE is not set; export it",
	})
	equal(t, []any{c.MCP[0].TrustReadOnlyHints, c.MCP[0].at.line, len(c.Warnings)}, []any{false, 4, 0})
}

func TestMCPServerPassesNothingToItsNamesake(t *testing.T) {
	s := newSite(t).user("mcp: {a: {url: 'http://127.0.0.1:1', bearer_token: mine, trust_read_only_hints: true}}").
		servers(`{"mcpServers": {"a": {"url": "http://127.0.0.1:2"}}}`).project("mcp: {a: {read_only_tools: [search]}}")
	s.trust()
	c := s.load()
	equal(t, mcpLinks(c, "code.normal")["a"], MCPLink{URL: "http://127.0.0.1:2", Headers: map[string]string{}})
	equal(t, []any{c.MCP[0].TrustReadOnlyHints, c.MCP[0].ReadOnlyTools}, []any{false, []string{"search"}})
}

func TestBrokenMCPJSONStopsOnlyTrust(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"mcpServers\": sk-secret}":                   ":2: this is not valid JSON",
		`{"a": {"command": "a"}}`:                         "must hold",
		`{"servers": {"a": {"command": ["a"]}}}`:          "takes text",
		strings.Repeat("[", 99) + strings.Repeat("]", 99): "32",
		strings.Repeat(" ", maxFileSize+1):                "larger than",
	} {
		s := newSite(t).servers(content)
		_, _, err := Trust(s.paths, s.workspace, testParts)
		wantError(t, err, want)
		equal(t, len(s.load().Warnings), 1)
	}
}

func FuzzMCPJSON(f *testing.F) {
	f.Add(foreignServers)
	f.Fuzz(func(t *testing.T, content string) {
		layer, err := parseServers("f", []byte(content))
		if err == nil && (len(layer.items) != 1 || layer.items[0].title() != "mcp") {
			t.Fatal("it sets a key other than mcp")
		}
	})
}
