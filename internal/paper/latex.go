package paper

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"

	"modus/internal/core/text"
	"modus/internal/markdown"
	"modus/internal/paper/tex"
)

// Only Debian's texlive-latex-base and texlive-latex-recommended are needed.
const preamble = `%% Exported from the Markdown draft. The next export replaces this file.
\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[margin=1in]{geometry}
\usepackage{amsmath,amssymb,bm,graphicx,array,booktabs,longtable}
\usepackage[numbers]{natbib}
\PassOptionsToPackage{hyphens}{url}
\usepackage[hidelinks,bookmarks=false]{hyperref}
\providecommand{\argmax}{\operatorname*{arg\,max}}
\providecommand{\argmin}{\operatorname*{arg\,min}}
\providecommand{\coloneqq}{\mathrel{:=}}
\providecommand{\mathscr}{\mathcal}
\setlength{\emergencystretch}{3em}
\renewcommand{\topfraction}{0.85}
\renewcommand{\textfraction}{0.1}
\renewcommand{\floatpagefraction}{0.8}
\frenchspacing
\title{%s}
\author{%s}
\date{%s}
\begin{document}
%s
`

// While Markdown is parsed, a mark's index between these stands for it.
const standStart, standEnd = "\ue000", "\ue001"

var (
	standIn  = text.Pattern(standStart + `(\d+)` + standEnd)
	noteText = text.Pattern(`(?m)^` + standStart + `(\d+)` + standEnd + `:(.*(?:\n[^\n` + standStart + `].*)*)`)
	safeName = text.Pattern(`^[A-Za-z0-9][A-Za-z0-9_:./+-]*$`)
)

// safe returns a key or a label in characters that mean nothing to TeX.
func safe(name string) string {
	if safeName().MatchString(name) {
		return name
	}
	return fmt.Sprintf("x%x", name)
}

type latex struct {
	*Draft
	figures map[string]string // the exported name of each
	keys    map[string]string // of the entry that each citation's key names
	notes   map[string]string
	// boxed is set within a cell, a caption, a heading or a footnote, where nothing can float or be displayed.
	boxed, depth int
	pending      []string // footnotes that wait for the end of the box
	inNote       bool
	previous     rune // decides which way a quotation mark faces
}

func (w *latex) document(bibliography string) string {
	w.notes = map[string]string{}
	clean := strings.NewReplacer(standStart, "", standEnd, "", "\x00", "").Replace
	stand := func(i int, m mark) string {
		standIn := standStart + strconv.Itoa(i) + standEnd
		switch m.kind {
		case comment:
			return ""
		case footnoteText:
			return "\n" + standIn + ":"
		case tableCaption:
			return "\n" + standIn
		}
		return standIn
	}
	title, rest := clean(w.Title), max(w.body, w.titleAt.end)
	if w.titleAt.end > 0 {
		title, _, _ = strings.Cut(strings.TrimLeft(w.replace(w.titleAt, clean, stand), "# "), "\n")
	}
	source := w.replace(span{w.body, max(w.body, w.titleAt.start)}, clean, stand) + "\n" + w.replace(span{rest, w.withoutReferences()}, clean, stand)
	source = noteText().ReplaceAllStringFunc(source, func(note string) string {
		found := noteText().FindStringSubmatch(note)
		if m := w.marked(found[1]); m.kind == footnoteText {
			w.notes[m.text] = found[2]
			return ""
		}
		return note
	})
	opening := ""
	if title != "" {
		opening = `\maketitle`
	}
	out := fmt.Sprintf(preamble, w.box(title), tex.Escape(w.front["author"]), tex.Escape(w.front["date"]), opening)
	if abstract := w.front["abstract"]; abstract != "" {
		out += "\\begin{abstract}\n" + tex.Escape(abstract) + "\n\\end{abstract}\n"
	}
	out += w.blocks(markdown.Document([]byte(source)), []byte(source))
	if bibliography != "" {
		out += "\\bibliographystyle{unsrtnat}\n\\bibliography{" + bibliography + "}\n"
	}
	return out + "\\end{document}\n"
}

func (w *latex) marked(index string) mark {
	if i, err := strconv.Atoi(index); err == nil && i < len(w.marks) {
		return w.marks[i]
	}
	return mark{}
}

func (w *latex) blocks(parent ast.Node, source []byte) string {
	var out strings.Builder
	closer := ""
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		typed := string(node.Lines().Value(source))
		switch n := node.(type) {
		case *ast.Heading:
			out.WriteString(closer)
			if closer = ""; SameHeading(standIn().ReplaceAllString(typed, ""), "Abstract") {
				out.WriteString("\\begin{abstract}\n")
				closer = "\\end{abstract}\n\n"
				continue
			}
			out.WriteString(w.heading(n.Level, typed))
		case *ast.ThematicBreak:
			out.WriteString(`\begin{center}\rule{0.3\linewidth}{0.4pt}\end{center}`)
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			out.WriteString(w.code(typed))
		case *ast.Blockquote:
			out.WriteString(w.nest("quote", "", func() string { return w.blocks(n, source) }))
		case *ast.List:
			out.WriteString(w.list(n, source))
		case *ast.Paragraph, *ast.TextBlock:
			if next := node.NextSibling(); next != nil && next.Kind() == ast.KindParagraph && w.captions(typed, string(next.Lines().Value(source))) {
				node, typed = next, strings.TrimSpace(typed)+"\n"+string(next.Lines().Value(source))
			}
			if table, ok := w.table(typed); ok {
				out.WriteString(table)
			} else {
				w.previous = ' '
				out.WriteString(w.spans(n, source))
			}
		}
		out.WriteString(strings.Join(w.pending, "") + "\n\n")
		w.pending = nil
	}
	return out.String() + closer
}

func (w *latex) heading(level int, typed string) string {
	name := []string{"section", "subsection", "subsubsection", "paragraph"}[min(max(level-w.topLevel(), 0), 3)]
	labels := ""
	typed = standIn().ReplaceAllStringFunc(typed, func(s string) string {
		if m := w.marked(strings.Trim(s, standStart+standEnd)); m.kind == label {
			labels += w.draw(m)
			return ""
		}
		return s
	})
	if isReferences(typed) {
		name += "*"
	}
	return `\` + name + "{" + w.box(attributes().ReplaceAllString(numbering().ReplaceAllString(typed, ""), "")) + "}" + labels
}

// nest stops indenting at the depth that LaTeX allows.
func (w *latex) nest(environment, setup string, content func() string) string {
	w.depth++
	defer func() { w.depth-- }()
	if w.depth > 4 {
		return content()
	}
	return `\begin{` + environment + "}" + setup + "\n" + strings.TrimSpace(content()) + "\n" + `\end{` + environment + "}"
}

func (w *latex) list(list *ast.List, source []byte) string {
	return w.nest(map[bool]string{false: "itemize", true: "enumerate"}[list.IsOrdered()], `\setlength{\itemsep}{0pt}`, func() (items string) {
		for item, n := list.FirstChild(), list.Start; item != nil; item, n = item.NextSibling(), n+1 {
			switch {
			case w.depth > 4:
			case list.IsOrdered() && list.Start != 1:
				items += `\item[` + strconv.Itoa(n) + ".] "
			default:
				items += `\item{} `
			}
			items += strings.TrimSpace(w.blocks(item, source)) + "\n\n"
		}
		return items
	})
}

// code is escaped like any text, since the code could end a verbatim environment.
func (w *latex) code(typed string) string {
	var out strings.Builder
	for line := range strings.Lines(w.restore(typed)) {
		out.WriteString(`\mbox{}` + typewriter(strings.ReplaceAll(strings.TrimRight(line, " \t\n"), "\t", "    ")) + "\\par\n")
	}
	return "\\begin{flushleft}\\ttfamily\\small\\frenchspacing\n" + out.String() + `\end{flushleft}`
}

func typewriter(s string) string {
	var out strings.Builder
	for i, r := range []rune(s) {
		if i%20 == 19 {
			out.WriteString(`\allowbreak{}`)
		}
		out.WriteString(cmp.Or(map[rune]string{' ': `\ `, '-': "-{}", '\'': `{\textquotesingle}`, ',': ",{}"}[r], tex.Escape(string(r))))
	}
	return out.String()
}

// restore puts back what was typed, where it turns out to be code or an address.
func (w *latex) restore(s string) string {
	return standIn().ReplaceAllStringFunc(s, func(index string) string {
		m := w.marked(strings.Trim(index, standStart+standEnd))
		return w.Text[m.start:m.end]
	})
}
