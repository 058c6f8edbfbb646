package link

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"modus/internal/chat"
	"modus/internal/clock"
)

const (
	firstPause   = 250 * time.Millisecond
	longestPause = time.Minute
	steadyAfter  = time.Minute
)

// ErrReconnect ends a connection that the service asked us to replace, which is no fault.
var ErrReconnect = errors.New("the service asked for a new connection")

// Keep calls connect again and again, until ctx ends or it gives a *chat.FatalError. The pauses
// between calls grow, and start anew once a connection has lasted.
func Keep(ctx context.Context, warn func(string), connect func(context.Context) error) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := connect(ctx)
		if errors.As(err, new(*chat.FatalError)) {
			return err
		}
		if time.Since(began) > steadyAfter {
			pause = firstPause
		}
		wait := pause/2 + rand.N(pause/2)
		if limited, ok := errors.AsType[*chat.RateLimitError](err); ok {
			wait = max(wait, limited.RetryAfter)
		}
		if err != nil && !errors.Is(err, ErrReconnect) && ctx.Err() == nil {
			warn(fmt.Sprintf("%v; trying again in %v", err, wait.Round(100*time.Millisecond)))
		}
		if clock.Sleep(ctx, wait) != nil {
			return nil //nolint:nilerr // being told to stop is no failure
		}
	}
}
