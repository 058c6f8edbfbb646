package session

import (
	"slices"

	"modus/internal/core/event"
)

// history is the conversation as the model sees it, and what waits to join it
// at the next step.
type history struct {
	items     []event.Item
	size      int   // of the items, in bytes
	counted   gauge // of the last request
	compacted bool  // since the last reply
	epoch     int64
	stale     int
	withdrawn []string
	callIDs   map[string]bool
	requests  []event.Item // the person's messages since the last plan ended

	notices, messages []event.Item
	withdrawing       *event.ToolsWithdrawn
}

func (h *history) hasQueued() bool { return len(h.notices)+len(h.messages) > 0 }

func (h *history) add(items ...event.Item) {
	if len(h.items) == cap(h.items) { // append grows a long list by a quarter, which copies it five times over
		h.items = slices.Grow(h.items, len(h.items))
	}
	h.items = append(h.items, items...)
	h.size += sizeOf(items...)
}

func (h *history) deliver() {
	h.add(h.notices...)
	h.add(h.messages...)
	if h.withdrawing != nil {
		h.add(event.Item{Withdrawn: h.withdrawing})
		h.withdrawn = h.withdrawing.Names
	}
	h.notices, h.messages, h.withdrawing = nil, nil, nil
}

// rewrite starts an epoch with these items. Earlier withdrawals go, since they
// may name the tools of a list that is no longer sent.
func (h *history) rewrite(seq int64, items []event.Item) {
	h.items, h.size, h.callIDs = nil, 0, nil
	for _, item := range items {
		if item.Withdrawn == nil {
			h.add(item)
		}
		if item.Result != nil {
			set(&h.callIDs, item.Result.Call, true)
		}
	}
	h.epoch, h.stale, h.withdrawn = seq, len(h.items), nil
}

// Request returns the request that the last step fixed. It stays valid while
// later events are applied.
func (s *State) Request() event.Request {
	h := &s.history
	request := event.Request{Epoch: h.epoch, Withdrawn: h.withdrawn, Items: h.items[:len(h.items):len(h.items)], Stale: h.stale}
	if s.Prompt != nil {
		request.System, request.Tools = s.Prompt.System, s.Prompt.Tools
	}
	return request
}

// Queued counts the messages that the model has not been given yet.
func (s *State) Queued() int { return len(s.history.messages) }

// QueuedTexts returns what those messages say.
func (s *State) QueuedTexts() []string {
	var texts []string
	for _, message := range s.history.messages {
		texts = append(texts, message.User)
	}
	return texts
}
