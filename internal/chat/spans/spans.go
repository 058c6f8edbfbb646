// Package spans reads Markdown as runs of styled text, for services whose own markup is not Markdown.
// Lines, lists and tables stay as they were typed, and the text never grows.
package spans

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"modus/internal/markdown"
	"modus/internal/markdown/passage"
)

// Style is a set of styles. Code and Block come alone.
type Style uint8

// The styles.
const (
	Bold Style = 1 << iota
	Italic
	Struck
	Code
	Block // a fenced block, without its fences
)

// Span is text that is shown as it is, and is never "".
type Span struct {
	Style Style
	Text  string
}

// A line with more marks stays as typed: matching them takes quadratic time.
const maxMarks = 256

var parseSpans = markdown.Spans(markdown.Strikethrough)

type builder struct {
	spans []Span
	line  []byte
}

// Parse returns the spans of source. A link becomes "label (address)", so that it cannot hide where it leads.
func Parse(source string) []Span {
	var (
		b           builder
		fence, code string
		depth       int // of the open fence, which may be in a list
	)
	for line := range strings.Lines(source) {
		bare := strings.TrimSpace(line)
		switch opens := passage.OpeningFence(bare); {
		case fence == "" && opens == "":
			b.prose(line)
		case fence == "":
			fence, depth = opens, indent(line)
		case strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" && indent(line) < depth+4:
			b.add(Block, strings.TrimSuffix(code, "\n"))
			b.add(0, line[len(strings.TrimRight(line, "\n")):])
			fence, code = "", ""
		default:
			code += line
		}
	}
	b.add(Block, strings.TrimSuffix(code, "\n"))
	for _, span := range b.spans {
		if strings.TrimSpace(span.Text) != "" {
			return b.spans
		}
	}
	b.spans = nil // no service takes a blank message
	b.add(0, source)
	return b.spans
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func (b *builder) add(style Style, text string) {
	switch last := len(b.spans) - 1; {
	case text == "":
	case last >= 0 && b.spans[last].Style == style:
		b.spans[last].Text += text
	default:
		b.spans = append(b.spans, Span{style, text})
	}
}

func (b *builder) prose(line string) {
	start := indent(line)
	body := strings.TrimRight(line[start:], " \t\r\n")
	end := line[start+len(body):]
	b.add(0, line[:start])
	var style Style
	if title := strings.TrimLeft(body, "#"); len(body)-len(title) <= 6 && strings.HasPrefix(title, " ") {
		style, body = Bold, title[1:]
	}
	marks := 0
	for _, mark := range []string{"*", "_", "~", "`", "[", "]", "<", `\`} {
		marks += strings.Count(body, mark)
	}
	if marks == 0 || marks > maxMarks {
		b.add(style, body)
	} else {
		b.line = []byte(body)
		b.children(parseSpans(b.line), style)
	}
	b.add(0, end)
}

func (b *builder) children(parent ast.Node, style Style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			value := n.Segment.Value(b.line)
			if style != Code {
				value = util.UnescapePunctuations(value)
			}
			b.add(style, string(value))
		case *ast.CodeSpan:
			b.children(n, Code)
		case *ast.Emphasis:
			b.children(n, style|[...]Style{Italic, Bold}[n.Level-1])
		case *gfm.Strikethrough:
			b.children(n, style|Struck)
		case *ast.AutoLink:
			b.add(style, "<"+string(n.Label(b.line))+">")
		case *ast.Link:
			b.children(n, style)
			b.add(style, " ("+string(n.Destination)+")")
		case *ast.Image:
			b.children(n, style)
			b.add(style, " ("+string(n.Destination)+")")
		default:
			b.children(n, style)
		}
	}
}
