package look

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"modus/internal/core/mode"
	"modus/internal/markdown/passage"
)

func expect(t *testing.T, lines []string, want string) {
	t.Helper()
	if got := ansi.Strip(strings.Join(lines, "\n")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWrap(t *testing.T) {
	for source, want := range map[string]string{
		"one two three four": "one two\nthree\nfour",
		"12345678 x":         "12345678\nx",
		"a abcdefghijk":      "a\nabcdefgh\nijk",
		"  a\r\n\r\nb\tc":    "  a\n\nb   c",
		"你好世界。再见":            "你好世\n界。再见",
		"👨‍👩‍👧👍🏽❤️🇯🇵🎉":         "👨‍👩‍👧👍🏽❤️🇯🇵\n🎉",
		"\x1b[2Jhi\x1b]0;x\a!": "hi!",
	} {
		expect(t, Wrap(source, 8), want)
	}
}

func TestMarkdown(t *testing.T) {
	const table = "| Name | N |\n|---|--:|\n| `a\\|b` long name | 12 |\n"
	for _, c := range []struct {
		name, source string
		width        int
		want         string
	}{
		{"heading", "Title\n===\ntext", 20, "# Title\n\ntext"},
		{"marks", "**a** *b* `*c*` ~~d~~ ~e \\*", 30, "a b *c* ~~d~~ ~e *"},
		{"lists", "9. a\n10. one two three\n    - [x] b\n    - [ ] c\n    - d", 14, " 9. a\n10. one two\n    three\n    [✓] b\n    [ ] c\n    ◦ d"},
		{"loose list", "- a\n\n- b\n\nc", 20, "• a\n\n• b\n\nc"},
		{"quote", "> a\n>\n> > b", 20, "▎ a\n▎\n▎ ▎ b"},
		{"rule", "***", 4, "────"},
		{"link", "[a.org](http://b.org) <http://c> ![d](e.png)", 60, "a.org (http://b.org) http://c image: d (e.png)"},
		{"address", "http://a/__b__.py?x&copy=1; [http://c](http://c)", 60, "http://a/__b__.py?x&copy=1; http://c"},
		{"reference", "[a][1]\n\n[1]: http://b", 20, "[a][1]\n\n[1]: http://b"},
		{"html", "<!-- a -->\n<b>c</b>", 20, "<!-- a -->\n<b>c</b>"},
		{"entities", "&lt;&#65;&#27;[2J&#x202e;&#10;", 40, "<A&#27;[2J&#x202e;&#10;"},
		{"open fence", "a\n```go\nx\n\n\ty", 20, "a\n\n╭─ go\n│ x\n│\n│     y\n╰─"},
		{"fence in a list", "- ```\n  a\n\n  b\n  ```\n\nc", 20, "• ╭─\n  │ a\n  │\n  │ b\n  ╰─\n\nc"},
		{"as saved", "\ufeff# a\r\n\r\nb\r\n", 20, "# a\n\nb"},
		{"table", "a\n" + table, 30, "a\n\nName          │  N\n──────────────┼───\na|b long name │ 12"},
		{"narrow table", table, 15, "Name       │  N\n───────────┼───\na|b long   │ 12\nname       │"},
		{"stacked table", table, 14, "Name: a|b long\nname\nN: 12"},
		{"stray bar", "a|b\n-|-\n1<br>2|3|4", 20, "a │ b\n──┼──────\n1 │ 3 | 4\n2 │"},
		{"too long", "- " + strings.Repeat("a", passage.MaxBytes), passage.MaxBytes + 2, "- " + strings.Repeat("a", passage.MaxBytes)},
		{"too deep", strings.Repeat(">", 30) + "a", 40, strings.Repeat(">", 30) + "a"},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, New(true).Markdown(c.source, c.width), c.want) })
	}
}

func TestEachLineOpensAndClosesItsStyle(t *testing.T) {
	got := New(true).Markdown("**one two**", 4)
	if want := []string{"\x1b[1mone\x1b[m", "\x1b[1mtwo\x1b[m"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCode(t *testing.T) {
	theme := New(false)
	lines := theme.Code("if a {\n\tb  = 12345\n}\n", "x.go", 8)
	expect(t, lines, "if a {\n    b  =\n 12345\n}")
	if want := theme.pens.accent.draw("if") + " a {"; lines[0] != want {
		t.Errorf("got %q, want %q", lines[0], want)
	}
}

func TestDiff(t *testing.T) {
	const diff = "--- a/x\n+++ b/x\n@@ -9,2 +9,2 @@ f\n same\n--- a\n+++ b\n@@ -20 +20 @@\n-\x1b[2J\r\n+0123456789abcdefgh\n" +
		"--- /dev/null\n+++ b/y\n@@ -0,0 +1 @@\n+y\n\\ No newline\n+uncounted\n"
	expect(t, New(true).Diff(diff, 24), `x
@@ -9,2 +9,2 @@ f
 9  9   same
10    - -- a
   10 + ++ b
@@ -20 +20 @@
20    - \x1b[2J\r
   20 + 0123456789abcdef
      ↳ gh

y (new)
@@ -0,0 +1 @@
    1 + y
\ No newline
      + uncounted`)
}

func TestDiffSpellsWhatHasNoWidth(t *testing.T) {
	expect(t, New(true).Diff("+a\ufe0f\u200b\u202e ❤\ufe0f", 40), `+ a\ufe0f\u200b\u202e ❤`+"\ufe0f")
}

func TestFrame(t *testing.T) {
	theme := New(true)
	expect(t, theme.Border(mode.Plan, []string{"a", "b"}, true), "P a\n┃ b")
	expect(t, theme.Border(mode.Execute, []string{"a"}, true), "E a")
	expect(t, theme.Border(mode.Plan, []string{"a"}, false), "┃ a")
	expect(t, []string{Fit("1️⃣2️⃣3️⃣ab", 5)}, "1️⃣2️⃣…")
	expect(t, theme.Keys(14, "y", "yes", "n", "no", "esc", "close"), "y yes · n no\nesc close")
	expect(t, []string{Fit(theme.Bad.Render("你好世界"), 6), Fit("abc", 3), Fit("abc", 0)}, "你好…\nabc\n")
}
