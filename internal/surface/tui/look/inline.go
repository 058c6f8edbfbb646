package look

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	reader "github.com/yuin/goldmark/text"

	"modus/internal/core/text"
	"modus/internal/markdown"
)

// A paragraph past these is shown as it was written: matching marks takes quadratic time.
const (
	maxMarks     = 512
	maxParagraph = 32 << 10
)

var parseSpans = markdown.Spans(markdown.Strikethrough, bareAddress{})

// inline turns the text of a paragraph, a heading or a table's cell into spans.
func (t *Theme) inline(source string, base pen) []span {
	source = strings.Trim(source, " \t\n")
	marks := 0
	for _, mark := range []string{"*", "_", "~", "`", "[", "]", "<"} {
		marks += strings.Count(source, mark)
	}
	if marks > maxMarks || len(source) > maxParagraph || marks == 0 && !strings.ContainsAny(source, "\\&\n") {
		return []span{{base, source}}
	}
	in := inliner{pens: &t.pens, source: []byte(source)}
	in.children(parseSpans(in.source), base)
	return in.spans
}

type inliner struct {
	*pens
	source []byte
	spans  []span
}

func (in *inliner) add(p pen, s string) { in.spans = append(in.spans, span{p, s}) }

func (in *inliner) children(parent ast.Node, p pen) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			in.text(n, p)
		case *ast.CodeSpan:
			in.children(n, with(p, in.literal))
		case *ast.Emphasis:
			in.children(n, with(p, [...]pen{italic, bold}[n.Level-1]))
		case *gfm.Strikethrough:
			// The marks stay: where the line is not drawn, the words would say the opposite.
			in.add(in.faint, "~~")
			in.children(n, with(p, struck))
			in.add(in.faint, "~~")
		case *ast.AutoLink:
			in.add(p+in.link+underline, string(n.Label(in.source)))
		case *ast.Link:
			in.linked(n, n.Destination, p)
		case *ast.Image:
			in.add(in.faint, "image: ")
			in.linked(n, n.Destination, p)
		default:
			in.children(n, p)
		}
	}
}

// with keeps a pen short however deep the marks nest.
func with(p, more pen) pen {
	if strings.Contains(string(p+";"), string(more+";")) {
		return p
	}
	return p + more
}

func (in *inliner) text(n *ast.Text, p pen) {
	s := string(n.Segment.Value(in.source))
	if n.IsRaw() {
		in.add(p, strings.ReplaceAll(s, "\n", " "))
		return
	}
	in.add(p, markdown.Unescape(s))
	if n.SoftLineBreak() || n.HardLineBreak() {
		in.add("", "\n")
	}
}

// linked shows where a link leads, unless its label says exactly that.
func (in *inliner) linked(n ast.Node, destination []byte, p pen) {
	first := len(in.spans)
	in.children(n, with(p, in.link))
	var label strings.Builder
	for _, s := range in.spans[first:] {
		label.WriteString(s.text)
	}
	if target := text.Visible(markdown.Unescape(string(destination))); target != "" && target != label.String() {
		in.add(in.faint, " (")
		in.add(in.faint+underline, target)
		in.add(in.faint, ")")
	}
}

// bareAddress keeps the rest of "https://…" from being read as emphasis.
type bareAddress struct{}

func (bareAddress) Trigger() []byte { return []byte{':'} }

func (bareAddress) Parse(_ ast.Node, block reader.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	if !bytes.HasPrefix(line, []byte("://")) {
		return nil
	}
	if end := bytes.IndexAny(line, " \t\n<[]`*"); end >= 0 {
		line = line[:end]
	}
	size := len(bytes.TrimRight(line, "_~.,;!?)"))
	block.Advance(size)
	return ast.NewRawTextSegment(segment.WithStop(segment.Start + size))
}
