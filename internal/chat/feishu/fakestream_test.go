package feishu

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/coder/websocket"
	"google.golang.org/protobuf/encoding/protowire"

	"modus/internal/chat/link/linktest"
)

// stream is the fake's long connection. Its frames go through Google's protobuf, and not the adapter's.
type stream struct {
	pingSeconds, pings, connections int
	deaf                            bool // to pings
	unanswered                      []pushed
}

type pushed struct {
	id     string
	frames [][]byte
}

func encode(method uint64, payload []byte, headers ...string) (out []byte) {
	for i, value := range []uint64{7, 1 << 60, 33554678, method} {
		out = protowire.AppendVarint(protowire.AppendTag(out, protowire.Number(i+1), protowire.VarintType), value)
	}
	add := func(to []byte, number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), content)
	}
	for pair := range slices.Chunk(headers, 2) {
		out = add(out, 5, add(add(nil, 1, []byte(pair[0])), 2, []byte(pair[1])))
	}
	return add(add(out, 8, payload), 9, []byte("log"))
}

// decode returns the fields by number, and the headers by name.
func decode(data []byte) map[any]string {
	got := map[any]string{}
	for len(data) > 0 {
		number, kind, n := protowire.ConsumeTag(data)
		if data = data[n:]; kind == protowire.VarintType {
			value, n := protowire.ConsumeVarint(data)
			got[int(number)], data = fmt.Sprint(value), data[n:]
			continue
		}
		content, n := protowire.ConsumeBytes(data)
		if got[int(number)], data = string(content), data[n:]; number == 5 {
			pair := decode(content)
			got[pair[1]] = pair[2]
		}
	}
	return got
}

// push splits each event, and sends its parts last first.
func (f *fake) push(kind string, event object) {
	id := f.NewID("event")
	payload := linktest.JSON(object{"schema": "2.0", "header": object{"event_id": id, "event_type": kind}, "event": event})
	p := pushed{id: id}
	parts := slices.Collect(slices.Chunk(payload, 300))
	for i, part := range slices.Backward(parts) {
		p.frames = append(p.frames, encode(1, part, "type", "event", "message_id", id, "sum", fmt.Sprint(len(parts)), "seq", fmt.Sprint(i)))
	}
	f.unanswered = append(f.unanswered, p)
	f.send(p)
}

func (f *fake) send(p pushed) {
	for _, frame := range p.frames {
		linktest.Write(f.Conn, frame)
	}
}

func (f *fake) open(_ *http.Request, conn *websocket.Conn) func([]byte) {
	f.Conn, f.connections = conn, f.connections+1
	for _, p := range f.unanswered {
		f.send(p)
	}
	return func(frame []byte) {
		got := decode(frame)
		i := slices.IndexFunc(f.unanswered, func(p pushed) bool { return p.id == got["message_id"] })
		switch {
		case got[1] == "" || got[2] == "" || got[3] != "33554678": // they are required
		case got[4] == "0" && got["type"] == "ping":
			if f.pings++; !f.deaf {
				linktest.Write(conn, encode(0, linktest.JSON(object{"PingInterval": f.pingSeconds}), "type", "pong"))
			}
		case i >= 0 && got[4] == "1" && got[8] == `{"code":200}` && got["biz_rt"] != "":
			f.unanswered = slices.Delete(f.unanswered, i, i+1)
		case i >= 0:
			f.send(f.unanswered[i])
		}
	}
}
