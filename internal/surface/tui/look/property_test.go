package look

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"modus/internal/markdown/passage"
)

var sgr = regexp.MustCompile("\x1b\\[[0-9;]*m")

func sources() *rapid.Generator[string] {
	pieces := []string{
		"\n", "\n", "\n\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "word", "averyveryverylongword", "世界", "👍🏽", "❤", "\ufe0f", "\u0301", "\ufeff",
		"# ", "- ", "1. ", "1", "> ", "[x] ", "```", "```go\n", "~~~", "---", "===", "**", "_", "`", "~~", "[", "](u)", "<b>", "\\", "|",
		"a|b\n-|:-:\n", "&#27;", "&#x9b;", "\x1b[31m", "\x1b]0;", "\a", "\u009b", "\xff", "\u202e", "+", "-", "@@ -1,2 +1,2 @@\n",
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 8, 60), func(s []string) string { return strings.Join(s, "") })
}

func checkLines(t rapid.TB, source string, width int) {
	theme := New(true)
	for name, lines := range map[string][]string{
		"Wrap": Wrap(source, width), "Markdown": theme.Markdown(source, width), "Code": theme.Code(source, "go", width),
		"Diff": theme.Diff(source, width), "Keys": theme.Keys(width, source, "a", "b", source),
	} {
		for _, line := range lines {
			styles := sgr.FindAllString(line, -1)
			switch {
			case ansi.StringWidth(line) > width:
				t.Fatalf("%s of %q: %q is wider than %d", name, source, line, width)
			case strings.ContainsFunc(sgr.ReplaceAllString(line, ""), unicode.IsControl):
				t.Fatalf("%s of %q: %q has a control", name, source, line)
			case len(styles) > 0 && styles[len(styles)-1] != "\x1b[m":
				t.Fatalf("%s of %q: %q leaves a style on", name, source, line)
			}
		}
	}
}

// checkSettled cuts the whole where its first seen bytes had settled.
func checkSettled(t rapid.TB, source string, seen int) {
	n := passage.Settled(source[:seen])
	if n > passage.Settled(source) {
		t.Fatalf("%q: %d bytes were settled after %d, and fewer later", source, n, seen)
	}
	theme := New(true)
	if n > 0 {
		apart := slices.Concat(theme.Markdown(source[:n], 30), []string{""}, theme.Markdown(source[n:], 30))
		if whole := theme.Markdown(source, 30); !slices.Equal(apart, whole) {
			t.Fatalf("%q cut at %d:\n%q\n%q", source, n, apart, whole)
		}
	}
}

func TestLinesFitAndHoldOnlyColours(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkLines(t, sources().Draw(t, "source"), rapid.IntRange(1, 70).Draw(t, "width")) })
}

func TestSettledTextNeverChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := sources().Draw(t, "source")
		for seen := range len(source) + 1 {
			checkSettled(t, source, seen)
		}
	})
}

func TestDiffLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := "+" + strings.ReplaceAll(sources().Draw(t, "source"), "\n", "")
		ink := strings.NewReplacer(" ", "", "\t", "", "↳", "").Replace
		drawn := New(true).Diff(line, rapid.IntRange(4, 70).Draw(t, "width"))
		if got, want := ink(sgr.ReplaceAllString(strings.Join(drawn, ""), "")), ink(visible(line)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func reply(t testing.TB) string {
	data, err := os.ReadFile("testdata/reply.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func FuzzDrawing(f *testing.F) {
	f.Add(reply(f), uint8(40), uint16(300))
	f.Add("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+世\n\n- ~~a~~ ://b\n\n>\t```", uint8(5), uint16(38))
	f.Fuzz(func(t *testing.T, source string, width uint8, seen uint16) {
		checkLines(t, source, int(width)+1)
		checkSettled(t, source, min(int(seen), len(source)))
	})
}

func BenchmarkReply(b *testing.B) {
	source, theme := strings.Repeat(reply(b), 20<<10/len(reply(b))+1), New(true)
	b.Run("Markdown", func(b *testing.B) {
		for b.Loop() {
			theme.Markdown(source, 80)
		}
	})
	b.Run("Settled", func(b *testing.B) {
		for b.Loop() {
			passage.Settled(source)
		}
	})
}

func BenchmarkAwkwardMegabyte(b *testing.B) {
	for name, unit := range map[string]string{
		"quotes": ">", "lists": "- ", "items": "- a\n", "links": "[a](", "marks": "*a _b ", "word": "a", "accents": "\u0301", "rows": "a|b\n-|-\n",
		"open links": strings.Repeat("[a]("+strings.Repeat("x", 120), 250) + "\n\n", "addresses": strings.Repeat("://.", 8000) + "_\n\n",
		"nested": strings.Repeat("- ", passage.MaxNesting) + "a\n", "blanks": "- a" + strings.Repeat("\n", 1<<16),
	} {
		source := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				New(true).Markdown(source, 80)
			}
		})
	}
}
