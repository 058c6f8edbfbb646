package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"modus/internal/config"
	"modus/internal/store"
)

const (
	// MaxOpenSessions is how many sessions a Hub has in memory at once.
	MaxOpenSessions = 2000
	// keptIdle is how long a session stays in memory after its last use.
	keptIdle = time.Minute
)

var (
	// ErrNoSession means that the workspace has no session with that id.
	ErrNoSession = errors.New("there is no such session in this workspace")
	// ErrCrowded means that MaxOpenSessions are in use.
	ErrCrowded = fmt.Errorf("%d sessions are open, which is the limit: try again in a minute", MaxOpenSessions)
)

// Hub is a workspace's sessions for a process that serves many people or tabs.
// They share one Live for each session, which goes on working when they leave.
type Hub struct {
	*App
	configFile string
	stop       context.CancelFunc
	scanned    chan struct{} // closed when scan has returned

	uploading sync.Mutex
	beating   sync.WaitGroup

	mu       sync.Mutex
	open     map[string]*kept // nil once closed
	watchers map[chan struct{}]bool
}

// kept is a session in memory.
type kept struct {
	load  func() (*Live, error)
	live  *Live // once it is loaded
	users int
	idle  *time.Timer
}

// Hub starts to serve the workspace's sessions, and to take up those that are detached.
func (a *App) Hub(configFile string) (*Hub, error) {
	cfg, err := a.Config(configFile)
	if err != nil {
		return nil, err
	}
	if err := a.checkChannel(cfg); err != nil {
		return nil, err
	}
	if a.isLocal() { // a chat channel's would repeat those of the server
		for _, warning := range cfg.Warnings {
			a.options.Warn(warning)
		}
	}
	db, err := a.store()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	h := &Hub{App: a, configFile: configFile, stop: stop, scanned: make(chan struct{}), open: map[string]*kept{}, watchers: map[chan struct{}]bool{}}
	h.startScan(ctx, db)
	h.startBeats(ctx, cfg.Heartbeat)
	return h, nil
}

// Configuration loads the config as it is now.
func (h *Hub) Configuration() (*config.Config, error) { return h.Config(h.configFile) }

// Open returns a stored session of the workspace, which stays open until release is called.
func (h *Hub) Open(id string) (live *Live, release func(), err error) {
	live, release, err = h.borrow(id)
	if err != nil {
		return nil, nil, err
	}
	if view := live.View(); view.Seq == 0 || view.Workspace != h.Workspace {
		release()
		h.evict(id, false)
		return nil, nil, ErrNoSession
	}
	return live, release, nil
}

func (h *Hub) borrow(id string) (*Live, func(), error) {
	if id == "" {
		return nil, nil, ErrNoSession
	}
	h.mu.Lock()
	k := h.open[id]
	switch {
	case h.open == nil:
		h.mu.Unlock()
		return nil, nil, ErrClosed
	case k == nil && len(h.open) >= MaxOpenSessions:
		h.mu.Unlock()
		return nil, nil, ErrCrowded
	case k == nil:
		k = &kept{load: sync.OnceValues(func() (*Live, error) { return h.load(id) }), idle: time.AfterFunc(keptIdle, func() { h.evict(id, false) })}
		h.open[id] = k
	}
	k.users++
	h.mu.Unlock()

	live, err := k.load()
	h.mu.Lock()
	k.live = live
	h.mu.Unlock()
	release := sync.OnceFunc(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		k.users--
		k.idle.Reset(keptIdle)
	})
	if err != nil {
		release()
		h.evict(id, false)
		return nil, nil, err
	}
	return live, release, nil
}

func (h *Hub) load(id string) (*Live, error) {
	live, err := h.Live(id)
	if err != nil {
		return nil, err
	}
	// A session whose config is broken can still be read; its next act says why it cannot go on.
	if view := live.View(); view.Seq > 0 && view.Workspace == h.Workspace {
		_ = live.Configure(Settings{})
	}
	return live, nil
}

// evict closes a session. Unless forced, it leaves one that is in use or at work.
func (h *Hub) evict(id string, forced bool) {
	h.mu.Lock()
	k := h.open[id]
	if k == nil {
		h.mu.Unlock()
		return
	}
	if !forced && (k.users > 0 || k.live != nil && k.live.atWork()) {
		k.idle.Reset(keptIdle)
		h.mu.Unlock()
		return
	}
	k.idle.Stop()
	delete(h.open, id)
	h.mu.Unlock()
	if live, _ := k.load(); live != nil {
		if err := live.Close(); err != nil {
			h.options.Warn(fmt.Sprintf("session %s: %v", id, err))
		}
	}
}

func (l *Live) atWork() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.driver.running || l.view.Jobs && l.driver.done != nil
}

// Delete stops a session if this process drives it, and erases it.
func (h *Hub) Delete(id string) error {
	live, release, err := h.Open(id)
	if err != nil {
		return err
	}
	defer release()
	live.acting.Lock()
	if err = live.halt(); err == nil {
		_, err = h.Remove(id)
	}
	live.acting.Unlock()
	h.evictRemoved(id) // if it was refused, its readers stay
	return err
}

// Load counts the sessions in memory, and those of them that this process is driving.
func (h *Hub) Load() (open, driving int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, k := range h.open {
		if k.live != nil && k.live.View().Driving {
			driving++
		}
	}
	return len(h.open), driving
}

func (h *Hub) drives(info store.Info) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	k := h.open[info.ID]
	return k != nil && k.live != nil && k.live.atWork()
}

// Shutdown closes every session, and leaves the running turns for the next server to
// take up. It waits for the calls that run, and cancels them if ctx ends first.
func (h *Hub) Shutdown(ctx context.Context) error {
	h.stop()
	<-h.scanned
	h.beating.Wait()
	h.mu.Lock()
	all := slices.Collect(maps.Values(h.open))
	h.open = nil
	h.mu.Unlock()
	failures := make([]error, len(all))
	var leaving sync.WaitGroup
	for i, k := range all {
		k.idle.Stop()
		leaving.Go(func() {
			if live, _ := k.load(); live != nil {
				failures[i] = live.leave(ctx)
			}
		})
	}
	leaving.Wait()
	return errors.Join(failures...)
}
