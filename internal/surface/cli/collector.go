package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// The heap's size at the first collection, in MiB. Go's own is 4.
const (
	usualHeap = 4
	// A start allocates a little over 4, and would spend a seventh of its time on collecting it.
	startHeap = 6
	// Much of what a long log is read into stays in use, and would be traced four times before the first frame.
	resumeHeap = 12
)

// postponeCollection lets the heap reach a size before the next collection. Later ones come as usual.
func postponeCollection(mebibytes int) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const usualPercent = 100
	debug.SetGCPercent(usualPercent * mebibytes / usualHeap)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usualPercent)
}
