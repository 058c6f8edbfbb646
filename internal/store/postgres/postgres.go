// Package postgres is the store that many machines share.
//
// Every change is one statement that is safe to send again. So a process that
// stalls holds no lock, and one that lost an answer asks once more.
package postgres

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"modus/internal/store"
)

// A page bounds what is in memory, and how long a reader holds a connection.
const (
	pageRecords = 512
	pageBytes   = 1 << 20
)

// Store implements store.Store.
type Store struct {
	name     string // for people; it holds no secret
	writer   string // tells its own notifications from others'
	pool     *pgxpool.Pool
	patience time.Duration
	gaveUp   atomic.Pointer[time.Time]

	leases    leases
	bells     store.Bells
	listening sync.Once

	open       context.Context
	stop       context.CancelFunc
	starting   sync.Mutex
	background sync.WaitGroup
	closing    sync.Once
}

// String names the server and the database.
func (s *Store) String() string { return s.name }

// nonce returns a random number above 0.
func nonce() int64 { return rand.Int64N(math.MaxInt64) + 1 }

// Append implements store.Store.
func (s *Store) Append(session string, records []store.Record, summary *store.Summary) error {
	n := len(records)
	times, types, versions, data := make([]int64, n), make([]string, n), make([]int, n), make([][]byte, n)
	for i, r := range records {
		times[i], types[i], versions[i], data[i] = r.Time.UnixMilli(), r.Type, r.Version, r.Data
	}
	sum := cmp.Or(summary, &store.Summary{})
	token, batch := s.leases.token(session), nonce()
	var outcome string
	err := s.do(func(ctx context.Context) error {
		return s.pool.QueryRow(ctx, `SELECT modus_append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`,
			session, token, batch, s.writer+" "+session, records[0].Seq, times, types, versions, data,
			summary != nil, []byte(sum.Workspace), []byte(sum.Title), sum.Mode, sum.Phase, sum.Waiting, sum.Activity, cmp.Or(sum.Folder, session),
		).Scan(&outcome)
	})
	switch {
	case err != nil:
		return err
	case outcome == "conflict":
		return store.ErrConflict
	case outcome == "fenced":
		return fmt.Errorf("session %s: %w", session, store.ErrFenced)
	}
	s.bells.Ring(session)
	return nil
}

// AppendUnsynced implements store.Store. It waits for the disk all the same:
// this process outlives a crash of the server, and would go on from records that are gone.
func (s *Store) AppendUnsynced(session string, records []store.Record, summary *store.Summary) error {
	return s.Append(session, records, summary)
}

// Sync implements store.Store. Every append has waited already.
func (*Store) Sync(string) error { return nil }

// Read implements store.Store.
func (s *Store) Read(session string, after int64) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		for seq := after; ; {
			page, err := s.readPage(session, seq)
			if err != nil {
				yield(store.Record{}, err)
				return
			}
			size := 0
			for _, record := range page {
				if seq, size = record.Seq, size+len(record.Data); !yield(record, nil) {
					return
				}
			}
			if len(page) < pageRecords && size < pageBytes {
				return
			}
		}
	}
}

// A page ends with the record that takes it past its size.
const pageQuery = `SELECT seq, time, type, version, data FROM (
		SELECT *, sum(octet_length(data)) OVER (ORDER BY seq) - octet_length(data) AS before FROM modus_events
		WHERE session = (SELECT key FROM modus_sessions WHERE id = $1) AND seq > $2::bigint AND seq <= $2::bigint + $3::bigint
	) page WHERE before < $4::bigint ORDER BY seq`

func (s *Store) readPage(session string, after int64) ([]store.Record, error) {
	return collect(s, func(row pgx.CollectableRow) (r store.Record, err error) {
		var millis int64
		err = row.Scan(&r.Seq, &millis, &r.Type, &r.Version, &r.Data)
		r.Time = time.UnixMilli(millis)
		return r, err
	}, pageQuery, session, after, pageRecords, pageBytes)
}

func collect[T any](s *Store, scan pgx.RowToFunc[T], query string, arguments ...any) (all []T, err error) {
	err = s.do(func(ctx context.Context) error {
		rows, err := s.pool.Query(ctx, query, arguments...)
		if err == nil {
			all, err = pgx.CollectRows(rows, scan)
		}
		return err
	})
	return all, err
}

// List implements store.Store.
func (s *Store) List(workspace string) ([]store.Info, error) {
	return collect(s, func(row pgx.CollectableRow) (i store.Info, err error) {
		var where, title []byte
		var millis int64
		err = row.Scan(&i.ID, &where, &title, &i.Mode, &i.Phase, &i.Waiting, &i.Activity, &i.Folder, &millis, &i.Events)
		i.Workspace, i.Title, i.Updated = string(where), string(title), time.UnixMilli(millis)
		return i, err
	}, `SELECT id, workspace, title, mode, phase, waiting, activity, folder, updated, last FROM modus_sessions
		WHERE $1::bytea IN ('', workspace) ORDER BY updated DESC, key DESC`, []byte(workspace))
}

// Has implements store.Store.
func (s *Store) Has(session string) (bool, error) {
	found, err := s.folders(session)
	return len(found) > 0, err
}

// Length implements store.Store.
func (s *Store) Length(session string) (int64, error) {
	found, err := collect(s, pgx.RowTo[int64], `SELECT last FROM modus_sessions WHERE id = $1`, session)
	return append(found, 0)[0], err
}

// Folder implements store.Store.
func (s *Store) Folder(session string) (string, error) {
	found, err := s.folders(session)
	return append(found, session)[0], err
}

func (s *Store) folders(session string) ([]string, error) {
	return collect(s, pgx.RowTo[string], `SELECT folder FROM modus_sessions WHERE id = $1`, session)
}

// Remove implements store.Store. The space is the server's to reuse, and is not wiped.
func (s *Store) Remove(sessions ...string) error {
	err := s.do(func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, `WITH gone AS (DELETE FROM modus_sessions WHERE id = ANY($1) RETURNING id)
			SELECT pg_notify('modus', $2 || ' ' || id) FROM gone`, sessions, s.writer)
		return err
	})
	for _, id := range sessions {
		s.bells.Ring(id)
	}
	return err
}
