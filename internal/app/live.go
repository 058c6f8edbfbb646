package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"modus/internal/config"
	"modus/internal/core/session"
	"modus/internal/core/transcript"
	"modus/internal/store"
)

const (
	// probeInterval is how soon a session that another process drives is seen to have lost it.
	probeInterval = time.Second
	maxNotes      = 1000
)

// Live is a session that a surface keeps open: it follows the log, whoever
// writes to it, and drives whatever the person's acts call for. It is safe for
// any goroutine, and no slow reader holds it up, since readers take snapshots.
type Live struct {
	ID string

	app      *App
	stop     context.CancelFunc
	woken    chan struct{}
	followed chan struct{} // closed when follow has returned

	acting sync.Mutex // keeps the person's acts in order

	folding  sync.Mutex // guards the next group
	follower *Session
	story    story
	initial  Settings         // for a session that is not stored yet
	defaults session.Settings // what they come to
	held     bool             // another process drives
	pulse    pulse

	mu      sync.Mutex // guards the rest, and is never held for long
	view    View
	config  *config.Config
	stream  stream
	driver  driver
	readers map[chan struct{}]bool
}

// Live opens the session with this id, or for "" a new one.
func (a *App) Live(id string) (*Live, error) {
	db, err := a.store()
	if err != nil {
		return nil, err
	}
	l := &Live{ID: cmp.Or(id, newID()), app: a, woken: make(chan struct{}, 1), followed: make(chan struct{}), readers: map[chan struct{}]bool{}}
	if id == "" {
		db.Begin(l.ID)
	} else if length, err := db.Length(id); err == nil { // reading the log will tell of a fault
		l.story.expect(length)
	}
	l.driver.leaving, l.driver.leave = context.WithCancel(context.Background())
	l.driver.appended = make(chan struct{}, 1)
	unwatch := db.Watch(l.ID, func() {
		nudge(l.woken)
		nudge(l.driver.appended)
	})
	journal := store.Open(db, l.ID)
	journal.Watch(l.story.add)
	onPlan(journal, l.hush)
	l.follower = a.handle(journal)
	l.follower.warn = l.note
	if err := l.catchUp(); err != nil {
		unwatch()
		return nil, err
	}
	l.held = journal.State().Turn.Active && l.follower.Held()
	l.publish()
	ctx, stop := context.WithCancel(context.Background())
	l.stop = stop
	go func() {
		defer close(l.followed)
		defer unwatch()
		l.follow(ctx)
	}()
	return l, nil
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// follow keeps the view up to date. It sets a timer only while another process drives.
func (l *Live) follow(ctx context.Context) {
	for {
		var probe <-chan time.Time
		if view := l.View(); view.Busy() && !view.Driving {
			probe = time.After(probeInterval)
		}
		select {
		case <-ctx.Done():
			return
		case <-l.woken:
			l.refresh()
		case <-probe:
			held := l.app.held(l.ID)
			l.folding.Lock()
			if l.held = held; l.catchUp() == nil {
				l.publish()
			}
			l.folding.Unlock()
		}
	}
}

func (l *Live) refresh() {
	l.folding.Lock()
	defer l.folding.Unlock()
	seen := l.follower.State().Seq
	if err := l.catchUp(); err != nil {
		l.note(err.Error())
	}
	if l.follower.State().Seq != seen {
		l.held = true // someone has just written; if that was no driver, the next probe says so
		l.publish()
	}
}

// catchUp folds in new events, and tells the story anew after a rewind.
func (l *Live) catchUp() error {
	if err := l.follower.Refresh(); err != nil || !l.story.rewound {
		return err
	}
	return l.story.retell(l.follower.journal)
}

// publish makes the follower's state the view.
func (l *Live) publish() {
	s, state := l.follower, l.follower.State()
	next := state.Next()
	due := next != session.Idle && next != session.Wait
	l.mu.Lock()
	driving := l.driver.running && due
	l.mu.Unlock()

	view := View{Status: s.status(func() bool { return driving || l.held }), Asked: state.Asked, Latest: state.Plan, Driving: driving,
		Entries: slices.Clip(l.story.entries), Epoch: l.story.epoch, Files: slices.Clip(l.story.files), PapersRead: slices.Clip(l.story.papers),
		Sheet: transcript.SheetOf(state), Unsent: state.QueuedTexts(), Jobs: state.JobsRunning(), Crew: state.Team}
	if state.Seq == 0 {
		view.Workspace, view.Settings, view.Asked = l.app.Workspace, l.defaults, l.defaults
	}
	if driving {
		view.Turn = TurnRunning // a compaction is no turn
	}
	if l.publishConfig(); s.runtime != nil {
		llm, _ := s.runtime.model(view.Asked.Model) // one that cannot be reached has no known window
		view.Window = llm.Window
	}
	l.setPulse()
	view.Quiet, view.Sampling = l.story.quiet, state.Sampling()
	view.Since, view.Calls, view.Step = l.story.since, slices.Clone(l.story.calls), l.story.step

	l.mu.Lock()
	defer l.mu.Unlock()
	l.stream.advance(view, state.Sampling())
	view.Notes = l.view.Notes
	l.view = view
	l.wake()
}

func (l *Live) publishConfig() {
	if r := l.follower.runtime; r != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.config, l.stream.secrets = r.config, r.secrets
	}
}

// View returns the session as it is now.
func (l *Live) View() View {
	l.mu.Lock()
	defer l.mu.Unlock()
	view := l.view
	l.stream.fill(&view.Progress)
	return view
}

// Changes is signalled whenever View has changed since it was last received
// from. It is closed when ctx ends, or the session is closed.
func (l *Live) Changes(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readers == nil {
		close(changed)
		return changed
	}
	l.readers[changed] = true
	context.AfterFunc(ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.readers[changed] {
			delete(l.readers, changed)
			close(changed)
		}
	})
	return changed
}

// wake is called with mu held.
func (l *Live) wake() {
	for changed := range l.readers {
		nudge(changed)
	}
}

func (l *Live) note(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if notes := l.view.Notes; len(notes) < maxNotes && (len(notes) == 0 || notes[len(notes)-1] != text) {
		l.view.Notes = append(slices.Clip(notes), text)
		l.wake()
	}
}

// Close interrupts a turn that this process drives, and ends what it started.
func (l *Live) Close() error {
	l.acting.Lock()
	defer l.acting.Unlock()
	l.awaitUpkeep()
	err := l.halt()
	l.stop()
	<-l.followed

	l.folding.Lock()
	defer l.folding.Unlock()
	if l.isClosed() {
		return err
	}
	l.stopPulse()
	err = errors.Join(err, l.follower.Close())
	l.mu.Lock()
	defer l.mu.Unlock()
	for changed := range l.readers {
		close(changed)
	}
	l.readers = nil
	return err
}

func (l *Live) isClosed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readers == nil
}
