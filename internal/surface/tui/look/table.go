package look

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"modus/internal/core/text"
	"modus/internal/markdown/passage"
)

const (
	minColumn  = 10 // a table that must squeeze a column under this is stacked
	maxLabel   = 60 // bytes of a head that a stacked table repeats
	columnRule = " │ "
)

func (d document) table(t *passage.Table, width int) []string {
	rows, widths := make([][][]span, len(t.Rows)), slices.Repeat([]int{1}, len(t.Rules))
	for r, row := range t.Rows {
		style := d.base
		if r == 0 {
			style += bold
		}
		for c, source := range row {
			spans := d.cell(source, style)
			rows[r] = append(rows[r], spans)
			for _, line := range wrapWords(spans, width) {
				widths[c] = max(widths[c], ansi.StringWidth(line))
			}
		}
	}
	if !shrink(widths, width-ansi.StringWidth(columnRule)*(len(widths)-1)) {
		return d.stacked(rows, width)
	}
	dashes := make([]string, len(widths))
	for c, w := range widths {
		dashes[c] = strings.Repeat("─", w)
	}
	rule := d.pens.faint.draw(strings.Join(dashes, "─┼─"))
	drawn, tall := make([][]string, len(rows)), false
	for r, row := range rows {
		drawn[r] = d.row(row, t.Rules, widths)
		tall = tall || r > 0 && len(drawn[r]) > 1
	}
	var out []string
	for r, lines := range drawn {
		if out = append(out, lines...); r == 0 || tall && r < len(drawn)-1 {
			out = append(out, rule)
		}
	}
	return out
}

// cell honours <br>, the only way to break a line in a table.
func (d document) cell(source string, style pen) []span {
	spans := d.inline(source, style)
	for i, s := range spans {
		if !strings.HasSuffix(string(s.pen), string(d.pens.literal)) {
			spans[i].text = strings.ReplaceAll(s.text, "<br>", "\n")
		}
	}
	return spans
}

// shrink narrows the widest columns until all fit in room, and reports whether they do.
func shrink(widths []int, room int) bool {
	for _, w := range widths {
		room -= w
	}
	for ; room < 0; room++ {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= minColumn {
			return false
		}
		widths[widest]--
	}
	return true
}

func (d document) row(cells [][]span, rules []string, widths []int) []string {
	columns, height := make([][]string, len(widths)), 1
	for c, spans := range cells {
		columns[c] = wrapWords(spans, widths[c])
		height = max(height, len(columns[c]))
	}
	between := " " + d.pens.faint.draw("│") + " "
	lines, parts := make([]string, height), make([]string, len(widths))
	for i := range lines {
		for c, column := range columns {
			part := ""
			if i < len(column) {
				part = column[i]
			}
			parts[c] = align(part, rules[c], widths[c])
		}
		lines[i] = strings.TrimRight(strings.Join(parts, between), " ")
	}
	return lines
}

func align(s, rule string, width int) string {
	spare, left := max(width-ansi.StringWidth(s), 0), 0
	if strings.HasSuffix(rule, ":") {
		if left = spare; strings.HasPrefix(rule, ":") {
			left /= 2
		}
	}
	return strings.Repeat(" ", left) + s + strings.Repeat(" ", spare-left)
}

// stacked draws each row as lines of "head: value". A long head is written out
// for the first row only.
func (d document) stacked(rows [][][]span, width int) []string {
	var out []string
	heads := slices.Clone(rows[0])
	if len(rows) == 1 {
		for _, head := range heads {
			out = append(out, wrapWords(head, width)...)
		}
	}
	for r, row := range rows[1:] {
		if r > 0 {
			out = append(out, "")
		}
		for c := range heads {
			if c >= len(row) && r > 0 {
				break
			}
			spans := append(slices.Clone(heads[c]), span{d.pens.faint, ": "})
			if c < len(row) {
				spans = append(spans, row[c]...)
			}
			out = append(out, wrapWords(spans, width)...)
			if r == 0 {
				if label := ansi.Strip(draw(heads[c])); len(label) > maxLabel {
					heads[c] = []span{{bold, text.Head(label, maxLabel) + "…"}}
				}
			}
		}
	}
	return out
}
