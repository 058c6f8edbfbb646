// Package routing joins the local store and any servers into one. A session
// lives in one of them for good, and its children live with it.
//
// A session that is local, or known to be new, never waits for a server.
package routing

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"

	"modus/internal/core/session"
	"modus/internal/store"
)

// LocalPrefix starts the names of leases that are no session's, and concern only this machine.
const LocalPrefix = "server."

// Server is a store elsewhere.
type Server struct {
	// Key is comparable, and equal for servers that can share a handle.
	Key  any
	Open func() (store.Store, error)
}

// Options connect a Store to its surroundings.
type Options struct {
	// Servers returns those that may have sessions of a workspace, or for "" of any.
	Servers func(workspace string) []Server
	// Warn is told when a list lacks a server's sessions.
	Warn func(string)
}

// Store implements store.Store.
type Store struct {
	local   store.Store
	options Options

	mu      sync.Mutex
	remotes map[any]*remote
	homes   map[string]store.Store // by top-level session
	leases  map[string]*func()     // the releases of top-level sessions, which Place may change
	watches map[*watch]bool
	closed  bool
}

// New returns a store that takes over local, and opens no server until it is needed.
func New(local store.Store, options Options) *Store {
	return &Store{local: local, options: options, remotes: map[any]*remote{}, homes: map[string]store.Store{},
		leases: map[string]*func(){}, watches: map[*watch]bool{}}
}

func rootOf(id string) string {
	root, _, _ := strings.Cut(id, session.ChildMark)
	return root
}

// home returns the store of a session. One that is nowhere is local.
func (s *Store) home(id string) (store.Store, error) {
	root := rootOf(id)
	s.mu.Lock()
	home := s.homes[root]
	s.mu.Unlock()
	if home != nil {
		return home, nil
	}
	if strings.HasPrefix(id, LocalPrefix) {
		return s.local, nil
	}
	if has, err := s.local.Has(root); has || err != nil {
		return s.settle(root, s.local), nil //nolint:nilerr // a damaged store says so itself, and gives what it can
	}
	var failures []error
	for _, server := range s.options.Servers("") {
		db, err := s.connect(server)
		has := false
		if err == nil {
			has, err = db.Has(root)
		}
		if has {
			return s.settle(root, db), nil
		}
		failures = append(failures, err)
	}
	if err := errors.Join(failures...); err != nil {
		return nil, fmt.Errorf("session %s is not on this machine, and may be a team's: %w", root, err)
	}
	return s.local, nil
}

func (s *Store) settle(root string, home store.Store) store.Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.homes[root] = home
	return home
}

// Begin says that a session is on no server. It is local unless Place says otherwise.
func (s *Store) Begin(id string) { s.settle(id, s.local) }

// BeginBeside says that a session is new, and lives where another does.
func (s *Store) BeginBeside(id, other string) error {
	home, err := s.home(other)
	if err == nil {
		s.settle(id, home)
	}
	return err
}

// Place puts a session that has no record yet on a server, or for nil in the local store. Its lease moves with it.
func (s *Store) Place(id string, server *Server) (err error) {
	home := s.local
	if server != nil {
		if home, err = s.connect(*server); err != nil {
			return err
		}
	}
	s.mu.Lock()
	before, lease := s.homes[id], s.leases[id]
	s.mu.Unlock()
	if before == nil {
		before = s.local
	}
	if lease != nil && before != home {
		release, err := home.Lease(id)
		if err != nil {
			return err
		}
		s.mu.Lock()
		if s.leases[id] == lease { // or else it was given back meanwhile
			release, *lease = *lease, release
		}
		s.mu.Unlock()
		release()
	}
	s.settle(id, home)
	return nil
}

// IsLocal reports whether a session is on no server.
func (s *Store) IsLocal(id string) (bool, error) {
	home, err := s.home(id)
	return home == s.local, err
}

func at[T any](s *Store, id string, ask func(store.Store, string) (T, error)) (answer T, err error) {
	home, err := s.home(id)
	if err != nil {
		return answer, err
	}
	return ask(home, id)
}

// Append implements store.Store.
func (s *Store) Append(id string, records []store.Record, summary *store.Summary) error {
	home, err := s.home(id)
	if err != nil {
		return err
	}
	return home.Append(id, records, summary)
}

// AppendUnsynced implements store.Store.
func (s *Store) AppendUnsynced(id string, records []store.Record, summary *store.Summary) error {
	home, err := s.home(id)
	if err != nil {
		return err
	}
	return home.AppendUnsynced(id, records, summary)
}

// Sync implements store.Store.
func (s *Store) Sync(id string) error {
	home, err := s.home(id)
	if err != nil {
		return err
	}
	return home.Sync(id)
}

// Read implements store.Store.
func (s *Store) Read(id string, after int64) iter.Seq2[store.Record, error] {
	home, err := s.home(id)
	if err != nil {
		return func(yield func(store.Record, error) bool) { yield(store.Record{}, err) }
	}
	return home.Read(id, after)
}

// Has implements store.Store.
func (s *Store) Has(id string) (bool, error) { return at(s, id, store.Store.Has) }

// Length implements store.Store.
func (s *Store) Length(id string) (int64, error) { return at(s, id, store.Store.Length) }

// Folder implements store.Store.
func (s *Store) Folder(id string) (string, error) { return at(s, id, store.Store.Folder) }

// Held implements store.Store.
func (s *Store) Held(id string) (bool, error) { return at(s, id, store.Store.Held) }

// Lease implements store.Store.
func (s *Store) Lease(id string) (func(), error) {
	release, err := at(s, id, store.Store.Lease)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leases[id] = &release
	return sync.OnceFunc(func() {
		s.mu.Lock()
		delete(s.leases, id)
		present := release
		s.mu.Unlock()
		present()
	}), nil
}

// Remove implements store.Store, but is all or none only for sessions that live together.
func (s *Store) Remove(ids ...string) error {
	groups, err := s.byHome(ids)
	if err != nil {
		return err
	}
	for home, own := range groups {
		if home == s.local {
			continue // it goes last: a server is the likelier to fail, and only it can leave traces
		}
		if err := home.Remove(own...); err != nil {
			return err
		}
	}
	if own := groups[s.local]; len(own) > 0 {
		return s.local.Remove(own...)
	}
	return nil
}

func (s *Store) byHome(ids []string) (map[store.Store][]string, error) {
	groups := map[store.Store][]string{}
	for _, id := range ids {
		home, err := s.home(id)
		if err != nil {
			return nil, err
		}
		groups[home] = append(groups[home], id)
	}
	return groups, nil
}
