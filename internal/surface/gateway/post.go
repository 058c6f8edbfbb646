package gateway

import (
	"context"
	"errors"
	"time"

	"modus/internal/chat"
	"modus/internal/clock"
	"modus/internal/core/text"
)

const (
	firstPause   = 200 * time.Millisecond
	longestPause = time.Minute
	longestWait  = time.Hour // that a service can ask for

	maxNotes  = 256
	noteLimit = 30 * time.Second
)

// note is an answer to a command. No log holds it, so it is dropped if it cannot be sent soon.
type note struct {
	to   chat.Conversation
	text string
}

func (c *channel) tell(to chat.Conversation, said string) {
	if said == "" {
		return
	}
	select {
	case c.notes <- note{to, said}:
	default:
	}
}

func (c *channel) sendNotes(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case n := <-c.notes:
			limited, cancel := context.WithTimeout(ctx, noteLimit)
			_ = c.postAll(limited, n.to, n.text) // try has told the operator
			cancel()
		}
	}
}

// parts returns a text as messages that the service takes.
func (c *channel) parts(said string) []string {
	return split(text.Redact(text.Clean(said), c.secrets), c.limits.MaxText)
}

func (c *channel) postAll(ctx context.Context, to chat.Conversation, said string) error {
	for _, part := range c.parts(said) {
		if _, err := c.post(ctx, to, chat.Message{Text: part}); err != nil {
			return err
		}
	}
	return nil
}

// post sends a message. One that the service refuses is passed over, so that it holds up no other.
func (c *channel) post(ctx context.Context, to chat.Conversation, message chat.Message) (id string, err error) {
	if id, err = c.offer(ctx, to, message); isRefusal(err) {
		return "", nil
	}
	return id, err
}

// offer sends a message, and leaves a refusal to its caller.
func (c *channel) offer(ctx context.Context, to chat.Conversation, message chat.Message) (id string, err error) {
	err = c.try(ctx, func() error {
		id, err = c.adapter.Send(ctx, to, message)
		return err
	})
	return id, err
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*chat.RefusedError](err)
	return refused
}

// try makes a request until it works, is refused, or ctx ends. A fatal error stops the channel.
func (c *channel) try(ctx context.Context, request func() error) error {
	for wait, warned := firstPause, false; ; wait = min(2*wait, longestPause) {
		err := request()
		if err == nil || ctx.Err() != nil {
			return err
		}
		if _, fatal := errors.AsType[*chat.FatalError](err); fatal {
			c.fail(err)
			return err
		}
		if isRefusal(err) {
			c.warn("the service refused a message: " + err.Error())
			return err
		}
		asked := time.Duration(0)
		if limit, ok := errors.AsType[*chat.RateLimitError](err); ok {
			asked = min(limit.RetryAfter, longestWait)
		} else if !warned {
			warned = true
			c.warn("a message is not sent yet, and will be tried again: " + err.Error())
		}
		if err := clock.Sleep(ctx, max(wait, asked)); err != nil {
			return err
		}
	}
}
