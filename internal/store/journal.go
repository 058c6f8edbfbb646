package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"modus/internal/core/event"
	"modus/internal/core/session"
)

// Journal is one session's log together with its fold. It is for one
// goroutine; each process or surface that follows a session has its own.
type Journal struct {
	ID string

	store    Store
	state    session.State
	lineage  session.Lineage
	unsynced []event.Event  // folded, but not yet told
	own      map[int64]bool // the seqs that it committed, until they are told
	watchers []func(event.Event)
}

// Load folds a session's log. A session that does not exist yet has an empty one.
func Load(store Store, id string) (*Journal, error) {
	j := Open(store, id)
	return j, j.Refresh()
}

// Open returns a journal that has read nothing yet, so that a watcher can see the whole log.
func Open(store Store, id string) *Journal {
	return &Journal{ID: id, store: store, own: map[int64]bool{}}
}

// Wrote reports, to a watcher, whether this journal committed the event.
func (j *Journal) Wrote(e event.Event) bool { return j.own[e.Seq] }

func (j *Journal) claim(records []Record) {
	for _, record := range records {
		j.own[record.Seq] = true
	}
}

// State returns the fold. Only the journal changes it.
func (j *Journal) State() *session.State { return &j.state }

// Watch calls watcher with each later event, once it is committed and folded.
func (j *Journal) Watch(watcher func(event.Event)) { j.watchers = append(j.watchers, watcher) }

// Refresh folds in what others have appended. After a rewind the log is folded
// anew, once for however many there are.
func (j *Journal) Refresh() error {
	var last int64
	var untold []event.Event
	for e, err := range Events(j.store, j.ID, j.state.Seq) {
		if err != nil {
			return err
		}
		if !j.lineage.Note(e) && last == 0 {
			j.apply(e)
		} else if last = e.Seq; len(j.watchers) > 0 {
			untold = append(untold, e)
		}
	}
	if last == 0 {
		return nil
	}
	state, _, err := fold(Events(j.store, j.ID, 0), last, &j.lineage)
	if err != nil {
		return err
	}
	j.state = state
	j.tell(untold...)
	return nil
}

// Await returns once the log has moved on, or ctx has ended.
func (j *Journal) Await(ctx context.Context) error {
	woken := make(chan struct{}, 1)
	defer j.store.Watch(j.ID, func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	})()
	for seen := j.state.Seq; ; {
		if err := j.Refresh(); err != nil || j.state.Seq != seen {
			return err
		}
		select {
		case <-woken:
		case <-ctx.Done():
			return nil
		}
	}
}

// Append commits events that hold whatever others have appended meanwhile.
func (j *Journal) Append(bodies ...event.Body) error {
	return j.Update(func(*session.State) ([]event.Body, error) { return bodies, nil })
}

// Update commits the events that decide returns, provided that the state it
// saw is still the latest. If it is not, decide runs again.
func (j *Journal) Update(decide func(*session.State) ([]event.Body, error)) error {
	return j.update(decide, true)
}

// UpdateAhead is Update for events that another commit is about to follow, and
// that cause nothing before it. They share its wait for the disk, and the
// watchers are told of them after it.
func (j *Journal) UpdateAhead(decide func(*session.State) ([]event.Body, error)) error {
	return j.update(decide, false)
}

// Sync waits for the disk in place of the commit that UpdateAhead expects, and tells the watchers.
func (j *Journal) Sync() error {
	if len(j.unsynced) == 0 {
		return nil
	}
	err := j.store.Sync(j.ID)
	if err == nil {
		j.tell()
	}
	return err
}

func (j *Journal) update(decide func(*session.State) ([]event.Body, error), sync bool) error {
	return j.retry(func() error {
		bodies, err := decide(&j.state)
		if err != nil || len(bodies) == 0 {
			return err
		}
		records, events, err := encode(j.state.Seq, bodies)
		if err != nil {
			return err
		}
		summary := summaryAfter(&j.state, events)
		if sync || slices.ContainsFunc(events, endsTurn) {
			if err = j.store.Append(j.ID, records, summary); err == nil {
				j.claim(records)
				j.apply(events...)
			}
			return err
		}
		if err = j.store.AppendUnsynced(j.ID, records, summary); err == nil {
			j.claim(records)
			for _, e := range events {
				j.state.Apply(e)
			}
			j.unsynced = append(j.unsynced, events...)
		}
		return err
	})
}

// retry catches up and commits again for as long as others commit first.
func (j *Journal) retry(commit func() error) error {
	for {
		if err := commit(); !errors.Is(err, ErrConflict) {
			return err
		}
		seen := j.state.Seq
		if err := j.Refresh(); err != nil {
			return err
		}
		if j.state.Seq == seen {
			return fmt.Errorf("session %s was removed while in use", j.ID)
		}
	}
}

func (j *Journal) apply(events ...event.Event) {
	j.tell()
	for _, e := range events {
		j.state.Apply(e)
		j.tell(e)
	}
}

// tell tells the watchers of what was waiting for a later commit, and then of events.
func (j *Journal) tell(events ...event.Event) {
	if len(j.unsynced) > 0 {
		events, j.unsynced = append(j.unsynced, events...), nil
	}
	for _, e := range events {
		for _, watcher := range j.watchers {
			watcher(e)
		}
		delete(j.own, e.Seq)
	}
}

// endsTurn reports whether an event is one that no other has to follow.
func endsTurn(e event.Event) bool {
	_, ends := e.Body.(*event.TurnEnded)
	return ends
}
