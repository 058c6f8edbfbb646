package passage

import (
	"strings"
	"testing"
)

func TestSettled(t *testing.T) {
	for _, marked := range []string{ // ^ is where the settled part ends
		"^", "^a\n\n", "^\n\na", "a\n\n^b", "a\n\nb\n\n^c\nd", "^- a\n\n- b", "^1. a\n\n2", "^- a\n\n  b\n", "- a\n\n^b",
		"a\n^```\nb\n\nc\n", "```\na\n```\n^b", "^````\n```\n\na\n", "^    a\n\n    b\n", "a\r\n\r\n^b",
	} {
		if got := Settled(strings.Replace(marked, "^", "", 1)); got != strings.Index(marked, "^") {
			t.Errorf("%q: got %d", marked, got)
		}
	}
}
