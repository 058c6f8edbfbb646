package feishu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"modus/internal/chat"
	"modus/internal/chat/link"
	"modus/internal/clock"
)

const (
	defaultPingSeconds = 120
	maxUnanswered      = 2
)

// clientConfig comes with the address, and again with pongs.
type clientConfig struct{ PingInterval int64 }

type connection struct {
	*adapter
	socket      *link.Socket
	receive     chat.Receiver
	self        string // the bot's open id
	split       splitEvents
	direct      map[string]bool // by chat; only the queue uses it
	pingSeconds atomic.Int64
	unanswered  atomic.Int32
}

func (a *adapter) Run(ctx context.Context, receive chat.Receiver) error {
	direct := map[string]bool{}
	return link.Keep(ctx, a.warn, func(ctx context.Context) error {
		return (&connection{adapter: a, receive: receive, split: splitEvents{}, direct: direct}).serve(ctx)
	})
}

func (c *connection) serve(ctx context.Context) error {
	// This goes first: the token's route names bad credentials, where the connection's only says "internal error".
	var info struct{ Bot person }
	if err := c.call(ctx, http.MethodGet, "/open-apis/bot/v3/info", nil, &info); err != nil {
		return err
	}
	if c.self = info.Bot.OpenID; c.self == "" {
		return &chat.FatalError{Reason: "the " + c.service + " app has no bot: add the Bot feature in the developer console, and publish a version"}
	}
	var entry struct {
		Data struct {
			URL          string
			ClientConfig clientConfig
		}
	}
	if err := c.do(ctx, http.MethodPost, "/callback/ws/endpoint", "", object{"AppID": c.id, "AppSecret": c.secret}, &entry); err != nil {
		return err
	}
	address, err := url.Parse(entry.Data.URL)
	if err != nil {
		return errors.New("the address of the long connection is no URL")
	}
	if c.socket, err = link.Dial(ctx, entry.Data.URL); err != nil {
		return err
	}
	c.pingSeconds.Store(defaultPingSeconds)
	c.configure(entry.Data.ClientConfig)
	service, _ := strconv.ParseUint(address.Query().Get("service_id"), 10, 32)
	c.socket.Go(func(ctx context.Context) error { return c.keepPinging(ctx, service) })
	return c.socket.Serve(func(raw []byte) error {
		c.unanswered.Store(0)
		if err := c.handle(ctx, raw); err != nil {
			c.warn("skipped a frame: " + err.Error())
		}
		return nil
	})
}

func (c *connection) configure(config clientConfig) {
	if config.PingInterval > 0 {
		c.pingSeconds.Store(min(config.PingInterval, 3600))
	}
}

func (c *connection) keepPinging(ctx context.Context, service uint64) error {
	for c.unanswered.Add(1) <= maxUnanswered {
		c.socket.Send(websocket.MessageBinary, pingFrame(service))
		if clock.Sleep(ctx, time.Duration(c.pingSeconds.Load())*time.Second) != nil {
			return nil //nolint:nilerr // the connection is over, which is no failure of the pings
		}
	}
	return fmt.Errorf("%s answered none of %d pings", c.service, maxUnanswered)
}

func (c *connection) handle(ctx context.Context, raw []byte) error {
	came := time.Now()
	f, err := decodeFrame(raw)
	if err != nil {
		return err
	}
	if f.method != methodData {
		var config clientConfig
		if f.headers["type"] == "pong" && json.Unmarshal(f.payload, &config) == nil {
			c.configure(config)
		}
		return nil
	}
	payload, err := c.split.join(f, came)
	if payload == nil {
		return err
	}
	answer := func(code int) { c.socket.Send(websocket.MessageBinary, f.answer(code, time.Since(came))) }
	var n notice
	err = json.Unmarshal(payload, &n)
	switch {
	case err == nil && n.Header.Type == "im.message.receive_v1":
		c.socket.Queue(func() error { // an answer that is late, or not 200, only brings the message again
			if event, ok := c.said(n); !ok || c.take(ctx, event) {
				answer(http.StatusOK)
			} else {
				answer(http.StatusInternalServerError)
			}
			return nil
		})
	case err == nil && n.Header.Type == "card.action.trigger":
		// A press has three seconds, and an edit made before its answer may be undone.
		answer(http.StatusOK)
		c.socket.Queue(func() error {
			if event, ok := c.pressed(ctx, n); ok {
				c.take(ctx, event)
			}
			return nil
		})
	default:
		answer(http.StatusOK)
	}
	return err
}

func (c *connection) take(ctx context.Context, event chat.Event) bool {
	err := c.receive(ctx, event)
	if err != nil {
		c.warn("an event was not taken: " + err.Error())
	}
	return err == nil
}
