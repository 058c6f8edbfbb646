package app

import (
	"fmt"

	"modus/internal/config"
	"modus/internal/core/event"
)

func (a *App) isLocal() bool { return !config.IsChat(a.options.Channel) }

func (a *App) checkChannel(cfg *config.Config) error {
	if name := a.options.Channel; !cfg.Channels[name].Enabled && (!a.options.ChatOnly || !a.isLocal()) {
		return Usagef("the %s channel is turned off: remove channels.%[1]s.enabled: false from the config", name)
	}
	return nil
}

// ForChat returns a hub for a chat channel, in dir or for "" in this one's workspace. Its App is its own, to be closed.
func (h *Hub) ForChat(channel, dir string, warn func(string)) (*Hub, error) {
	options := h.options
	if options.Channel, options.Warn = channel, warn; dir != "" {
		options.Dir = dir
	}
	options.Attended = false // a chat does not show a wait for the network, so the turn fails and says why
	a, err := Open(options)
	if err != nil {
		return nil, err
	}
	hub, err := a.Hub(h.configFile)
	if err != nil {
		_ = a.Close() // the first fault is the one to mend
	}
	return hub, err
}

func chatKey(chat event.Chat) string {
	return fmt.Sprintf("chat %s %q %q %d", chat.Channel, chat.Conversation, chat.Thread, chat.Number)
}

// ChatID returns the id of a conversation's session, stored or not.
func (h *Hub) ChatID(chat event.Chat) string { return h.keyedID(chatKey(chat)) }

// StartChat is Start for a conversation's session.
func (h *Hub) StartChat(chat event.Chat) (live *Live, release func(), err error) {
	return h.Start(chatKey(chat), Settings{Chat: &chat})
}

// ChatOf returns the conversation that a session belongs to, or nil. A fork belongs to none.
func (h *Hub) ChatOf(id string) (*event.Chat, error) {
	for e, err := range h.Events(id) {
		if started, ok := e.Body.(*event.SessionStarted); ok && started.Chat != nil && h.ChatID(*started.Chat) == id {
			return started.Chat, nil
		}
		return nil, err
	}
	return nil, nil
}

// serves reports whether a detached turn is this hub's to take up, where several share a workspace.
func (h *Hub) serves(id string) bool {
	chat, _ := h.ChatOf(id) // a log that cannot be read says so when it is opened
	if chat == nil {
		return h.isLocal()
	}
	if !h.isLocal() {
		return chat.Channel == h.Channel()
	}
	cfg, err := h.Configuration()
	return err != nil || !cfg.Channels[chat.Channel].Enabled
}

// Bookmark returns the key of the last bookmark on a topic, or "".
func (l *Live) Bookmark(topic string) (string, error) {
	return read(l, func(s *Session) (string, error) { return s.State().Marks[topic], nil })
}

// SetBookmark keeps a surface's place in the session's own log.
func (l *Live) SetBookmark(topic, key string) error {
	return l.act(func(s *Session) (bool, error) {
		if s.State().Seq == 0 {
			return false, ErrNoSession
		}
		return false, s.journal.Append(&event.Marked{Topic: topic, Key: key})
	})
}
