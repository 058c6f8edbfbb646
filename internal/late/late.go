// Package late initialises libraries when they are first needed. Go would do so at every
// start, and these few, which most runs never use, would take a fifth of the time to the first request.
//
// Whoever imports one of them calls its function here before using it, and makes no use of it
// in a package's variables. A test holds the imports to that.
package late

// Each of these initialises a library, unless that has been done.
var (
	Goldmark    = nothing
	Huma        = nothing
	NATS        = nothing
	PDF         = nothing
	Readability = nothing
	Zstd        = nothing
)

func nothing() {}
