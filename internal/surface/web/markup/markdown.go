// Package markup draws Markdown, code and diffs as HTML that is safe whatever they hold.
// Every tag and attribute name is a literal here, and all else is escaped.
package markup

import (
	"html"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"

	"modus/internal/core/text"
	"modus/internal/markdown"
	"modus/internal/markdown/passage"
)

// Options say how a text is to be read.
type Options struct {
	// Folder is where, in the workspace, relative links start.
	Folder string
	// Exact is for text that a person is asked to approve: it hides no address, and no character.
	Exact bool
}

// Markdown draws GitHub's Markdown, finished or not, as a run of block elements.
// Drawing the two sides of passage.Settled apart gives what drawing the whole gives.
func Markdown(source string, options Options) string {
	if options.Exact {
		source = text.Visible(source)
	}
	w := writer{Options: options}
	for lines, plain := range passage.Split(source) {
		if plain {
			w.element(`<p class="verbatim">`, strings.Trim(string(lines), "\n"), "</p>")
			continue
		}
		if lines[len(lines)-1] != '\n' {
			lines = append(lines, '\n')
		}
		w.blocks(markdown.Blocks(lines), lines)
	}
	return w.String()
}

type writer struct {
	strings.Builder
	Options
	inLink bool
}

func (w *writer) tag(literal string) { w.WriteString(literal) }

func (w *writer) text(s string) { w.WriteString(html.EscapeString(s)) }

func (w *writer) element(start, content, end string) {
	w.tag(start)
	w.text(content)
	w.tag(end)
}

func (w *writer) blocks(parent ast.Node, source []byte) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Heading:
			level := strconv.Itoa(min(n.Level+2, 6)) // the page has the first two levels
			w.tag("<h" + level + ">")
			w.inline(string(n.Lines().Value(source)))
			w.tag("</h" + level + ">")
		case *ast.ThematicBreak:
			w.tag("<hr>")
		case *ast.FencedCodeBlock:
			info := ""
			if n.Info != nil {
				info = string(n.Info.Value(source))
			}
			w.codeBlock(string(n.Lines().Value(source)), info)
		case *ast.CodeBlock:
			w.codeBlock(string(n.Lines().Value(source)), "")
		case *ast.Blockquote:
			w.tag("<blockquote>")
			w.blocks(n, source)
			w.tag("</blockquote>")
		case *ast.List:
			w.list(n, source)
		default:
			w.paragraph(n, source)
		}
	}
}

func (w *writer) list(list *ast.List, source []byte) {
	start, end := "<ul>", "</ul>"
	if list.IsOrdered() {
		start, end = `<ol start="`+strconv.Itoa(list.Start)+`">`, "</ol>"
	}
	w.tag(start)
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		w.tag("<li>")
		w.blocks(item, source)
		w.tag("</li>")
	}
	w.tag(end)
}

func (w *writer) paragraph(n ast.Node, source []byte) {
	words, table := passage.CutTable(string(n.Lines().Value(source)))
	if words != "" {
		w.tag("<p>")
		if n.Parent().Kind() == ast.KindListItem && n.PreviousSibling() == nil {
			words = w.task(words)
		}
		w.inline(words)
		w.tag("</p>")
	}
	if table != nil {
		w.table(table)
	}
}

// task draws the box that begins a list item, if it has one, and returns the rest.
func (w *writer) task(item string) string {
	switch strings.ToLower(item[:min(len(item), len("[ ] "))]) {
	case "[ ] ":
		w.tag(`<span class="task" role="img" aria-label="To do"></span>`)
	case "[x] ":
		w.tag(`<span class="task done" role="img" aria-label="Done"></span>`)
	case "[~] ":
		w.tag(`<span class="task begun" role="img" aria-label="In progress"></span>`)
	default:
		return item
	}
	return item[len("[ ] "):]
}

func (w *writer) table(t *passage.Table) {
	w.tag(`<div class="table" tabindex="0"><table><thead>`)
	for r, row := range t.Rows {
		name := "td"
		if r == 0 {
			name = "th"
		}
		w.tag("<tr>")
		for c, cell := range row {
			w.tag("<" + name + alignment(t.Rules[c]) + ">")
			w.inline(cell)
			w.tag("</" + name + ">")
		}
		if w.tag("</tr>"); r == 0 {
			w.tag("</thead><tbody>")
		}
	}
	w.tag("</tbody></table></div>")
}

func alignment(rule string) string {
	switch {
	case !strings.HasSuffix(rule, ":"):
		return ""
	case strings.HasPrefix(rule, ":"):
		return ` class="center"`
	}
	return ` class="right"`
}
