package gateway

import (
	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/core/event"
	"modus/internal/core/text"
)

// sessionsRemembered is how many of a conversation's sessions are searched for events that have come before.
const sessionsRemembered = 8

// conversation is what the logs say of one.
type conversation struct {
	latest event.Chat
	// seen holds the digest of each event's id. It is nil until the first event since the start.
	seen map[string]bool
}

func addressOf(origin event.Chat) chat.Conversation {
	return chat.Conversation{ID: origin.Conversation, Thread: origin.Thread}
}

// recall finds the latest session of each conversation.
func (c *channel) recall() error {
	list, err := c.hub.Sessions(false)
	for _, info := range list {
		origin, _ := c.hub.ChatOf(info.ID) // a damaged log says so when its conversation goes on
		if origin == nil || origin.Channel != c.name {
			continue
		}
		if known := c.conversations[addressOf(*origin)]; known == nil || known.latest.Number < origin.Number {
			c.conversations[addressOf(*origin)] = &conversation{latest: *origin}
		}
	}
	return err
}

func (c *channel) conversationOf(e chat.Event) *conversation {
	known := c.conversations[e.Conversation]
	if known == nil {
		known = &conversation{latest: event.Chat{Channel: c.name, Conversation: e.Conversation.ID, Thread: e.Conversation.Thread, Group: e.Group}}
		c.conversations[e.Conversation] = known
	}
	if known.seen != nil {
		return known
	}
	seen := map[string]bool{}
	for origin := known.latest; origin.Number >= max(0, known.latest.Number+1-sessionsRemembered); origin.Number-- {
		for logged, err := range c.hub.Events(c.hub.ChatID(origin)) {
			if err != nil {
				break // so that /new still gets past a damaged log
			}
			if receipt, ok := logged.Body.(*event.Receipt); ok {
				seen[receipt.Key] = true
			}
		}
	}
	known.seen = seen
	return known
}

// keyOf is an event's idempotency key, whatever the length of its id.
func keyOf(e chat.Event) string { return text.Digest(e.ID) }

// next returns the conversation's session after its latest.
func (v *conversation) next(group bool) event.Chat {
	next := v.latest
	next.Number, next.Group = next.Number+1, next.Group || group
	return next
}

// open returns a conversation's session, which it stores if it is new: a guest's act is judged against its settings.
func (c *channel) open(origin event.Chat) (*app.Live, func(), error) {
	live, release, err := c.hub.StartChat(origin)
	if err != nil || live.View().Seq > 0 {
		return live, release, err
	}
	if err := live.Store("", ""); err != nil {
		release()
		return nil, nil, err
	}
	return live, release, nil
}
