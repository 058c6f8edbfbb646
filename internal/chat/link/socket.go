package link

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/coder/websocket"

	"modus/internal/clock"
)

const (
	dialTimeout = 30 * time.Second
	pongTimeout = 30 * time.Second
	maxFrame    = 8 << 20
	maxQueued   = 256
)

// Socket is one connection. Events wait in a queue, so that a slow one delays no ping or deadline.
type Socket struct {
	*websocket.Conn
	open    context.Context
	end     context.CancelCauseFunc
	queue   chan func() error
	running sync.WaitGroup
}

// Dial connects. The caller must go on to Serve.
func Dial(ctx context.Context, address string) (*Socket, error) {
	dialing, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, _, err := websocket.Dial(dialing, address, &websocket.DialOptions{HTTPClient: client()}) //nolint:bodyclose // Dial owns the body
	if err != nil {
		return nil, withoutURL(err)
	}
	conn.SetReadLimit(maxFrame)
	s := &Socket{Conn: conn, queue: make(chan func() error, maxQueued)}
	s.open, s.end = context.WithCancelCause(ctx)
	return s, nil
}

// Serve hands over each frame until something fails, finishes what is queued, and returns why.
func (s *Socket) Serve(handle func(frame []byte) error) error {
	s.running.Go(func() {
		var err error
		for job := range s.queue {
			if err != nil {
				continue // none may overtake the one that failed
			}
			if err = job(); err != nil {
				s.end(err)
			}
		}
	})
	for s.open.Err() == nil {
		_, frame, err := s.Read(s.open)
		if err == nil {
			err = handle(frame)
		}
		if err != nil {
			s.end(err)
		}
	}
	_ = s.CloseNow() // with no closing frame, so that a session can be resumed
	close(s.queue)
	s.running.Wait()
	return context.Cause(s.open)
}

// Queue runs job after those before it. Its error ends the connection. Only Serve's handle may call it.
func (s *Socket) Queue(job func() error) { s.queue <- job }

// Go runs a task beside the reading. Its context ends with the connection, and so does its error end that.
func (s *Socket) Go(task func(ctx context.Context) error) {
	s.running.Go(func() {
		if err := task(s.open); err != nil {
			s.end(err)
		}
	})
}

// KeepPinging ends a connection that has died in silence.
func (s *Socket) KeepPinging(every time.Duration) {
	s.Go(func(ctx context.Context) error {
		for clock.Sleep(ctx, every) == nil {
			limited, cancel := context.WithTimeout(ctx, pongTimeout)
			err := s.Ping(limited)
			cancel()
			if err != nil {
				return errors.New("the service did not answer a ping")
			}
		}
		return nil
	})
}

// Send writes a frame. It reports nothing: if writing fails the connection is over, and Serve learns why.
func (s *Socket) Send(kind websocket.MessageType, frame []byte) {
	ctx, cancel := context.WithTimeout(s.open, dialTimeout)
	defer cancel()
	_ = s.Write(ctx, kind, frame)
}

// SendJSON sends a value as text.
func (s *Socket) SendJSON(value any) {
	text, err := JSON(value)
	if err != nil {
		s.end(err)
		return
	}
	s.Send(websocket.MessageText, []byte(text))
}
