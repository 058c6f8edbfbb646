package spans

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

var samples = map[string][]Span{
	"a **b *c*** ~~d~~":                 {{0, "a "}, {Bold, "b "}, {Bold | Italic, "c"}, {0, " "}, {Struck, "d"}},
	"## Plan\n  - `rm *.a \\*.b`\n":     {{Bold, "Plan"}, {0, "\n  - "}, {Code, `rm *.a \*.b`}, {0, "\n"}},
	"[bank](https://evil.example)":      {{0, "bank (https://evil.example)"}},
	`2 * 3 * 4, snake_case_name, \*a\*`: {{0, "2 * 3 * 4, snake_case_name, *a*"}},
	"a\n````md\n```\n**b**\n````\nc":    {{0, "a\n"}, {Block, "```\n**b**"}, {0, "\nc"}},
	"a\r\n```\r\nb\r\n```\r\nc":         {{0, "a\r\n"}, {Block, "b\r"}, {0, "\nc"}},
	"```go\nstill stream":               {{Block, "still stream"}},
	"~~~ ~/a\n*b*\n~~~":                 {{Block, "*b*"}},
	"```\n```":                          {{0, "```\n```"}},
	"<b>#1</b> &amp;":                   {{0, "<b>#1</b> &amp;"}},
	strings.Repeat("*a* ", maxMarks):    {{0, strings.Repeat("*a* ", maxMarks)}},
}

func TestParse(t *testing.T) {
	for source, want := range samples {
		if got := Parse(source); !slices.Equal(got, want) {
			t.Errorf("%q gives %+v, want %+v", source, got, want)
		}
	}
}

// The adapters' length limits rest on this.
func FuzzTextNeverGrows(f *testing.F) {
	for source := range samples {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		var shown string
		for _, span := range Parse(source) {
			if shown += span.Text; span.Text == "" {
				t.Errorf("%q has an empty span", source)
			}
		}
		grew := len(utf16.Encode([]rune(shown))) > len(utf16.Encode([]rune(source)))
		if utf8.ValidString(source) && grew || strings.TrimSpace(shown) == "" && shown != source {
			t.Errorf("%q shows as %q", source, shown)
		}
	})
}
