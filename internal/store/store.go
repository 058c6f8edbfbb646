// Package store keeps the logs of sessions. A Store holds records and knows
// nothing of their meaning; a Journal joins one session's records to their fold.
package store

import (
	"errors"
	"fmt"
	"iter"
	"time"
)

// Store keeps logs. Any number of processes may use one at once.
type Store interface {
	// Append commits records durably, all or none. It returns ErrConflict
	// unless the first one's Seq is the next in the log. The first record of a
	// log creates the session. A summary, if given, is saved with them.
	Append(session string, records []Record, summary *Summary) error
	// AppendUnsynced is Append with no wait for the disk. The
	// records outlive the process at once, and a loss of power from the next Append or Sync on.
	AppendUnsynced(session string, records []Record, summary *Summary) error
	// Sync waits until all that has been appended to a session is on the disk.
	Sync(session string) error
	// Read yields the records after a seq, in order.
	Read(session string, after int64) iter.Seq2[Record, error]
	// List returns the sessions of a workspace, or all for "", the most recently used first.
	List(workspace string) ([]Info, error)
	// Has reports whether a session exists.
	Has(session string) (bool, error)
	// Length returns the seq of a session's last record, or 0.
	Length(session string) (int64, error)
	// Folder names the folder of a session's files: that of its first Summary, or else its id.
	Folder(session string) (string, error)
	// Remove erases sessions, all or none. The caller holds their leases.
	// An error that wraps ErrTraces means that they are gone all the same.
	Remove(sessions ...string) error
	// Lease makes the caller the session's only driver until it calls release
	// or dies. If there is one already, it returns a *HeldError. A store that
	// hands on the lease of a silent process answers that one's appends with ErrFenced.
	Lease(session string) (release func(), err error)
	// Held reports whether anyone has the session's lease.
	Held(session string) (bool, error)
	// Watch calls wake soon after any process has changed a session, or for ""
	// any session, until stop is called. It may also call it for nothing. Wake must not block.
	Watch(session string, wake func()) (stop func())
	Close() error
}

// Record is an encoded event.
type Record struct {
	Seq     int64
	Time    time.Time
	Type    string
	Version int
	Data    []byte
}

// Summary is a copy of what a list shows of a session's fold, so that listing
// reads no log. Nothing is decided by it alone.
type Summary struct {
	Workspace string `json:"workspace"`
	Title     string `json:"title"`
	Mode      string `json:"mode"`
	Phase     string `json:"phase"`
	Waiting   string `json:"waiting,omitempty"` // the kind of review
	Activity  string `json:"activity,omitempty"`
	// Folder is set once, by a fork, which shares the files of the session that it came from.
	Folder string `json:"-"`
}

// The values of Summary.Activity while a turn is under way.
const (
	Working  = "working"  // or its process has died
	Detached = "detached" // it waits for a server
)

// Info describes a session in a list.
type Info struct {
	ID string `json:"id"`
	Summary
	Updated time.Time `json:"updated"`
	Events  int64     `json:"events"`
	// Damaged says that the end of its log, and so Updated and Events, cannot be read.
	Damaged bool `json:"damaged,omitempty"`
}

// ErrConflict means that someone else appended first.
var ErrConflict = errors.New("the log has moved on")

// ErrFenced means that the caller's lease has gone to someone else.
var ErrFenced = errors.New("this process was silent past storage.lease_timeout and another has taken over, so it writes no more")

// ErrTraces means that the space which removed sessions took could not be wiped.
var ErrTraces = errors.New("the sessions are removed, but some of their text may be left until the next removal")

// HeldError says who drives a session.
type HeldError struct{ Session, Holder string }

func (e *HeldError) Error() string {
	return fmt.Sprintf("session %s is in use by %s", e.Session, e.Holder)
}
