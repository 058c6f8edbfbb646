package markup

import (
	"strings"

	"modus/internal/markdown"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// maxMarks is how many brackets, stars and the like a paragraph may have, since pairing
// them takes more than linear time. One with more is shown as it was typed.
const maxMarks = 2000

var parseSpans = markdown.Spans(markdown.Strikethrough)

func (w *writer) inline(words string) {
	words = strings.TrimSpace(words)
	marks := 0
	for _, mark := range []string{"[", "*", "_", "`", "<", "~"} {
		marks += strings.Count(words, mark)
	}
	if marks > maxMarks {
		w.element(`<span class="verbatim">`, words, "</span>")
		return
	}
	if marks == 0 && !strings.Contains(words, "\n") { // as most cells of a table are
		w.linkify(w.unescape([]byte(words)))
		return
	}
	var source []byte
	for line := range strings.Lines(words) {
		source = append(source, strings.TrimLeft(line, " \t")...)
	}
	w.spans(parseSpans(source), source)
}

func (w *writer) spans(parent ast.Node, source []byte) {
	var run []byte // the parser cuts text at every mark, in an address too
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		piece, ok := node.(*ast.Text)
		if !ok {
			w.span(node, source)
			continue
		}
		run = append(run, piece.Value(source)...)
		breaks := piece.SoftLineBreak() || piece.HardLineBreak()
		if _, more := node.NextSibling().(*ast.Text); breaks || !more {
			w.linkify(w.unescape(run))
			run = run[:0]
		}
		if breaks {
			w.tag("<br>")
		}
	}
}

func (w *writer) span(node ast.Node, source []byte) {
	switch n := node.(type) {
	case *ast.CodeSpan:
		w.element("<code>", plain(n, source), "</code>")
	case *gfm.Strikethrough:
		w.tag("<del>")
		w.spans(n, source)
		w.tag("</del>")
	case *ast.Emphasis:
		name := [...]string{1: "em", 2: "strong"}[n.Level]
		w.tag("<" + name + ">")
		w.spans(n, source)
		w.tag("</" + name + ">")
	case *ast.AutoLink:
		address := string(n.URL(source))
		if n.AutoLinkType == ast.AutoLinkEmail {
			address = "mailto:" + address
		}
		w.link(address, func() { w.text(string(n.Label(source))) })
	case *ast.Link:
		w.link(w.unescape(n.Destination), func() { w.spans(n, source) })
		w.disclose(n.Destination, n.Title)
	case *ast.Image:
		w.image(w.unescape(n.Destination), plain(n, source))
		w.disclose(n.Destination, n.Title)
	default:
		w.spans(n, source)
	}
}

func (w *writer) unescape(typed []byte) string {
	if w.Exact { // an entity could stand for a character that cannot be seen
		return string(typed)
	}
	return markdown.Unescape(string(typed))
}

// plain returns the text within a node, as it was typed.
func plain(parent ast.Node, source []byte) string {
	var out strings.Builder
	_ = ast.Walk(parent, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it never fails
		if piece, ok := node.(*ast.Text); ok && entering {
			out.Write(piece.Value(source))
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}
