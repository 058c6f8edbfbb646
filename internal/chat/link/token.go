package link

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrStaleToken marks a call that the service turned down for its access token.
var ErrStaleToken = errors.New("the service did not accept the access token")

// Token keeps an access token, and renews it before it runs out.
type Token struct {
	Fetch func(ctx context.Context) (token string, life time.Duration, err error)

	mu      sync.Mutex
	value   string
	renewAt time.Time
}

// Use makes a call with the token, and once more with a new one if it fails with ErrStaleToken.
func (t *Token) Use(ctx context.Context, call func(token string) error) error {
	token, err := t.otherThan(ctx, "")
	if err != nil {
		return err
	}
	if err = call(token); !errors.Is(err, ErrStaleToken) {
		return err
	}
	if token, err = t.otherThan(ctx, token); err != nil {
		return err
	}
	return call(token)
}

// otherThan lets calls that fail together share one renewal.
func (t *Token) otherThan(ctx context.Context, stale string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.value != stale && time.Now().Before(t.renewAt) {
		return t.value, nil
	}
	value, life, err := t.Fetch(ctx)
	if err != nil {
		return "", err
	}
	// Round(0) keeps to the wall clock, which goes on while a laptop sleeps.
	t.value, t.renewAt = value, time.Now().Add(life-life/10).Round(0)
	return value, nil
}
