package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/core/text"
)

const (
	maxAttachments = 10
	maxFileBytes   = 20 << 20
	downloadLimit  = time.Minute
	maxNameBytes   = 100

	// In strangerPause, a stranger is answered once, and maxStrangers of them are.
	strangerPause = 10 * time.Minute
	maxStrangers  = 20
)

// strangers holds when each was last answered.
type strangers map[string]time.Time

func (s *strangers) admit(id string, now time.Time) bool {
	if *s == nil {
		*s = strangers{}
	}
	maps.DeleteFunc(*s, func(_ string, at time.Time) bool { return now.Sub(at) >= strangerPause })
	if _, told := (*s)[id]; told || len(*s) >= maxStrangers {
		return false
	}
	(*s)[id] = now
	return true
}

// receive acts on an event. It fails only if the same event could do better later.
func (c *channel) receive(ctx context.Context, e chat.Event) error {
	c.receiving.Lock()
	defer c.receiving.Unlock()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case e.ID == "" || e.Sender == "" || e.Group && !e.Mentioned && e.Pressed == "":
		return nil
	case !slices.Contains(c.settings.AllowFrom, e.Sender):
		if c.strangers.admit(e.Sender, time.Now()) {
			c.tell(e.Conversation, "Your id is `"+text.Line(e.Sender, maxNameBytes)+"`.")
		}
		return nil
	}
	v, digest := c.conversationOf(e), text.Digest(keyOf(e))
	if v.seen[digest] {
		return nil
	}
	if e.Group && !v.latest.Group { // what was said in private stays out of it
		v.latest = v.next(true)
	}
	said, err := (&act{channel: c, conversation: v, event: e, guest: !slices.Contains(c.settings.Approvers, e.Sender)}).do(ctx)
	switch {
	case errors.Is(err, app.ErrRepeated), errors.Is(err, app.ErrKeyReused):
	case errors.Is(err, app.ErrClosed), errors.Is(err, app.ErrCrowded), err != nil && ctx.Err() != nil:
		return err
	case err != nil:
		c.tell(e.Conversation, "Not done: "+err.Error()+".")
	default:
		c.tell(e.Conversation, said)
	}
	v.seen[digest] = true
	return nil
}

// attach keeps an event's files in the workspace, and returns their mentions.
func (c *channel) attach(ctx context.Context, attachments []chat.Attachment) (mentions string, err error) {
	if len(attachments) > maxAttachments {
		return "", fmt.Errorf("a message takes at most %d files: send the rest in another", maxAttachments)
	}
	ctx, cancel := context.WithTimeout(ctx, downloadLimit)
	defer cancel()
	for _, attachment := range attachments {
		content, err := download(ctx, attachment)
		if err != nil {
			return "", fmt.Errorf("%s: %w", text.Line(attachment.Name, maxNameBytes), err)
		}
		path, err := c.hub.Upload(attachment.Name, content)
		if err != nil {
			return "", err
		}
		mentions += " @" + path
	}
	return mentions, nil
}

func download(ctx context.Context, attachment chat.Attachment) ([]byte, error) {
	tooLarge := fmt.Errorf("it is past the limit of %d MiB: send a smaller file", maxFileBytes>>20)
	if attachment.Size > maxFileBytes {
		return nil, tooLarge
	}
	body, err := attachment.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	content, err := io.ReadAll(io.LimitReader(body, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, tooLarge
	}
	return content, err
}
