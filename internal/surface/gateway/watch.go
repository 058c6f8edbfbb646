package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/core/event"
	"modus/internal/store"
)

const (
	// keptUnsent is how long after its last event a session is still looked at for something to send.
	keptUnsent = 7 * 24 * time.Hour
	// sweepEvery catches a turn of another surface that was too quick to change the list.
	sweepEvery = time.Minute
)

// route leads from a session to a conversation.
type route struct {
	hub     *app.Hub
	id      string
	to      chat.Conversation
	replies bool // and not only reviews
}

func (c *channel) routeOf(origin event.Chat) route {
	return route{hub: c.hub, id: c.hub.ChatID(origin), to: addressOf(origin), replies: true}
}

// ownRoutes leads a conversation's latest session to it. What an earlier one does elsewhere stays there.
func (c *channel) ownRoutes(info store.Info) []route {
	origin, _ := c.hub.ChatOf(info.ID)
	if origin == nil || origin.Channel != c.name {
		return nil
	}
	c.receiving.Lock()
	defer c.receiving.Unlock()
	if known := c.conversations[addressOf(*origin)]; known != nil && known.latest.Number > origin.Number {
		return nil
	}
	return []route{c.routeOf(*origin)}
}

func (c *channel) serverRoutes(info store.Info) (routes []route) {
	if c.beatsTo.ID != "" && c.server.IsHeartbeat(info.ID) {
		return []route{{hub: c.server, id: info.ID, to: c.beatsTo, replies: true}}
	}
	if c.reviewsTo.ID == "" || info.Waiting == "" {
		return nil
	}
	if origin, err := c.server.ChatOf(info.ID); origin != nil || err != nil { // a chat's reviews go to that chat
		return nil
	}
	return []route{{hub: c.server, id: info.ID, to: c.reviewsTo}}
}

// watch follows each session of a hub that has a route and has moved, until ctx ends.
func (c *channel) watch(ctx context.Context, hub *app.Hub, routesOf func(store.Info) []route) {
	changes, sweep := hub.Changes(ctx), time.NewTicker(sweepEvery)
	defer sweep.Stop()
	for seen := map[string]int64{}; ctx.Err() == nil; {
		if list, err := hub.Sessions(false); err == nil { // else the next look may do better
			now := make(map[string]int64, len(list))
			for _, info := range list {
				if now[info.ID] = info.Events; info.Events != seen[info.ID] && time.Since(info.Updated) < keptUnsent {
					for _, r := range routesOf(info) {
						c.follow(ctx, r)
					}
				}
			}
			seen = now
		}
		select {
		case <-changes:
		case <-sweep.C:
		}
	}
}

// follow has a route's session delivered until it is at rest. Each route has one courier at a time.
func (c *channel) follow(ctx context.Context, r route) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, running := c.following[r]
	if c.following[r] = true; running {
		return
	}
	c.spawn(func() {
		for c.again(r) {
			err := c.deliver(ctx, r)
			if err != nil && ctx.Err() == nil && !errors.Is(err, app.ErrNoSession) && !errors.Is(err, app.ErrClosed) {
				c.warn(fmt.Sprintf("session %s is not delivered until it next changes: %v", r.id, err))
			}
		}
	})
}

func (c *channel) again(r route) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := c.following[r]
	if c.following[r] = false; !asked {
		delete(c.following, r)
	}
	return asked
}
