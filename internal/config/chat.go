package config

import (
	"maps"
	"slices"

	"modus/internal/core/mode"
)

// ChatKeys are the keys that only one service has. One whose name ends in token, secret or key is a secret.
type ChatKeys struct{ Required, Optional []string }

func (k ChatKeys) all() []string { return slices.Concat(k.Required, k.Optional) }

// Chat configures a chat channel, beyond what every channel has.
type Chat struct {
	Workspace string // absolute; "" is the server's
	// AllowFrom and Approvers are the service's ids of people. An approver is served only if AllowFrom has them too.
	AllowFrom, Approvers []string
	Avatar               string // whom the agent stands in for in groups
	ReviewsTo            string // the conversation that gets the reviews of other surfaces
	BaseURL              string
	Keys                 map[string]string
}

// chatDraft is a Chat whose variables are not expanded yet.
type chatDraft struct {
	Chat
	at                 place
	base               string // that a relative workspace starts from
	workspace, baseURL template
	known              ChatKeys
	keys               map[string]template
}

// ChatChannels returns the names of the chat channels.
func (c *Config) ChatChannels() []string { return slices.Sorted(maps.Keys(c.chats)) }

// IsChat reports whether a channel is a chat service, and so not a local surface.
func IsChat(channel string) bool { return channel != "" && !slices.Contains(localChannels, channel) }

// addChats adds the chat channels, each turned off.
func (b *builder) addChats() {
	for name, known := range b.stack.parts.Chats {
		b.Channels[name] = Channel{DefaultMode: mode.AgentPlan}
		b.chats[name] = &chatDraft{known: known, keys: map[string]template{}}
	}
}

// chatFields returns the keys of a chat channel.
func (b *builder) chatFields(n *node) fields {
	b.secrets.collect(n, b.getenv)
	d := b.chats[n.name()]
	d.at, d.base = n.place, b.stack.workspace
	keys := fields{
		"workspace":  into(&d.workspace, writablePath),
		"allow_from": into(&d.AllowFrom, listOf(personID)),
		"approvers":  into(&d.Approvers, listOf(personID)),
		"avatar":     into(&d.Avatar, personName),
		"reviews_to": into(&d.ReviewsTo, oneLine),
		"base_url":   into(&d.baseURL, readTemplate),
	}
	for _, key := range d.known.all() {
		keys[key] = func(n *node) (err error) {
			d.keys[key], err = readTemplate(n)
			return err
		}
	}
	return keys
}

func personID(n *node) (string, error) {
	id, err := filled(n)
	if id == "*" {
		return "", n.errorf("%s takes no wildcard: list each person's id, which the bot tells whoever writes to it", n.title())
	}
	return id, err
}

// ChatAvatar returns whom the agent stands in for in a channel's groups, or "".
func (c *Config) ChatAvatar(name string) string {
	if d := c.chats[name]; d != nil {
		return d.Avatar
	}
	return ""
}

// Chat returns the settings of one of ChatChannels. Variables are expanded only now, so that one channel's fault stops no other.
func (c *Config) Chat(name string) (chat Chat, err error) {
	d := c.chats[name]
	chat = d.Chat
	chat.Keys = map[string]string{}
	for _, key := range d.known.all() {
		if chat.Keys[key], err = d.keys[key].expand(c.getenv); err != nil {
			return Chat{}, err
		}
		if chat.Keys[key] == "" && slices.Contains(d.known.Required, key) {
			return Chat{}, d.at.errorf("channels.%s.%s is missing: see docs/chat-%[1]s.md", name, key)
		}
	}
	if d.baseURL.text != "" {
		if chat.BaseURL, err = (&provider{baseURL: d.baseURL}).url(name, c.getenv); err != nil {
			return Chat{}, err
		}
	}
	if d.workspace.text == "" {
		return chat, nil
	}
	if chat.Workspace, err = d.workspace.expand(c.getenv); err != nil {
		return Chat{}, err
	}
	if chat.Workspace, err = absolute(chat.Workspace, d.base, c.getenv); err != nil {
		return Chat{}, d.workspace.at.errorf("%v", err)
	}
	return chat, nil
}
