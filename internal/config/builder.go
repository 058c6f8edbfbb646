package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"modus/internal/core/mode"
)

const maxResearchBudget = 10_000

// builder applies layers to a Config, one key at a time.
type builder struct {
	*Config
	stack   *stack
	drafts  drafts
	modelAt place
	builtin bool // the layer being applied is ours, and needs no checks
	// defaultModes wait for the end of their layer, which may define them.
	defaultModes []*node
}

func newBuilder(s *stack) *builder {
	b := &builder{Config: defaults(), stack: s, drafts: newDrafts()}
	b.Paths, b.getenv = s.paths, s.getenv
	b.addChats()
	b.addServices()
	b.addModalVariables()
	b.addTelemetryVariables()
	for _, p := range b.providers {
		b.secrets.addVariable(p.keyVariable, b.getenv)
	}
	b.secrets.addVariable("MODUS_TOKEN", b.getenv) // with the server's token, a command could approve itself
	return b
}

func (b *builder) apply(layer *node) error {
	b.builtin = layer == b.stack.layers[0]
	if !b.builtin {
		b.Files = append(b.Files, layer.file)
	}
	keys := b.topKeys()
	err := layer.each(func(n *node) error {
		if holdsAnchors(n) {
			return nil
		}
		return keys.set(n)
	})
	if err != nil {
		return err
	}
	b.Modes = b.drafts.modes(b.Plan.Rehearsal)
	return b.checkDefaultModes()
}

// holdsAnchors reports whether a top-level key is only a place to define anchors.
func holdsAnchors(n *node) bool { return strings.HasPrefix(n.name(), "x-") }

func (b *builder) topKeys() fields {
	return fields{
		"model":          b.setModel,
		"budget":         into(&b.Budget, dollars),
		"providers":      func(n *node) error { return n.each(b.setProvider) },
		"sandbox":        into(&b.Sandbox, oneOf(mode.Sandboxes)),
		"network":        into(&b.Network, boolean),
		"writable_paths": b.setWritablePaths,
		"approval":       into(&b.Approval, oneOf(mode.Approvals)),
		"tools":          fields{"catalog": into(&b.Catalog, oneOf(mode.Catalogs))}.read,
		"plan": fields{
			"policy":          into(&b.Plan.Policy, prose),
			"research_budget": into(&b.Plan.ResearchBudget, upTo(maxResearchBudget)),
			"approve_changes": into(&b.Plan.ApproveChanges, boolean),
			"rehearsal":       into(&b.Plan.Rehearsal, boolean),
			"amendments":      into(&b.Plan.Amendments, oneOf(amendmentPolicies)),
			"always_in_scope": into(&b.Plan.AlwaysInScope, listOf(glob)),
		}.read,
		"confirm": fields{
			"tools":    into(&b.Confirm.Tools, listOf(b.toolName)),
			"commands": into(&b.Confirm.Commands, listOf(command)),
		}.read,
		"modes":            b.setModes,
		"channels":         b.setChannels,
		"embedding_config": b.setEmbedding,
		"skills":           b.setSkills,
		"lsp":              b.setLSP,
		"mcp":              b.setMCP,
		"web":              b.setWeb,
		"services":         b.setServices,
		"sandboxes":        b.setSandboxes,
		"media":            b.setMedia,
		"hooks":            b.setHooks,
		"heartbeat":        b.setHeartbeat,
		"telemetry":        b.setTelemetry,
	}
}

func (b *builder) warn(at place, format string, args ...any) {
	b.Warnings = append(b.Warnings, at.errorf(format, args...).Error())
}

func (b *builder) setWritablePaths(n *node) error {
	templates, err := listOf(writablePath)(n)
	b.WritablePaths = nil
	for _, t := range templates {
		path, err := expand(t.text, b.getenv)
		if err == nil {
			path, err = absolute(path, b.stack.workspace, b.getenv)
		}
		if err != nil {
			b.warn(t.at, "this path is not made writable: %v", err)
			continue
		}
		b.WritablePaths = union(b.WritablePaths, []string{path})
	}
	return err
}

func writablePath(n *node) (template, error) {
	if _, err := filled(n); err != nil {
		return template{}, err
	}
	return readTemplate(n)
}

// filled is oneLine for text that must not be empty.
func filled(n *node) (string, error) {
	text, err := oneLine(n)
	if err == nil && text == "" {
		return "", n.errorf("%s has an empty entry", n.title())
	}
	return text, err
}

func glob(n *node) (string, error) {
	pattern, err := filled(n)
	if err == nil && !doublestar.ValidatePattern(pattern) {
		return "", n.errorf("%q is not a valid glob; close its [ or {", pattern)
	}
	return pattern, err
}

func command(n *node) (string, error) {
	text, err := filled(n)
	return strings.Join(strings.Fields(text), " "), err
}

func (b *builder) setChannels(n *node) error {
	channels := fields{}
	for name := range b.Channels {
		channels[name] = b.setChannel
	}
	return channels.read(n)
}

func (b *builder) setChannel(n *node) error {
	channel := b.Channels[n.name()]
	keys := fields{
		"enabled": into(&channel.Enabled, boolean),
		"default_mode": func(n *node) error {
			name, err := oneLine(n)
			channel.DefaultMode = strings.ToLower(name)
			b.defaultModes = append(b.defaultModes, n)
			return err
		},
	}
	if IsChat(n.name()) {
		maps.Copy(keys, b.chatFields(n))
	}
	err := keys.read(n)
	b.Channels[n.name()] = channel
	return err
}

func (b *builder) checkDefaultModes() error {
	for _, n := range b.defaultModes {
		if _, err := b.Modes.Resolve(n.text, true); err != nil {
			return n.errorf("%v", err)
		}
	}
	b.defaultModes = nil
	return nil
}

// union joins lists in order, without repeats.
func union(lists ...[]string) []string {
	all := []string{}
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}
