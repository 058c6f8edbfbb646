// Package gateway serves sessions in chat services. It holds all that their adapters have in
// common, and keeps no state but what is in the sessions' logs.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/config"
	"modus/internal/core/text"
)

// Options say what to serve.
type Options struct {
	// Server is the hub of `modus serve`. Its config names the channels, and its reviews and heartbeats can go to them.
	Server     *app.Hub
	NewAdapter func(channel string, settings chat.Settings) (chat.Adapter, error)
	Warn       func(string)
	// Ended, if set, is called once no channel is served any more.
	Ended func()
	// Grace is how long the calls that run may take to end when a channel stops.
	Grace time.Duration
}

// channel is one service at work.
type channel struct {
	name     string
	settings config.Chat
	adapter  chat.Adapter
	limits   chat.Limits
	secrets  []string
	warn     func(string)
	hub      *app.Hub // its own sessions
	server   *app.Hub
	// reviewsTo and beatsTo get what comes from the server's sessions, unless their ID is "".
	reviewsTo, beatsTo chat.Conversation

	fail    context.CancelCauseFunc
	working sync.WaitGroup
	notes   chan note

	receiving     sync.Mutex // guards the next group
	conversations map[chat.Conversation]*conversation
	strangers     strangers

	mu        sync.Mutex
	following map[route]bool // true if it has been asked for again
}

// Start serves each enabled chat channel until ctx ends or stop is called, which waits for them.
// A channel that fails says why and stops alone.
func Start(ctx context.Context, options Options) (stop func()) {
	cfg, err := options.Server.Configuration()
	if err != nil {
		options.Warn("no chat channel is served: " + err.Error())
		cfg = &config.Config{}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, name := range cfg.ChatChannels() {
		if !cfg.Channels[name].Enabled {
			if cfg.Heartbeat.Channel == name {
				options.Warn(fmt.Sprintf("heartbeat.target is %s, which is off: set channels.%[1]s.enabled: true", name))
			}
			continue
		}
		c := &channel{name: name, server: options.Server, notes: make(chan note, maxNotes),
			conversations: map[chat.Conversation]*conversation{}, following: map[route]bool{}}
		c.secrets, _ = cfg.Secrets()
		c.warn = func(message string) { options.Warn(name + ": " + text.Redact(message, c.secrets)) }
		running.Go(func() {
			if err := c.serve(ctx, cfg, options); err != nil && ctx.Err() == nil {
				c.warn("the channel has stopped: " + err.Error())
			}
		})
	}
	if options.Ended != nil {
		go func() {
			running.Wait()
			options.Ended()
		}()
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (c *channel) serve(ctx context.Context, cfg *config.Config, options Options) (err error) {
	if err := c.configure(cfg, options); err != nil {
		return err
	}
	if c.hub, err = c.server.ForChat(c.name, c.settings.Workspace, c.warn); err != nil {
		return err
	}
	ctx, c.fail = context.WithCancelCause(ctx)
	defer func() {
		c.fail(nil)
		c.working.Wait()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), options.Grace)
		defer cancel()
		if err := errors.Join(c.hub.Shutdown(grace), c.hub.Close()); err != nil {
			c.warn(err.Error())
		}
	}()
	if err := c.recall(); err != nil {
		return err
	}
	c.spawn(func() { c.sendNotes(ctx) })
	c.spawn(func() { c.watch(ctx, c.hub, c.ownRoutes) })
	if c.reviewsTo.ID != "" || c.beatsTo.ID != "" {
		c.spawn(func() { c.watch(ctx, c.server, c.serverRoutes) })
	}
	c.spawn(func() {
		c.fail(c.adapter.Run(ctx, func(_ context.Context, e chat.Event) error { return c.receive(ctx, e) }))
	})
	<-ctx.Done()
	return context.Cause(ctx)
}

func (c *channel) configure(cfg *config.Config, options Options) (err error) {
	if c.settings, err = cfg.Chat(c.name); err != nil {
		return err
	}
	if c.adapter, err = options.NewAdapter(c.name, chat.Settings{BaseURL: c.settings.BaseURL, Keys: c.settings.Keys, Warn: c.warn}); err != nil {
		return err
	}
	c.limits, c.reviewsTo = c.adapter.Limits(), parseConversation(c.settings.ReviewsTo)
	if beats := cfg.Heartbeat; beats.Channel == c.name {
		if c.beatsTo = parseConversation(beats.Conversation); c.beatsTo.ID == "" {
			c.beatsTo = c.reviewsTo
		}
		if c.beatsTo.ID == "" {
			c.warn(fmt.Sprintf("heartbeat.target names no conversation: write %s:ID, with the id that !status shows", c.name))
		}
	}
	if len(c.settings.AllowFrom) == 0 {
		c.warn("allow_from is empty, so nobody is served: write to the bot, and it tells you your id")
	}
	for _, id := range c.settings.Approvers {
		if !slices.Contains(c.settings.AllowFrom, id) {
			c.warn(fmt.Sprintf("the approver %s is not served: add them to allow_from", id))
		}
	}
	return nil
}

// spawn runs a part of the channel, whose crash must not take down the server.
func (c *channel) spawn(work func()) {
	c.working.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				c.fail(fmt.Errorf("it crashed, which is a bug in Modus: %v", cause))
			}
		}()
		work()
	})
}

// parseConversation reads ID or ID/THREAD.
func parseConversation(written string) chat.Conversation {
	id, thread, _ := strings.Cut(written, "/")
	return chat.Conversation{ID: id, Thread: thread}
}

func formatConversation(to chat.Conversation) string {
	return strings.TrimSuffix(to.ID+"/"+to.Thread, "/")
}
