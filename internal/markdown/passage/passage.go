// Package passage cuts Markdown into parts that any surface can draw apart, so
// that a reply is drawn as it arrives, and the work on a hostile one is bounded.
package passage

import (
	"iter"
	"strings"

	"modus/internal/core/text"
)

// Past these a passage is shown as plain text, which bounds the work.
const (
	MaxNesting = 24
	maxIndent  = 160
	MaxBytes   = 128 << 10 // apart from fenced code
)

const tabStop = 4

// Split yields each passage, cleaned, and whether it is past a limit. The bytes last until the next.
func Split(source string) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		var (
			p     passage
			lines []byte
		)
		for line := range strings.Lines(source) {
			if line = cleanLine(line); p.endsBefore(line) {
				if !yield(lines, p.plain) {
					return
				}
				p, lines = passage{}, lines[:0]
			}
			p.add(line)
			lines = append(lines, line...)
		}
		if p.begun {
			yield(lines, p.plain)
		}
	}
}

// Settled returns the length of the part of a growing Markdown text that later
// text cannot change. Drawing that part and the rest, with a blank line between
// them, gives what drawing the whole gives. It takes linear time.
func Settled(source string) int {
	var p passage
	settled, at := 0, 0
	for line := range strings.Lines(source) {
		if !strings.HasSuffix(line, "\n") {
			if p.endsBeforeAny(line[0]) {
				return at
			}
			break
		}
		clean := cleanLine(line)
		if p.endsBefore(clean) {
			p, settled = passage{}, at
		}
		p.add(clean)
		at += len(line)
	}
	return settled
}

// A passage is a run of lines that holds whole top-level blocks. Markdown draws
// each apart from the others, which is what makes Settled's promise hold.
type passage struct {
	begun  bool
	paused bool   // after a blank line or a fence
	fence  string // the open top-level fence
	item   int    // the column of the open top-level list item's text, or 0
	size   int
	plain  bool // past a limit
}

func cleanLine(line string) string { return text.Clean(strings.TrimPrefix(line, "\ufeff")) }

func (p *passage) endsBefore(line string) bool {
	if !p.begun || p.fence != "" || line == "" || line[0] <= ' ' {
		return false
	}
	return OpeningFence(line) != "" || p.paused && (p.item == 0 || listMarker(line) == 0)
}

// endsBeforeAny reports whether the passage ends before every line that begins with first.
func (p *passage) endsBeforeAny(first byte) bool {
	const mayVanish = "\x7f\xc2\xef" // begin a control or a byte order mark
	if first <= ' ' || strings.IndexByte(mayVanish, first) >= 0 {
		return false
	}
	return p.begun && p.paused && p.fence == "" && (p.item == 0 || strings.IndexByte("-+*0123456789", first) < 0)
}

func (p *passage) add(line string) {
	indent, rest := indentation(line)
	if p.fence != "" {
		if indent < 4 && strings.HasPrefix(rest, p.fence) && strings.Trim(strings.TrimLeft(rest, p.fence[:1]), " \t\n") == "" {
			p.fence, p.paused = "", true
		}
		return
	}
	if p.paused = rest == "" || rest == "\n"; p.paused {
		return
	}
	p.size += len(line)
	p.begun, p.plain = true, p.plain || p.size > MaxBytes || tooDeep(line)
	if indent >= 4 || p.item > 0 && indent >= p.item {
		return
	}
	if p.fence = OpeningFence(rest); p.fence != "" {
		p.item = 0
	} else if marker := listMarker(rest); marker > 0 {
		p.item = indent + marker + 1
	}
}

func indentation(line string) (columns int, rest string) {
	rest = strings.TrimLeft(line, " \t")
	for _, c := range line[:len(line)-len(rest)] {
		if columns++; c == '\t' {
			columns += (tabStop - columns%tabStop) % tabStop
		}
	}
	return columns, rest
}

// OpeningFence returns the run of backticks or tildes with which a line opens a code block, or "".
// It is CommonMark's rule at any indentation, since the line may be in a list.
func OpeningFence(line string) string {
	line = strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") { // it is inline code
		return ""
	}
	return line[:len(line)-len(info)]
}

// listMarker returns the length of the "-" or "12." that begins a list item, or 0.
func listMarker(line string) int {
	digits := len(line) - len(strings.TrimLeft(line, "0123456789"))
	marks := "-+*"
	if digits > 0 {
		marks = ".)"
	}
	if digits == len(line) || digits > 9 || strings.IndexByte(marks, line[digits]) < 0 ||
		digits+1 < len(line) && line[digits+1] > ' ' {
		return 0
	}
	return digits + 1
}

func tooDeep(line string) bool {
	total := 0
	for range MaxNesting + 1 {
		indent, rest := indentation(line)
		marker := listMarker(rest)
		if strings.HasPrefix(rest, ">") {
			marker = 1
		}
		if total += indent; marker == 0 {
			return total > maxIndent
		}
		line = rest[marker:]
	}
	return true
}
