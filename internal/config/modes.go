package config

import (
	"maps"
	"slices"
	"strings"

	"modus/internal/core/mode"
	"modus/internal/core/suggest"
)

const (
	maxModes  = 100
	mcpPrefix = "mcp__"
)

var (
	memoryTools    = []string{"memory_search", "memory_read", "memory_write"}
	builtinMembers = map[string][]string{mode.FamilyAgent: {"plan", "fast"}, mode.FamilyCode: {"normal", "team"}}
)

// drafts are the modes as configured, before they inherit.
type drafts struct {
	common      []string // the rails of every mode
	agent, code inherited
	whitelist   []string
	own         []*mode.Mode
}

// inherited is what a family gives each of its modes.
type inherited struct{ rails, tools []string }

func newDrafts() drafts { return drafts{whitelist: defaultWhitelist} }

func newMode(name string) *mode.Mode {
	return &mode.Mode{
		Name:   name,
		Phase:  mode.Execute,
		Memory: mode.Memory{Enabled: mode.Family(name) == mode.FamilyCode},
		Team:   mode.LeadsTeam(name),
	}
}

// find returns the mode with this name, or else what a new one starts as.
func (d *drafts) find(name string) (m *mode.Mode, found bool) {
	if i := slices.IndexFunc(d.own, func(m *mode.Mode) bool { return m.Name == name }); i >= 0 {
		return d.own[i], true
	}
	return newMode(name), false
}

// draft returns the mode with this name, which it adds if need be.
func (d *drafts) draft(name string) *mode.Mode {
	m, found := d.find(name)
	if !found {
		d.own = append(d.own, m)
	}
	return m
}

// lookup returns a copy of a mode, with all that it inherits.
func (d *drafts) lookup(name string) mode.Mode {
	own, _ := d.find(name)
	m := *own
	switch mode.Family(m.Name) {
	case mode.FamilyAgent:
		m.Rails, m.Tools = union(d.agent.rails, m.Rails), union(d.agent.tools, m.Tools)
		if m.Memory.Enabled {
			m.Tools = union(m.Tools, memoryTools)
		}
	case mode.FamilyCode:
		m.Rails, m.Tools = union(d.code.rails, m.Rails), union(d.code.tools, d.whitelist, m.Tools)
	}
	m.Rails, m.Tools = union(d.common, m.Rails), union(m.Tools)
	if !m.Memory.Enabled {
		m.Rails = slices.DeleteFunc(m.Rails, func(name string) bool { return name == "CodingMemoryRail" })
		m.Tools = slices.DeleteFunc(m.Tools, func(name string) bool {
			return strings.Contains(name, "memory_") && !strings.HasPrefix(name, mcpPrefix)
		})
	}
	return m
}

func (d *drafts) modes(rehearsal bool) mode.Set {
	set := make(mode.Set, len(d.own))
	for i, m := range d.own {
		set[i] = d.lookup(m.Name)
		if !rehearsal {
			set[i].Tools = slices.DeleteFunc(set[i].Tools, func(tool string) bool { return tool == "rehearse" })
		}
	}
	return set
}

func (b *builder) setModes(n *node) error {
	d := &b.drafts
	code := fields{
		"rails":            adding(&d.code.rails, b.railName),
		"tools":            into(&d.whitelist, listOf(b.toolName)),
		"embedding_config": b.setCodeEmbedding,
	}
	if b.builtin { // ours are the fixed ones, which no whitelist removes
		code["tools"] = adding(&d.code.tools, b.toolName)
	}
	agent := fields{"rails": adding(&d.agent.rails, b.railName), "tools": adding(&d.agent.tools, b.toolName)}
	return fields{
		"rails":          adding(&d.common, b.railName),
		mode.FamilyAgent: family(agent, b.setMode),
		mode.FamilyCode:  family(code, b.setMode),
		mode.FamilyTeam:  func(n *node) error { return family(b.modeKeys(d.draft(mode.Team)), b.setTeam)(n) },
	}.read(n)
}

// family reads a section that has keys of its own; any other key names a member.
func family(keys fields, setMember setter) setter {
	return func(n *node) error {
		if n.takes(func() *shape { return keys.sectionShape(n, n.probe("name", setMember)) }) {
			return nil
		}
		return n.each(func(item *node) error {
			if _, own := keys[item.name()]; own {
				return keys.set(item)
			}
			switch item.kind {
			case null:
				return nil
			case section:
				return setMember(item)
			}
			return unknownKey(item, slices.Sorted(maps.Keys(keys)))
		})
	}
}

func adding(target *[]string, read func(*node) (string, error)) setter {
	return func(n *node) error {
		names, err := listOf(read)(n)
		*target = union(*target, names)
		return err
	}
}

func (b *builder) setMode(n *node) error {
	if err := checkName(n, "mode"); err != nil {
		return err
	}
	name := n.parent.name() + "." + n.name()
	if name == (mode.Choice{Mode: mode.CodeNormal, Phase: mode.Plan}).String() {
		return n.errorf("%s is %s in the Plan phase; configure modes.%[2]s, or choose another name", name, mode.CodeNormal)
	}
	if _, known := b.drafts.find(name); !known && !b.builtin {
		if near := suggest.Nearest(n.name(), builtinMembers[n.parent.name()]); near != "" {
			b.warn(n.place, "this defines a new mode, %s (did you mean %q?)", name, near)
		}
	}
	m := b.drafts.draft(name)
	if len(b.drafts.own) > maxModes {
		return n.errorf("there are more than %d modes", maxModes)
	}
	return b.modeKeys(m).read(n)
}

func (b *builder) modeKeys(m *mode.Mode) fields {
	return fields{
		"description": into(&m.Description, phrase),
		"prompt":      into(&m.Prompt, prose),
		"phase":       into(&m.Phase, oneOf(mode.Phases)),
		"rails":       adding(&m.Rails, b.railName),
		"tools":       adding(&m.Tools, b.toolName),
		"memory": func(n *node) error {
			return fields{
				"enabled":      into(&m.Memory.Enabled, boolean),
				"is_proactive": into(&m.Memory.Proactive, boolean),
			}.read(n)
		},
		"avatar":                into(&m.Avatar, personName),
		"avatar_principal_name": into(&m.Avatar, personName),
	}
}

func (b *builder) railName(n *node) (string, error) {
	n.takes(func() *shape { return choiceShape(union(b.stack.parts.Rails, []string{"FileSystemRail"})...) })
	name, err := oneLine(n)
	if name == "FileSystemRail" {
		name = "SysOperationRail"
	}
	if err != nil || b.builtin {
		return name, err
	}
	return name, checkPart(n, "rail", name, b.stack.parts.Rails)
}

func (b *builder) toolName(n *node) (string, error) {
	n.takes(func() *shape {
		return eitherShape(choiceShape(b.stack.parts.Tools...), &shape{Type: "string", Pattern: "^" + mcpPrefix})
	})
	name, err := oneLine(n)
	if strings.HasPrefix(name, mcpPrefix) { // only its server knows it
		return name, nil
	}
	name = strings.ToLower(name)
	if err != nil || b.builtin {
		return name, err
	}
	return name, checkPart(n, "tool", name, b.stack.parts.Tools)
}

func checkPart(n *node, what, name string, known []string) error {
	if !slices.Contains(known, name) {
		return n.errorf("%v", suggest.Unknown(what, name, known))
	}
	return nil
}
