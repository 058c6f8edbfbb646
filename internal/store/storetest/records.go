package storetest

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"modus/internal/store"
)

// Records returns records that hold these texts, from a seq on.
func Records(first int64, texts ...string) (records []store.Record) {
	for i, text := range texts {
		seq := first + int64(i)
		records = append(records, store.Record{Seq: seq, Time: time.UnixMilli(1e12 + seq), Type: "note", Version: 1, Data: []byte(text)})
	}
	return records
}

// WantLog checks the texts of a session's records, given as fmt prints a slice.
func WantLog(t *testing.T, db store.Store, id, want string) {
	t.Helper()
	var texts []string
	for record, err := range db.Read(id, 0) {
		must(t, err)
		texts = append(texts, string(record.Data))
	}
	if got := fmt.Sprint(texts); got != want {
		t.Errorf("session %s holds %s, want %s", id, got, want)
	}
}

func exactBytes(t *testing.T, open func() store.Store) {
	want := Records(1, `{"b": 1,  "a":1.50,"a":"\u0000"}`, "\x00\xff\xfe", `\x41 {"NULL"},'`, "NULL")
	want[1].Type, want[1].Version = "other", 7
	summary := store.Summary{Workspace: "/w\xff'", Title: "a\x00\xfe"}
	must(t, open().Append("s", want, &summary))
	var got []store.Record
	for record, err := range open().Read("s", 0) {
		must(t, err)
		got = append(got, record)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	list, err := open().List(summary.Workspace)
	if summary.Folder = "s"; err != nil || len(list) != 1 || list[0].Summary != summary {
		t.Errorf("listed %+v (%v)", list, err)
	}
}

func conflictChangesNothing(t *testing.T, open func() store.Store) {
	db := open()
	must(t, db.Append("s", Records(1, "a", "b"), &store.Summary{Title: "kept"}))
	for _, try := range []struct {
		id    string
		first int64
	}{{"s", 1}, {"s", 2}, {"s", 4}, {"absent", 2}} {
		if err := db.Append(try.id, Records(try.first, "b", "c"), &store.Summary{Title: "lost"}); !errors.Is(err, store.ErrConflict) {
			t.Errorf("an append to %s at %d gave %v", try.id, try.first, err)
		}
	}
	WantLog(t, db, "s", "[a b]")
	if list, err := db.List(""); len(list) != 1 || list[0].Title != "kept" {
		t.Errorf("listed %+v (%v)", list, err)
	}
	for id, want := range map[string]int64{"s": 2, "absent": 0} {
		if has, err := db.Has(id); has != (want > 0) || err != nil {
			t.Errorf("Has(%s) = %v, %v", id, has, err)
		}
		if length, err := db.Length(id); length != want || err != nil {
			t.Errorf("Length(%s) = %v, %v", id, length, err)
		}
	}
}

func oneCreatorWins(t *testing.T, open func() store.Store) {
	var group sync.WaitGroup
	var winners atomic.Int32
	handles := []store.Store{open(), open(), open()}
	for _, db := range append(handles, handles...) {
		group.Go(func() {
			// The same bytes, so that none can take another's commit for its own.
			if err := db.Append("s", Records(1, "a", "b"), &store.Summary{}); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, store.ErrConflict) {
				t.Error(err)
			}
		})
	}
	if group.Wait(); winners.Load() != 1 {
		t.Errorf("%d created the session", winners.Load())
	}
	WantLog(t, handles[0], "s", "[a b]")
}

func listsShowActivity(t *testing.T, open func() store.Store) {
	db := open()
	must(t, db.Append("old", Records(1, "a"), &store.Summary{Workspace: "/w", Folder: "shared"}))
	must(t, db.Append("new", Records(1, "a", "b"), &store.Summary{Workspace: "/w"}))
	busy := store.Summary{Workspace: "/w", Title: "t", Mode: "m", Phase: "p", Waiting: "tool", Activity: store.Detached}
	must(t, db.Append("old", Records(2, "b"), &busy))
	last := Records(3, "c")
	must(t, db.Append("old", last, nil))
	list, err := open().List("/w")
	must(t, err)
	busy.Folder = "shared"
	if want := (store.Info{ID: "old", Summary: busy, Updated: last[0].Time, Events: 3}); len(list) != 2 || list[0] != want {
		t.Errorf("listed %+v, want first %+v", list, want)
	}
}

// A reader that kept a connection while it yields would run out of them here.
func readerMayWrite(t *testing.T, open func() store.Store) {
	const depth = 20
	db := open()
	must(t, db.Append("s", Records(1, "a", "b"), &store.Summary{}))
	var nest func(int)
	nest = func(level int) {
		if level == depth {
			must(t, db.Append("s", Records(3, "c"), nil))
			return
		}
		for _, err := range db.Read("s", 0) {
			must(t, err)
			nest(level + 1)
			break
		}
	}
	nest(0)
	WantLog(t, db, "s", "[a b c]")
}
