package link

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"modus/internal/chat"
)

func TestKeepPaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []time.Duration
		last, fatal := time.Now(), &chat.FatalError{Reason: "no"}
		err := Keep(t.Context(), func(string) {}, func(context.Context) error {
			waits, last = append(waits, time.Since(last)), time.Now()
			switch len(waits) {
			case 13:
				time.Sleep(steadyAfter + time.Second)
				last = time.Now()
			case 14:
				return &chat.RateLimitError{RetryAfter: time.Hour}
			case 15:
				return fatal
			}
			return errors.New("down")
		})
		if !errors.Is(err, fatal) || waits[12] < longestPause/2 || waits[12] > longestPause || waits[13] > firstPause || waits[14] != time.Hour {
			t.Errorf("got %v after the waits %v", err, waits)
		}
	})
}
