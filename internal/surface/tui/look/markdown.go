package look

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"

	"modus/internal/markdown"
	"modus/internal/markdown/passage"
)

// minText is the least room that indentation leaves for text.
const minText = 6

// Markdown draws GitHub's Markdown, finished or not. A line break in a paragraph stays one.
func (t *Theme) Markdown(source string, width int) []string {
	width = max(width, 1)
	var out []string
	for lines, plain := range passage.Split(source) {
		out = stack(out, document{Theme: t, source: lines}.passage(plain, width), true)
	}
	return fitAll(out, width)
}

func stack(above, below []string, apart bool) []string {
	if apart && len(above) > 0 && len(below) > 0 {
		above = append(above, "")
	}
	return append(above, below...)
}

// A document draws the blocks of one passage.
type document struct {
	*Theme
	source []byte
	lists  int // how many enclose the block
	base   pen
}

func (d document) passage(plain bool, width int) []string {
	if plain {
		return Wrap(strings.Trim(string(d.source), "\n"), width)
	}
	if d.source[len(d.source)-1] != '\n' {
		d.source = append(d.source, '\n')
	}
	return d.blocks(markdown.Blocks(d.source), width, true)
}

// blocks returns at least one line.
func (d document) blocks(parent ast.Node, width int, apart bool) []string {
	var out []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		out = stack(out, d.block(n, width), apart)
	}
	if len(out) == 0 {
		return []string{""}
	}
	return out
}

func (d document) block(node ast.Node, width int) []string {
	switch n := node.(type) {
	case *ast.Heading:
		style := bold
		if n.Level <= 2 {
			style += d.pens.accent
		}
		marks := span{d.pens.faint, strings.Repeat("#", n.Level) + " "}
		return wrapWords(append([]span{marks}, d.inline(d.text(n), style)...), width)
	case *ast.ThematicBreak:
		return []string{d.pens.faint.draw(strings.Repeat("─", width))}
	case *ast.Blockquote:
		d.base = italic
		bar := d.pens.faint.draw("▎") + " "
		return indented(bar, bar, width, func(width int) []string { return d.blocks(n, width, true) })
	case *ast.List:
		return d.list(n, width)
	case *ast.FencedCodeBlock:
		return d.code(n, string(n.Language(d.source)), width)
	case *ast.CodeBlock:
		return d.code(n, "", width)
	}
	return d.paragraph(d.text(node), width)
}

func (d document) text(n ast.Node) string { return string(n.Lines().Value(d.source)) }

// indented draws content after a prefix. With too little room, the prefix gets
// a line of its own unless it is only a bar, which goes.
func indented(first, rest string, width int, content func(width int) []string) []string {
	if room := width - ansi.StringWidth(first); room >= minText {
		return hang(content(room), first, rest)
	}
	if first == rest {
		return content(width)
	}
	return append([]string{Fit(strings.TrimRight(first, " "), width)}, content(width)...)
}

func (d document) code(n ast.Node, language string, width int) []string {
	name, _, _ := strings.Cut(language, ",")
	bar := d.pens.faint.draw("│") + " "
	out := []string{d.pens.faint.draw(Fit(flatten("╭─ "+language), width))}
	out = append(out, indented(bar, bar, width, func(width int) []string { return d.Code(d.text(n), name, width) })...)
	return append(out, d.pens.faint.draw(Fit("╰─", width)))
}

func (d document) list(list *ast.List, width int) []string {
	bullet := [...]string{"•", "◦", "▪"}[d.lists%3]
	digits := len(fmt.Sprint(list.Start + list.ChildCount() - 1))
	d.lists++
	var out []string
	for item, number := list.FirstChild(), list.Start; item != nil; item, number = item.NextSibling(), number+1 {
		marker := d.pens.accent.draw(bullet) + " "
		box := d.takeCheckbox(item)
		if list.IsOrdered() {
			marker = d.pens.accent.draw(fmt.Sprintf("%*d.", digits, number)) + " " + box
		} else if box != "" {
			marker = box
		}
		out = stack(out, indented(marker, strings.Repeat(" ", ansi.StringWidth(marker)), width, func(width int) []string {
			return d.blocks(item, width, !list.IsTight)
		}), !list.IsTight)
	}
	return out
}

// takeCheckbox removes a task's box from its text, and returns it drawn.
func (d document) takeCheckbox(item ast.Node) string {
	n := item.FirstChild()
	if n == nil || n.Kind() != ast.KindTextBlock && n.Kind() != ast.KindParagraph || n.Lines().Len() == 0 {
		return ""
	}
	const size = len("[ ] ")
	line := n.Lines().At(0)
	var box string
	switch string(d.source[line.Start:min(line.Start+size, line.Stop)]) {
	case "[ ] ":
		box = d.pens.faint.draw("[ ]")
	case "[x] ", "[X] ":
		box = d.pens.good.draw("[✓]")
	default:
		return ""
	}
	n.Lines().Set(0, line.WithStart(line.Start+size))
	return box + " "
}

// paragraph draws text and the table that may end it.
func (d document) paragraph(source string, width int) []string {
	before, table := passage.CutTable(source)
	var out []string
	if before != "" {
		out = wrapWords(d.inline(before, d.base), width)
	}
	if table != nil {
		out = stack(out, d.table(table, width), true)
	}
	return out
}
