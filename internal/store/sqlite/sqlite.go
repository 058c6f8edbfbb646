// Package sqlite is the default store: one database file for all of a user's
// sessions, and a file lock for each session that is being driven.
//
// An event is committed as a row of its own. Every so often the rows before it
// are compressed into one, a pack, which takes their place in the same table.
package sqlite

import (
	"database/sql"
	"iter"

	"modus/internal/store"
)

// An event's row id is its session's key and its seq in one integer, so a
// session's events lie together, in order, with no second index.
const (
	seqBits = 32
	maxSeq  = 1<<seqBits - 1
	// A page bounds what is in memory, and how long a reader holds the connection.
	pageRecords = 512
	pageBytes   = 1 << 20
)

// Store implements store.Store.
type Store struct {
	dir, path string
	db        *sql.DB
	// readOnly is why the database could be opened only for reading, if so.
	readOnly error

	// wal is the write-ahead log's path, or "" if there is none, and SQLite syncs each commit itself.
	wal string

	watch watch

	findKey, insert, lastID, read *sql.Stmt
	extend                        [maxShortBatch]func() (*sql.Stmt, error) // by the number of records, less one
}

// Read implements store.Store.
func (s *Store) Read(session string, after int64) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		for seq := after; ; {
			page, more, err := readPage(s.read, session, seq)
			for _, record := range page {
				if seq = record.Seq; !yield(record, nil) {
					return
				}
			}
			if err != nil {
				yield(store.Record{}, s.explain(err))
			}
			if !more {
				return
			}
		}
	}
}

// readPage returns some of the records after a seq. With an error, it returns those that precede the fault.
func readPage(read *sql.Stmt, session string, after int64) (page []store.Record, more bool, err error) {
	rows, err := read.Query(session, after)
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	for size := 0; rows.Next(); {
		records, err := scan(rows)
		if err != nil {
			return page, false, err
		}
		if page == nil && len(records) > 1 { // a pack, and as a rule more follow
			page = make([]store.Record, 0, pageRecords+packEvents)
		}
		for _, r := range records {
			if r.Seq > after {
				page, size = append(page, r), size+len(r.Data)
			}
		}
		if len(page) >= pageRecords || size >= pageBytes {
			return page, true, nil
		}
	}
	return page, false, rows.Err()
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.closeWatch()
	return s.db.Close()
}
