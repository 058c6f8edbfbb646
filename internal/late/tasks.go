//go:build gc && !go1.27

package late

import (
	"sync"
	"unsafe"
)

// task is the runtime's record of a package's initialisation, which its functions follow in memory.
// It is no public interface, so a later Go than this was checked against leaves this file out, and postpones nothing.
type task struct{ state, functions uint32 }

// The states of a task.
const (
	pending = 0
	done    = 2
)

//go:linkname goldmarkUtil github.com/yuin/goldmark/util..inittask
//go:linkname goldmarkText github.com/yuin/goldmark/text..inittask
//go:linkname goldmarkAST github.com/yuin/goldmark/ast..inittask
//go:linkname goldmarkParser github.com/yuin/goldmark/parser..inittask
//go:linkname goldmarkGFM github.com/yuin/goldmark/extension/ast..inittask
//go:linkname humaYAML github.com/danielgtaylor/huma/v2/yaml..inittask
//go:linkname huma github.com/danielgtaylor/huma/v2..inittask
//go:linkname humaAdapter github.com/danielgtaylor/huma/v2/adapters/humago..inittask
//go:linkname natsIDs github.com/nats-io/nuid..inittask
//go:linkname natsKeys github.com/nats-io/nkeys..inittask
//go:linkname nats github.com/nats-io/nats%2ego..inittask
//go:linkname natsJetStream github.com/nats-io/nats.go/jetstream..inittask
//go:linkname pdf github.com/ledongthuc/pdf..inittask
//go:linkname readability codeberg.org/readeck/go-readability/v2..inittask
//go:linkname zstdSnappy github.com/klauspost/compress/internal/snapref..inittask
//go:linkname zstd github.com/klauspost/compress/zstd..inittask
var (
	goldmarkUtil, goldmarkText, goldmarkAST, goldmarkParser, goldmarkGFM task
	humaYAML, huma, humaAdapter                                          task
	natsIDs, natsKeys, nats, natsJetStream                               task
	pdf, readability, zstdSnappy, zstd                                   task
)

// A library's packages are in the order of their imports.
func init() {
	Goldmark = postpone(&goldmarkUtil, &goldmarkText, &goldmarkAST, &goldmarkParser, &goldmarkGFM)
	Huma = postpone(&humaYAML, &huma, &humaAdapter)
	NATS = postpone(&natsIDs, &natsKeys, &nats, &natsJetStream)
	PDF = postpone(&pdf)
	Readability = postpone(&readability)
	Zstd = postpone(&zstdSnappy, &zstd)
}

// postpone has the runtime skip tasks, and returns what does them. This package imports
// so little that it comes before package os, for which the libraries wait. One that has come first is left alone.
func postpone(tasks ...*task) func() {
	var skipped []*task
	for _, t := range tasks {
		if t.state == pending {
			t.state, skipped = done, append(skipped, t)
		}
	}
	return sync.OnceFunc(func() {
		for _, t := range skipped {
			t.run()
		}
	})
}

//go:nocheckptr
func (t *task) run() {
	for i := range uintptr(t.functions) {
		code := unsafe.Add(unsafe.Pointer(t), unsafe.Sizeof(*t)+i*unsafe.Sizeof(i))
		(*(*func())(unsafe.Pointer(&code)))() // a func value points at the address of its code
	}
}
