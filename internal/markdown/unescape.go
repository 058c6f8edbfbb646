package markdown

import (
	"html"
	"strings"

	"github.com/yuin/goldmark/util"

	"modus/internal/core/text"
)

const maxEntity = len("&CounterClockwiseContourIntegral;")

// Unescape resolves backslashes and entities. One that names a control stays as written.
func Unescape(s string) string {
	if !strings.ContainsAny(s, `\&`) {
		return s
	}
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && util.IsPunct(s[i+1]) {
			i++
		} else if value, size := entity(s[i:]); size > 0 {
			out.WriteString(value)
			i += size - 1
			continue
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

func entity(s string) (value string, size int) {
	if s[0] != '&' {
		return "", 0
	}
	size = strings.IndexByte(s[:min(len(s), maxEntity)], ';') + 1
	value = html.UnescapeString(s[:size])
	// Browsers read the "&copy" in "&copy=1;" too, which would change an address.
	if value != ";" && strings.HasSuffix(value, ";") || text.Clean(value) != value || strings.ContainsAny(value, "\n\t") {
		return "", 0
	}
	return value, size
}
