package feishu

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// The fields of the long connection's one protobuf message. Importing a protobuf library for it
// would slow the start of every command.
const (
	fieldSeqID, fieldLogID, fieldService, fieldMethod = 1, 2, 3, 4
	fieldHeader, fieldPayload                         = 5, 8
	fieldKey, fieldValue                              = 1, 2 // of a header

	wireVarint, wireFixed64, wireBytes, wireFixed32 = 0, 1, 2, 5

	methodControl, methodData = 0, 1

	maxParts      = 64
	maxSplitBytes = 8 << 20
	maxSplit      = 16 // events that are still in parts
	partsExpire   = time.Minute
)

var errBadFrame = errors.New("it is not protobuf")

type frame struct {
	method  uint64
	headers map[string]string
	payload []byte
	// envelope is all but the payload, as it came: an answer repeats it.
	envelope []byte
}

type field struct {
	number, varint uint64
	content, raw   []byte
}

func fields(data []byte) ([]field, error) {
	var all []field
	for len(data) > 0 {
		tag, end := binary.Uvarint(data)
		if end <= 0 {
			return nil, errBadFrame
		}
		f := field{number: tag >> 3}
		var size uint64
		switch kind := tag & 7; kind {
		case wireVarint, wireBytes:
			value, n := binary.Uvarint(data[end:])
			if n <= 0 {
				return nil, errBadFrame
			}
			if end += n; kind == wireBytes {
				size = value
			} else {
				f.varint = value
			}
		case wireFixed64:
			size = 8
		case wireFixed32:
			size = 4
		default:
			return nil, errBadFrame
		}
		if size > uint64(len(data)-end) {
			return nil, errBadFrame
		}
		f.content, f.raw = data[end:end+int(size)], data[:end+int(size)]
		all, data = append(all, f), data[len(f.raw):]
	}
	return all, nil
}

func decodeFrame(data []byte) (frame, error) {
	all, err := fields(data)
	f := frame{headers: map[string]string{}}
	for _, each := range all {
		switch each.number {
		case fieldPayload:
			f.payload = each.content
			continue
		case fieldMethod:
			f.method = each.varint
		case fieldHeader:
			pair, err := fields(each.content)
			if err != nil {
				return frame{}, err
			}
			texts := map[uint64]string{}
			for _, half := range pair {
				texts[half.number] = string(half.content)
			}
			f.headers[texts[fieldKey]] = texts[fieldValue]
		}
		f.envelope = append(f.envelope, each.raw...)
	}
	return f, err
}

func appendVarint(to []byte, number, value uint64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(to, number<<3|wireVarint), value)
}

func appendText(to []byte, number uint64, text string) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(to, number<<3|wireBytes), uint64(len(text))), text...)
}

func appendHeader(to []byte, key, value string) []byte {
	return appendText(to, fieldHeader, string(appendText(appendText(nil, fieldKey, key), fieldValue, value)))
}

// pingFrame spells out its zeros, since the first four fields are required.
func pingFrame(service uint64) []byte {
	ids := appendVarint(appendVarint(nil, fieldSeqID, 0), fieldLogID, 0)
	return appendHeader(appendVarint(appendVarint(ids, fieldService, service), fieldMethod, methodControl), "type", "ping")
}

func (f frame) answer(code int, took time.Duration) []byte {
	envelope := appendHeader(slices.Clone(f.envelope), "biz_rt", strconv.FormatInt(took.Milliseconds(), 10))
	return appendText(envelope, fieldPayload, fmt.Sprintf(`{"code":%d}`, code))
}

// splitEvents holds the parts of large events, by message id.
type splitEvents map[string]*splitEvent

type splitEvent struct {
	parts [][]byte
	size  int
	began time.Time
}

// join returns the payload once all its parts have come, in any order, and nil until then.
func (s splitEvents) join(f frame, now time.Time) ([]byte, error) {
	count, _ := strconv.Atoi(f.headers["sum"])
	if count <= 1 {
		return f.payload, nil
	}
	maps.DeleteFunc(s, func(_ string, e *splitEvent) bool { return now.Sub(e.began) > partsExpire })
	id := f.headers["message_id"]
	index, err := strconv.Atoi(f.headers["seq"])
	event := s[id]
	switch {
	case err != nil || index < 0 || index >= count || count > maxParts || event != nil && len(event.parts) != count:
		return nil, fmt.Errorf("it is misnumbered, or one of over %d parts", maxParts)
	case event == nil && len(s) >= maxSplit:
		return nil, fmt.Errorf("%d events are already waiting for parts", maxSplit)
	case event == nil:
		event = &splitEvent{parts: make([][]byte, count), began: now}
		s[id] = event
	}
	event.size += len(f.payload) - len(event.parts[index])
	event.parts[index] = append([]byte{}, f.payload...)
	if event.size > maxSplitBytes {
		delete(s, id)
		return nil, fmt.Errorf("its event is over %d MiB", maxSplitBytes>>20)
	}
	if slices.ContainsFunc(event.parts, func(part []byte) bool { return part == nil }) {
		return nil, nil
	}
	delete(s, id)
	return bytes.Join(event.parts, nil), nil
}
