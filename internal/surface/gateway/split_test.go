package gateway

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"modus/internal/markdown/passage"
)

// sides returns what a message shows as prose and as code, without spaces, and whether it leaves a block open.
func sides(message string) (prose, code string, open bool) {
	fence := ""
	for line := range strings.SplitSeq(message, "\n") {
		switch {
		case fence == "" && passage.OpeningFence(line) != "":
			fence = passage.OpeningFence(line)
		case fence == "":
			prose += line
		case closes(line, fence):
			fence = ""
		default:
			code += line
		}
	}
	return bare(prose), bare(code), fence != ""
}

func bare(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || string(r) == defuser }), "")
}

func checkParts(t interface{ Fatalf(string, ...any) }, markdown string, limit int) (prose, code string) {
	for _, part := range split(markdown, limit) {
		p, c, open := sides(part)
		if open || length(part) > limit || strings.TrimSpace(part) == "" || !utf8.ValidString(part) {
			t.Fatalf("a part of %d units, open %v: %q", length(part), open, part)
		}
		prose, code = prose+p, code+c
	}
	return prose, code
}

func TestSplitKeepsProseAsProseAndCodeAsCode(t *testing.T) {
	word := rapid.SampledFrom([]string{"word", " ", "  ", "字", "😀", "```", "~~~", "`", strings.Repeat("x", 50)})
	line := rapid.OneOf(
		rapid.SampledFrom([]string{"", "```", "```go", "````md", "````", "~~~", "  ```sh"}),
		rapid.Map(rapid.SliceOfN(word, 0, 40), func(words []string) string { return "a" + strings.Join(words, "") }))
	rapid.Check(t, func(t *rapid.T) {
		markdown := strings.Join(rapid.SliceOfN(line, 0, 30).Draw(t, "lines"), "\n")
		prose, code := checkParts(t, markdown, rapid.IntRange(40, 400).Draw(t, "limit"))
		if wantProse, wantCode, _ := sides(markdown); prose != wantProse || code != wantCode {
			t.Fatalf("prose %q, want %q; code %q, want %q", prose, wantProse, code, wantCode)
		}
	})
}

func TestSplitMovesABlockThatFitsAndReopensOneThatDoesNot(t *testing.T) {
	for markdown, want := range map[string][]string{
		"Some words before it.\n```go\none()\ntwo()\n```":  {"Some words before it.", "```go\none()\ntwo()\n```"},
		"```go\nfirst(1)\nsecond(2)\nthird(3)\n```\nDone.": {"```go\nfirst(1)\nsecond(2)\n```", "```go\nthird(3)\n```\nDone."},
		"\n \n": nil,
	} {
		if got := split(markdown, 30); !slices.Equal(got, want) {
			t.Errorf("%q gives %q", markdown, got)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("a\n```" + strings.Repeat("`", 60) + "\nb\n```go\n" + strings.Repeat("😀", 60))
	f.Fuzz(func(t *testing.T, markdown string) { checkParts(t, strings.ToValidUTF8(markdown, ""), 40) })
}
