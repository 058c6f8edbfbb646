package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"modus/internal/chat"
	"modus/internal/chat/link"
	"modus/internal/clock"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11

	intents = 1<<9 | 1<<12 | 1<<15 // messages in servers, direct messages, and their content

	helloTimeout = 30 * time.Second
	// maxReplays and maxResumes keep one event, or one dead host, from stopping the channel for good.
	maxReplays = 5
	maxResumes = 8
)

var errInvalidSession = errors.New("the session cannot be resumed")

type payload struct {
	Op   int             `json:"op"`
	Data json.RawMessage `json:"d"`
	Seq  int64           `json:"s"`
	Type string          `json:"t"`
}

// session outlives connections. While one is open, only its queue writes the plain fields.
type session struct {
	*adapter
	receive             chat.Receiver
	id, resumeURL, self string
	// seq is that of the last event that was taken, not the last that came: a resume replays the rest.
	seq              atomic.Int64
	replays, resumes int
}

func (a *adapter) Run(ctx context.Context, receive chat.Receiver) error {
	return link.Keep(ctx, a.warn, (&session{adapter: a, receive: receive}).connect)
}

func (s *session) connect(ctx context.Context) error {
	address, greeting, err := s.entrance(ctx)
	if err != nil {
		return err
	}
	socket, err := link.Dial(ctx, strings.TrimRight(address, "/")+"/?v=10&encoding=json")
	if err != nil {
		return err
	}
	interval := make(chan time.Duration, 1)
	var unanswered atomic.Bool
	socket.Go(func(ctx context.Context) error { return s.keepBeating(ctx, socket, interval, &unanswered) })
	return s.ended(socket.Serve(func(frame []byte) error {
		var p payload
		if err := json.Unmarshal(frame, &p); err != nil {
			s.warn("skipped a frame that is not JSON: " + err.Error())
			return nil //nolint:nilerr // one bad frame is not worth the connection
		}
		switch p.Op {
		case opHello:
			var hello struct {
				Interval float64 `json:"heartbeat_interval"`
			}
			if json.Unmarshal(p.Data, &hello) != nil || hello.Interval < 1 || hello.Interval > 3600e3 || greeting == nil {
				return errors.New("the gateway's hello makes no sense")
			}
			interval <- time.Duration(hello.Interval) * time.Millisecond
			socket.SendJSON(greeting)
			greeting = nil
		case opHeartbeat:
			s.beat(socket)
		case opHeartbeatAck:
			unanswered.Store(false)
		case opReconnect:
			return link.ErrReconnect
		case opInvalidSession:
			if string(p.Data) == "true" {
				return link.ErrReconnect
			}
			return errInvalidSession
		case opDispatch:
			if p.Type == "INTERACTION_CREATE" {
				socket.Go(func(context.Context) error { s.acknowledge(ctx, p.Data); return nil })
			}
			socket.Queue(func() error { return s.take(ctx, p) })
		}
		return nil
	}))
}

// entrance says where to connect, and how to answer the hello.
func (s *session) entrance(ctx context.Context) (address string, greeting object, err error) {
	if s.resumes++; s.id != "" && s.resumes <= maxResumes {
		return s.resumeURL, object{"op": opResume, "d": object{"token": s.token, "session_id": s.id, "seq": s.seq.Load()}}, nil
	}
	s.id = ""
	s.seq.Store(0)
	var gateway struct {
		URL   string
		Limit struct {
			Total, Remaining int
			ResetAfter       int64 `json:"reset_after"`
		} `json:"session_start_limit"`
	}
	if err := s.call(ctx, http.MethodGet, "/gateway/bot", nil, &gateway); err != nil {
		return "", nil, err
	}
	if limit := gateway.Limit; limit.Total > 0 && limit.Remaining == 0 { // one more, and Discord resets the token
		return "", nil, &chat.RateLimitError{RetryAfter: time.Duration(limit.ResetAfter) * time.Millisecond}
	}
	properties := object{"os": runtime.GOOS, "browser": "modus", "device": "modus"}
	return gateway.URL, object{"op": opIdentify, "d": object{"token": s.token, "intents": intents, "properties": properties}}, nil
}

func (s *session) keepBeating(ctx context.Context, socket *link.Socket, interval <-chan time.Duration, unanswered *atomic.Bool) error {
	var every time.Duration
	select {
	case every = <-interval:
	case <-time.After(helloTimeout):
		return errors.New("the gateway sent no hello")
	case <-ctx.Done():
		return nil
	}
	for wait := rand.N(every); clock.Sleep(ctx, wait) == nil; wait = every {
		if unanswered.Swap(true) {
			return errors.New("the gateway did not answer a heartbeat")
		}
		s.beat(socket)
	}
	return nil
}

func (s *session) beat(socket *link.Socket) {
	beat := object{"op": opHeartbeat, "d": nil}
	if seq := s.seq.Load(); seq > 0 {
		beat["d"] = seq
	}
	socket.SendJSON(beat)
}

// ended sorts the ends of a connection into those that allow a resume, need a new session, or are final.
func (s *session) ended(err error) error {
	switch code := websocket.CloseStatus(err); code {
	case 4004:
		return &chat.FatalError{Reason: badToken}
	case 4014:
		return &chat.FatalError{Reason: "Discord does not let the bot read messages: turn on Message Content Intent on the Bot page of the Developer Portal"}
	case 4010, 4011:
		return &chat.FatalError{Reason: "Discord wants this bot sharded, which Modus does not do: use a bot that is in fewer than 2,500 servers"}
	case 4012, 4013:
		return &chat.FatalError{Reason: fmt.Sprintf("Discord no longer takes this version of its API or these intents (close code %d): update Modus", code)}
	case 4003, 4007, 4009:
		s.id = ""
	}
	if errors.Is(err, errInvalidSession) {
		s.id = ""
	}
	return err
}

func (s *session) take(ctx context.Context, p payload) error {
	event, ok, err := s.read(p)
	if err != nil {
		s.warn(fmt.Sprintf("skipped a %s that cannot be read: %v", link.Quote(p.Type), err))
	} else if ok {
		if err := s.receive(ctx, event); err != nil {
			if s.replays++; s.replays <= maxReplays {
				return fmt.Errorf("an event was not taken: %w", err)
			}
			s.warn(fmt.Sprintf("gave up on the event %s: %v", event.ID, err))
		}
	}
	s.replays, s.resumes = 0, 0
	s.seq.Store(max(s.seq.Load(), p.Seq))
	return nil
}
