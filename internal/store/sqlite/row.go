package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"modus/internal/late"
	"modus/internal/store"
)

const (
	// packType is the type of a row that holds many events, and has the id and the time of the last.
	packType    = "pack"
	packVersion = 1
	// The events up to each multiple of packEvents are packed by the commit that reaches it.
	packEvents = 128
	packBytes  = 1 << 20 // a pack ends with the event that takes it past this
)

// SQLite has no checksums, and would hand back an overwritten text as if it were whole.
var errDamagedRow = errors.New("a row is not as it was written")

// With these options, neither constructor can fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		late.Zstd()
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(packBytes/4), zstd.WithEncoderCRC(false))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		late.Zstd()
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(2*store.MaxEventBytes))
		return decoder
	})
)

func appendHead(to []byte, r store.Record) []byte {
	return fmt.Appendf(to, "%d %d %s %d ", r.Seq, r.Time.UnixMilli(), r.Type, r.Version)
}

func checksum(r store.Record) int64 {
	return int64(crc32.Update(crc32.ChecksumIEEE(appendHead(nil, r)), crc32.IEEETable, r.Data))
}

func put(insert *sql.Stmt, base int64, rows ...store.Record) error {
	for _, r := range rows {
		if _, err := insert.Exec(base+r.Seq, r.Time.UnixMilli(), r.Type, r.Version, r.Data, checksum(r)); err != nil {
			return err
		}
	}
	return nil
}

// scan returns the records of the present row.
func scan(rows *sql.Rows) ([]store.Record, error) {
	var r store.Record
	var millis, sum int64
	err := rows.Scan(&r.Seq, &millis, &r.Type, &r.Version, &r.Data, &sum)
	r.Seq, r.Time = r.Seq&maxSeq, time.UnixMilli(millis)
	switch {
	case err != nil || sum != checksum(r):
		return nil, errDamagedRow
	case r.Type == packType && r.Version == packVersion:
		return unpack(r.Data)
	}
	return []store.Record{r}, nil
}

// pack writes the packs that new records complete, and returns the records that are left over.
func (s *Store) pack(tx *sql.Tx, session string, base int64, records []store.Record) ([]store.Record, error) {
	last := records[0].Seq - 1
	from, to := last/packEvents*packEvents, records[len(records)-1].Seq/packEvents*packEvents
	if from == to {
		return records, nil
	}
	var loose []store.Record
	for more := true; more; {
		page, goesOn, err := readPage(tx.Stmt(s.read), session, from+int64(len(loose)))
		if err != nil {
			return nil, err
		}
		loose, more = append(loose, page...), goesOn
	}
	if int64(len(loose)) != last-from {
		return nil, errDamagedRow
	}
	if _, err := tx.Exec(`DELETE FROM events WHERE id BETWEEN ? AND ?`, base+from+1, base+last); err != nil {
		return nil, err
	}
	var lines []byte
	for _, r := range slices.Concat(loose, records[:to-last]) {
		lines = append(append(appendHead(lines, r), r.Data...), '\n')
		if r.Seq%packEvents == 0 || len(lines) > packBytes {
			r.Type, r.Version, r.Data, lines = packType, packVersion, packer().EncodeAll(lines, nil), lines[:0]
			if err := put(tx.Stmt(s.insert), base, r); err != nil {
				return nil, err
			}
		}
	}
	return records[to-last:], nil
}

func unpack(data []byte) ([]store.Record, error) {
	lines, err := unpacker().DecodeAll(data, nil)
	if err != nil {
		return nil, errDamagedRow
	}
	records := make([]store.Record, 0, packEvents)
	for line := range bytes.Lines(lines) {
		var fields [4][]byte
		data, whole := line[:len(line)-1], false
		for i := range fields {
			fields[i], data, whole = bytes.Cut(data, []byte(" "))
		}
		if !whole {
			return nil, errDamagedRow
		}
		seq, seqErr := strconv.ParseInt(string(fields[0]), 10, 64)
		millis, timeErr := strconv.ParseInt(string(fields[1]), 10, 64)
		version, versionErr := strconv.Atoi(string(fields[3]))
		if errors.Join(seqErr, timeErr, versionErr) != nil {
			return nil, errDamagedRow
		}
		records = append(records, store.Record{Seq: seq, Time: time.UnixMilli(millis), Type: string(fields[2]), Version: version, Data: data})
	}
	return records, nil
}
