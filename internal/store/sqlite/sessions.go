package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	codes "modernc.org/sqlite/lib"

	"modus/internal/store"
)

const (
	summaryColumns = `s.id, workspace, title, mode, phase, waiting, activity, folder`
	ownRows        = `id BETWEEN s.key << 32 AND (s.key << 32) + 0xffffffff`
	listQuery      = `SELECT ` + summaryColumns + `, e.time, e.id
		FROM sessions s JOIN events e ON e.id = (SELECT max(id) FROM events WHERE ` + ownRows + `)`
	ofWorkspace = ` WHERE ?1 IN ('', workspace) ORDER BY s.key DESC`
)

// List implements store.Store.
func (s *Store) List(workspace string) ([]store.Info, error) {
	list, err := s.list(listQuery+ofWorkspace, workspace)
	if codeOf(err) == codes.SQLITE_CORRUPT { // ask one by one, so that a damaged log hides no other
		list, err = s.list(`SELECT `+summaryColumns+`, 0, 0 FROM sessions s`+ofWorkspace, workspace)
		for i := range list {
			if one, _ := s.list(listQuery+` WHERE s.id = ?1`, list[i].ID); len(one) == 1 {
				list[i] = one[0]
			} else {
				list[i].Damaged = true
			}
		}
	}
	slices.SortStableFunc(list, func(a, b store.Info) int { return b.Updated.Compare(a.Updated) })
	return list, s.explain(err)
}

func (s *Store) list(query, argument string) ([]store.Info, error) {
	rows, err := s.db.Query(query, argument)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []store.Info{}
	for rows.Next() {
		var i store.Info
		var millis int64
		if err := rows.Scan(&i.ID, &i.Workspace, &i.Title, &i.Mode, &i.Phase, &i.Waiting, &i.Activity, &i.Folder, &millis, &i.Events); err != nil {
			return nil, errDamagedRow
		}
		i.Updated, i.Events = time.UnixMilli(millis), i.Events&maxSeq
		list = append(list, i)
	}
	return list, rows.Err()
}

// Has implements store.Store.
func (s *Store) Has(session string) (bool, error) {
	err := s.findKey.QueryRow(session).Scan(new(int64))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, s.explain(err)
}

// Length implements store.Store.
func (s *Store) Length(session string) (int64, error) {
	var base, last int64
	err := s.findKey.QueryRow(session).Scan(&base)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	} else if err == nil {
		err = s.lastID.QueryRow(base, base+maxSeq).Scan(&last)
	}
	return last & maxSeq, s.explain(err)
}

// Folder implements store.Store.
func (s *Store) Folder(session string) (folder string, err error) {
	err = s.db.QueryRow(`SELECT folder FROM sessions WHERE id = ?`, session).Scan(&folder)
	if errors.Is(err, sql.ErrNoRows) {
		return session, nil
	}
	return folder, s.explain(err)
}

// Remove implements store.Store.
func (s *Store) Remove(sessions ...string) error {
	err := s.transact(func(tx *sql.Tx) error {
		for _, id := range sessions {
			if _, err := tx.Exec(`DELETE FROM events WHERE id IN (SELECT e.id FROM sessions s CROSS JOIN events e WHERE s.id = ? AND e.`+ownRows+`)`, id); err != nil {
				return err
			}
			if _, err := tx.Exec(`DELETE FROM sessions WHERE id = ?`, id); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = s.Sync("")
	}
	if err != nil {
		return err
	}
	for _, id := range sessions {
		_ = os.Remove(filepath.Join(s.dir, leaseDir, id)) // it is empty
		s.ring(id)
	}
	if err := s.wipe(); err != nil {
		return fmt.Errorf("%w: %w", store.ErrTraces, s.explain(err))
	}
	return nil
}

// wipe rebuilds the file and empties its write-ahead log. Zeroing the deleted
// rows would not do: packing and page splits have left older copies about.
func (s *Store) wipe() error {
	if _, err := s.db.Exec(`VACUUM`); err != nil {
		return err
	}
	var busy, frames, moved int
	err := s.db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved)
	if err == nil && busy != 0 {
		return errors.New("another program keeps reading it")
	}
	return err
}
