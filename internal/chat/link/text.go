package link

import (
	"strings"
	"unicode"

	"modus/internal/markdown/passage"
)

// Printable drops control characters but tabs and line ends, so that no character takes more than three bytes of JSON.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\u2028' || r == '\u2029':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, text)
}

// EscapeProse applies escape to the Markdown outside code blocks and code spans, where an escape
// would show. A service may see code elsewhere than we do, so what pings needs a guard of its own.
func EscapeProse(text string, escape func(string) string) string {
	var out strings.Builder
	fence := ""
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		switch opening := passage.OpeningFence(bare); {
		case fence == "" && opening == "":
			escapeOutsideSpans(&out, line, escape)
			continue
		case fence == "":
			fence = opening
		case bare == opening && strings.HasPrefix(bare, fence):
			fence = ""
		}
		out.WriteString(line)
	}
	return out.String()
}

func escapeOutsideSpans(out *strings.Builder, line string, escape func(string) string) {
	for {
		start := strings.IndexByte(line, '`')
		if start < 0 {
			break
		}
		rest := strings.TrimLeft(line[start:], "`")
		_, after, closed := strings.Cut(rest, line[start:len(line)-len(rest)])
		if !closed {
			break
		}
		out.WriteString(escape(line[:start]))
		out.WriteString(line[start : len(line)-len(after)])
		line = after
	}
	out.WriteString(escape(line))
}
