package paper

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"modus/internal/core/text"
	"modus/internal/markdown"
	"modus/internal/paper/tex"
)

var parseSpans = markdown.Spans()

var inText = text.Pattern(standStart + `\d+` + standEnd + `|https?://[^\s<>"` + standStart + `]*[^\s<>".,;:!?')` + standStart + `]`)

// box draws Markdown that is the argument of a command.
func (w *latex) box(typed string) string {
	w.boxed++
	defer func() { w.boxed-- }()
	w.previous = ' '
	source := []byte(strings.Join(strings.Fields(typed), " "))
	return w.spans(parseSpans(source), source)
}

func (w *latex) spans(parent ast.Node, source []byte) string {
	var out strings.Builder
	var run []byte // the parser cuts text at every mark, in an address too
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			run = append(run, n.Value(source)...)
			if _, more := n.NextSibling().(*ast.Text); more && !n.SoftLineBreak() && !n.HardLineBreak() {
				continue
			}
			out.WriteString(w.text(string(run)))
			if run = nil; n.HardLineBreak() {
				out.WriteString(`\leavevmode\newline`)
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				out.WriteString(" %\n") // never a blank line, which would end an argument
				w.previous = ' '
			}
		case *ast.CodeSpan:
			var code []byte
			for piece := n.FirstChild(); piece != nil; piece = piece.NextSibling() {
				if piece, ok := piece.(*ast.Text); ok {
					code = append(code, piece.Value(source)...)
				}
			}
			out.WriteString(`\texttt{` + typewriter(w.restore(string(code))) + "}")
			w.previous = 'x'
		case *ast.Emphasis:
			out.WriteString([]string{1: `\emph{`, 2: `\textbf{`}[n.Level] + w.spans(n, source) + "}")
		case *ast.AutoLink:
			out.WriteString(link(w.restore(string(n.URL(source))), typewriter(w.restore(string(n.Label(source))))))
		case *ast.Link:
			out.WriteString(link(w.restore(markdown.Unescape(string(n.Destination))), w.spans(n, source)))
		default:
			out.WriteString(w.spans(n, source))
		}
	}
	return out.String()
}

// link makes a link only to the web: a PDF's links can also run programs.
func link(address, label string) string {
	if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
		return label
	}
	return `\href{` + strings.NewReplacer("%", `\%`, "#", `\#`, "&", `\&`, "~", `\%7E`).Replace(tex.Address(address)) + "}{" + label + "}"
}

func (w *latex) text(typed string) string {
	var out strings.Builder
	at := 0
	for _, found := range inText().FindAllStringIndex(typed, -1) {
		out.WriteString(w.prose(typed[at:found[0]]))
		if piece := typed[found[0]:found[1]]; strings.HasPrefix(piece, standStart) {
			out.WriteString(w.draw(w.marked(strings.Trim(piece, standStart+standEnd))))
		} else {
			out.WriteString(link(markdown.Unescape(piece), `\texttt{`+typewriter(markdown.Unescape(piece))+"}"))
		}
		at, w.previous = found[1], 'x'
	}
	return out.String() + w.prose(typed[at:])
}

func (w *latex) prose(typed string) string {
	return tex.Escape(strings.Map(func(r rune) rune {
		opens := unicode.IsSpace(w.previous) || strings.ContainsRune("([—–", w.previous)
		switch w.previous = r; {
		case r == '"' && opens:
			return '“'
		case r == '"':
			return '”'
		case r == '\'' && opens:
			return '‘'
		}
		return r
	}, markdown.Unescape(typed)))
}

func (w *latex) draw(m mark) string {
	defines := ""
	if m.label != "" {
		defines = `\label{` + safe(m.label) + "}"
	}
	switch m.kind {
	case inlineMath, displayMath:
		maths, err := formula(m)
		switch {
		case err != nil:
			return tex.Escape(m.text)
		case m.kind == inlineMath || w.boxed > 0:
			return `\(` + maths + ` \)` + defines
		case defines == "":
			return `\[` + maths + ` \]`
		}
		return `\begin{equation}` + defines + maths + ` \end{equation}`
	case citation:
		return w.cite(m)
	case footnote:
		return w.footnote(m)
	case tableCaption: // with no table beside it
		return `\refstepcounter{table}Table~\thetable: `
	case figureStart:
		width := float64(min(max(cmp.Or(m.width, 80), 5), 100)) / 100
		picture := fmt.Sprintf(`\includegraphics[width=%.2f\linewidth,height=0.45\textheight,keepaspectratio]{%s}`, width, w.figures[m.text])
		if w.boxed++; w.boxed > 1 {
			return `\refstepcounter{figure}` + picture + "{"
		}
		return "\\begin{figure}[htbp]\n\\centering\n" + picture + "\n\\caption{"
	case figureEnd:
		if w.boxed = max(w.boxed-1, 0); w.boxed > 0 {
			return "}" + defines
		}
		return "}" + defines + "\n\\end{figure}"
	}
	return defines
}

func (w *latex) cite(m mark) string {
	var keys []string
	for _, c := range m.cited {
		if !c.reference && c.before+c.after == "" {
			keys = append(keys, w.keys[c.key])
		}
	}
	if len(keys) == len(m.cited) {
		return `\citep{` + strings.Join(keys, ",") + "}"
	}
	return drawCitation(m, "{[}", "{]}", tex.Escape, func(c cited) string {
		noun, _, _ := strings.Cut(w.numbers[c.key], " ")
		switch {
		case !c.reference:
			return `\citealp{` + w.keys[c.key] + "}"
		case m.text != "":
			return `\` + m.text + "{" + safe(c.key) + "}"
		}
		return noun + `~\ref{` + safe(c.key) + "}"
	})
}

func (w *latex) footnote(m mark) string {
	if w.inNote { // a note may name itself
		return ""
	}
	w.inNote = true
	note := w.box(w.notes[m.text])
	if w.inNote = false; w.boxed > 0 {
		if len(w.pending) > 0 { // they share the last one's number unless it is counted back
			w.pending = append([]string{`\addtocounter{footnote}{-1}`}, append(w.pending, `\stepcounter{footnote}`)...)
		}
		w.pending = append(w.pending, `\footnotetext{`+note+"}")
		return `\protect\footnotemark{}`
	}
	return `\footnote{` + note + "}"
}
