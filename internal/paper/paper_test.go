package paper

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"modus/internal/sandbox/local"
	"modus/internal/scholar"
	"modus/internal/workspace"
)

var attention = scholar.Record{Key: "vaswani2017attention", Title: "Attention Is All You Need", Authors: []string{"Ashish Vaswani", "Łukasz Kaiser"},
	Year: 2017, Venue: "NeurIPS", Kind: scholar.Proceedings, ArXiv: "1706.03762", Sources: []string{"arxiv"}}

// sources knows one paper, and fails for a title with "Down" in it.
type sources struct{}

func (sources) Known(key string) (scholar.Record, bool)              { return attention, key == attention.Key }
func (sources) Keys() []string                                       { return []string{attention.Key} }
func (sources) Text(context.Context, scholar.Record) (string, error) { return "", errors.New("none") }

func (sources) Verify(_ context.Context, r scholar.Record) (scholar.Record, error) {
	switch {
	case r.ArXiv == attention.ArXiv, strings.EqualFold(r.Title, attention.Title):
		return attention, nil
	case strings.Contains(r.Title, "Down"):
		return r, errors.New("status 503")
	}
	return r, scholar.ErrNotFound
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func project(t testing.TB, files map[string]string) *Project {
	p := &Project{Workspace: must(workspace.Open(t.TempDir())), Sources: sources{}}
	for name, content := range files {
		if err := workspace.CreateFile(filepath.Join(p.Root, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// contains expects each part, or its absence where it begins with "!".
func contains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "!"); strings.Contains(got, bare) == absent {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func nasty(t *testing.T) (*Project, File) {
	picture := image.NewGray(image.Rect(0, 0, 200, 80))
	for x := range 200 {
		picture.Set(x, x*x/520, color.White)
	}
	var data bytes.Buffer
	_ = png.Encode(&data, picture)
	p := project(t, map[string]string{"papers/it's nasty.md": string(must(os.ReadFile("testdata/nasty.md"))),
		"refs.bib": string(must(os.ReadFile("testdata/nasty.bib"))), "results/my curve_#1.png": data.String()})
	return p, must(p.Open(p.Drafts()[0]))
}

func export(t *testing.T, p *Project, f File) (*Export, string, error) {
	box := local.New(local.Options{Workspace: p.Root, Dir: t.TempDir()})
	defer func() { _ = box.Close() }()
	e := must(p.Export(f))
	said, err := e.Write(t.Context(), box)
	return e, said, err
}

func needs(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program + " is not installed")
		}
	}
}

func TestANastyDraftCompiles(t *testing.T) {
	needs(t, "pdflatex", "pdftotext")
	p, f := nasty(t)
	e, said, err := export(t, p, f)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, said, "Compiled papers/export/it's nasty/it-s-nasty.pdf", "no font for 1 characters", "!margin")
	printed := strings.Join(strings.Fields(string(must(exec.Command("pdftotext", filepath.Join(e.Folder, e.name+".pdf"), "-").Output()))), " ")
	contains(t, printed, `\write18{touch pwned}`, `\input{/etc/hostname}`, "5% of $10 or $20", "Figure 1, Table 1, Equation 1 and Section 2.1", "[2; see 3, p. 3]",
		"Zoë Müller", "A note in a table", "Barnes and Noble, Inc.", "Addison-Wesley Professional", "Proceedings of Parents", "[@code]", "!??", "![?]", "!hidden")
	if report := must(p.Check(t.Context(), filepath.Join(e.Folder, e.name+".tex"), CheckOptions{Offline: true})); len(report.Problems) > 0 || report.Cited != 5 {
		t.Errorf("the export's own check: %+v", report)
	}
}

func TestTeXErrorsAreExplained(t *testing.T) {
	needs(t, "pdflatex")
	p := project(t, map[string]string{"papers/a.md": "## A\n\nIt is $x_1_2$.\n", "papers/export/a/a.pdf": "old"})
	e, said, err := export(t, p, must(p.Open(p.Drafts()[0])))
	if err == nil || isFile(filepath.Join(e.Folder, "a.pdf")) {
		t.Fatalf("an error, and no stale PDF, were wanted: %v", err)
	}
	contains(t, said+err.Error(), "Exported", "Double subscript", `It is \(x_1_2`, "a.tex:")
}

func TestOnlyUndefinedReferencesSpoilAPDF(t *testing.T) {
	needs(t, "pdflatex", "bibtex")
	for body, spoils := range map[string]bool{`\fontshape{odd}\selectfont x`: false, `\ref{a}`: true, `\citep{a}`: true} {
		source := `\documentclass{article}\usepackage[numbers]{natbib}\begin{document}` + body + `\end{document}`
		p := project(t, map[string]string{"undefined-behavior.tex": source, "undefined-behavior.bib": ""})
		box := local.New(local.Options{Workspace: p.Root, Dir: t.TempDir()})
		_, _, err := compile(t.Context(), box, p.Root, "undefined-behavior", source)
		if _ = box.Close(); (err != nil) != spoils || spoils && !strings.Contains(err.Error(), "undefined references") {
			t.Errorf("%s: %v", body, err)
		}
	}
}

// retracting has the paper as retracted.
type retracting struct{ sources }

func (retracting) Verify(context.Context, scholar.Record) (scholar.Record, error) {
	r := attention
	r.Retracted = true
	return r, nil
}

func TestAModelsEntryIsExportedAsTheSourcesHaveIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	p := project(t, map[string]string{"papers/a.md": "## A\n\nSee [@made].\n",
		"refs.bib": "@article{made, title={Attention Is All You Need}, author={Vaswani, Ashish and Nobody, Ann}, journal={Nature}}"})
	p.Sources = retracting{}
	if err := p.Disown("refs.bib", nil, nil); err != nil {
		t.Fatal(err)
	}
	e, _, err := export(t, p, must(p.Open(p.Drafts()[0])))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, must(p.readText(filepath.Join(e.Folder, "a.bib"))), "{made,", "NeurIPS", "!Nature", "!Nobody")
	contains(t, must(p.readText(filepath.Join(e.Folder, "a.md"))), "NeurIPS", "**Retracted.**", "!Nature", "!Nobody")
}

func TestWithoutTeXTheRestIsExported(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	p, f := nasty(t)
	e, said, err := export(t, p, f)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, said, "pdflatex and bibtex are not installed")
	_, markdown := e.Markdown()
	contains(t, markdown, `\[2; see 3, p. 3\]`, "[Figure 1](<figure-1.png>)", `\tag{1}`, "1. Ashish Vaswani, Łukasz Kaiser. Attention Is All You Need. NeurIPS, 2017. <https://arxiv.org/abs/1706.03762>",
		"Jörg Müller, Barnes and Noble, Inc., François van der Berg Jr., A. Martínez.", "!{#")
	contains(t, string(e.files[e.name+".tex"])+string(e.files[e.name+".bib"]), `!\input`, `!\write`, `!\openout`, `!\catcode`, "!^^", "!run:")
	contains(t, p.Preview(f.Path, f.Text), "1/N", "∑", "αᵢ", "**Table 1.**", "../results/my%20curve_%231.png", "## References", `!\frac`)
}

func TestWhatCounts(t *testing.T) {
	for source, want := range map[string]string{
		"[@a] [@b; @c, p. 3] [see @d.e; -@f] [@g, @h] [@{i j}] [@{k}].": "a b c d.e f g h k",
		`\[1\] [@a] \[2\] \[ [@b] \]`:                                   "a",
		"a@b.org [a@b.org] [mail me@x.y] @handle [@me](https://x.org)":  "",
		"`[@a]` ``x ` [@b]`` $[@c]$ $$\n[@d]\n$$ \\[@e] <!-- [@f] -->":  "",
		"```\n[@a]\n```\n\n    [@b]\n\n- x\n\n  [@c]":                   "c",
		"costs $5 [@a] and $6, a ` tick\n\n[@b] `":                      "a b",
		"\\citep[p. 1]{a, b} [@fig:x] ![c [@c]](x.png) [@d;\n@e]":       "a b c d e",
	} {
		got := must(Parse(source)).Citations()
		if strings.Join(got, " ") != want {
			t.Errorf("%q cites %v, want %s", source, got, want)
		}
	}
}

func TestWriteKeepsASubsectionOfAnotherParent(t *testing.T) {
	d := must(Parse("## Experiments\n\n### A\n\n#### Setup\n\nOld.\n\n### B\n\n#### Setup\n\nKept.\n"))
	written, replaced, err := d.Write(0, "### A\n\n#### Setup\n\nNew.")
	if err != nil || len(replaced) != 3 || written.Text != strings.Replace(d.Text, "Old", "New", 1) {
		t.Errorf("got %+v in place of %+v, %v", written, replaced, err)
	}
}

func checked(t *testing.T, p *Project, name string, options CheckOptions) (lines string) {
	for _, problem := range must(p.Check(t.Context(), filepath.Join(p.Root, name), options)).Problems {
		lines += problem.String() + "\n"
	}
	return lines
}

func TestCheckOfADraft(t *testing.T) {
	const draft = "# T\n<!-- outline: Intro | Results | Gone | Lost -->\n## 1. INTRO\n[@vaswani2018attention] @fig:no [^1]\n![x](no.png) ![y](../../out.png) ![z](link.png)\n$\\input{x}$ $a^^5c$\n## Results\nTODO\n"
	for _, source := range []string{draft, "\ufeff" + strings.ReplaceAll(draft, "\n", "\r\n")} {
		p := project(t, map[string]string{"papers/a.md": source})
		outside := project(t, map[string]string{"x.png": "x"})
		_ = os.Symlink(filepath.Join(outside.Root, "x.png"), filepath.Join(p.Root, "papers/link.png"))
		contains(t, checked(t, p, "papers/a.md", CheckOptions{Require: []string{"intro", "Ethics"}}),
			`a.md:1: error: the section "Ethics" is missing`, `a.md:2: error: the outline's section "Gone"`, `!"intro"`,
			"a.md:4: error: unknown citation @vaswani2018attention", "Near matches: @vaswani2017attention", "a.md:4: error: undefined reference @fig:no", "undefined footnote",
			"a.md:5: error: the figure no.png does not exist", "out.png lies outside", "link.png lies outside", `a.md:6: error: in a formula, \input`, "^^ is not", `a.md:7: error: the section "Results" is empty`)
		if _, err := p.Export(must(p.Open(p.Drafts()[0]))); err == nil {
			t.Error("it was exported")
		}
	}
}

func TestAnAbstractInFrontMatterIsPlainText(t *testing.T) {
	const fault = "a.md:5: error: an abstract in the front matter"
	for abstract, want := range map[string]string{"As in [@made]": fault, "It is $x^2$.": fault, "It costs $5 or $6; ask a@b.org.": "!error"} {
		p := project(t, map[string]string{"papers/a.md": "---\ntitle: T\nabstract: |\n  First.\n  " + abstract + "\ndate: $x$\n---\n## A\n\nText.\n"})
		contains(t, checked(t, p, "papers/a.md", CheckOptions{}), want)
	}
}

func TestPartsAreNotPapers(t *testing.T) {
	for class, papers := range map[string]int{"{styles/llncs}": 1, "[a4paper]{sup}": 1, "[main]{subfiles}": 0, "{ standalone }": 0} {
		p := project(t, map[string]string{"a.tex": `\documentclass` + class})
		if found := p.Papers(p.Root); len(found) != papers {
			t.Errorf("%s: %v", class, found)
		}
	}
}

func TestCheckOfLaTeX(t *testing.T) {
	p := project(t, map[string]string{"figs/plot.pdf": "x", "README.md": "x",
		"main.tex": `\documentclass{article}\graphicspath{{figs/}{other/}}\addbibresource[x]{refs.bib}
\newcommand{\figref}[1]{Figure~\ref{fig:#1}}\def\dir{parts}
\begin{document}\begin{abstract}\end{abstract}
\section{Intro}\label{sec:intro} 5\% \citep[see][p.~3]{good,
  wrong} % \cite{commented}
\verb|\cite{verb}| \url{http://a/%20} \figref{plot} \figref{none} \cref{sec:intro,sec:intr}
\iffalse \cite{off} \fi \begin{verbatim}
\cite{verbatim}\end{verbatim} \textcites[1]{fake}[2]{down}\Parencite*{book}
\input{\dir/one}\include{lost}
\section*{Empty}\label{e}
\printbibliography\end{document}\cite{after}`,
		"parts/one.tex": "\\section{One}\\subsection{Two}\r\n\\includegraphics[width=1cm]{plot}\\label{fig:plot}\r\n\\includegraphics{gone}\\autocite{goood}\\input{main}",
		"refs.bib": `@article{good, title={{A}ttention is all you need}, author={Vaswani, A. and others}, year=2017}
@article{wrong, title={Something Else}, journal={arXiv preprint arXiv:1706.03762}}
@article{fake, title={Made Up}}
@article{down, title={Down}}
@book{book, title={A Book}}
@article{broken, title={x} year}
@article{uncited, title={Made Up}}`})
	if found := p.Papers(p.Root); len(found) != 1 || filepath.Base(found[0]) != "main.tex" {
		t.Errorf("papers: %v", found)
	}
	const want = `main.tex:3: error: the section "Abstract" is empty
main.tex:6: error: undefined reference fig:none
main.tex:6: error: undefined reference sec:intr; did you mean sec:intro?
main.tex:9: error: the input lost does not exist
main.tex:10: error: the section "Empty" is empty
parts/one.tex:3: error: the figure gone does not exist
parts/one.tex:3: error: main.tex includes itself, or the paper has over 1000 inputs
parts/one.tex:3: error: unknown citation goood: no .bib of this paper holds it; did you mean good?
refs.bib:2: error: wrong: does not match the paper that the sources have: its title is "Attention Is All You Need"
refs.bib:3: error: fake: not found: no source has this paper
refs.bib:4: warning: down: could not be looked up: status 503
refs.bib:5: warning: book: not found`
	if got := checked(t, p, "main.tex", CheckOptions{}); !strings.HasPrefix(got, want) || strings.Count(got, "\n") != 13 {
		t.Errorf("got:\n%s", got)
	}
	contains(t, checked(t, p, "main.tex", CheckOptions{Offline: true}), "!fake", "!wrong", "refs.bib:6: warning: the entry broken cannot be read")
	contains(t, checked(t, p, "refs.bib", CheckOptions{Strict: true}), "error: down", "error: book", "error: uncited", "!good")
}

func FuzzDraft(f *testing.F) {
	f.Add(string(must(os.ReadFile("testdata/nasty.md"))))
	f.Add("T\n=\n[^a]: [^a] ![![x](a)](b)\n\n|a|\n|-|\nTable: x")
	p := project(f, nil)
	f.Fuzz(func(t *testing.T, source string) { staysText(t, p, source) })
}

func TestAnyMixOfMarksStaysText(t *testing.T) {
	pieces := strings.Split("\n,\n\n, ,    ,# ,## ,- ,> ,=,---,```,`,$,$$,\\,\\[,\\],\\(,\\),input,^,[,],![,](a.png),[@a],@fig:a,[^a],[^a]:,{#fig:a},{,},|,|-|,Table: ,*,<!--,-->,http://a,<,>,&#92;,é,\ue000,1,\ue001,x", ",")
	p, random := project(t, nil), rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		source := ""
		for range random.IntN(40) {
			source += pieces[random.IntN(len(pieces))]
		}
		staysText(t, p, source)
	}
}

func staysText(t *testing.T, p *Project, source string) {
	defer func() {
		if fault := recover(); fault != nil {
			t.Fatalf("%q: %v\n%s", source, fault, debug.Stack())
		}
	}()
	d, err := Parse(source)
	if err != nil {
		return
	}
	p.Preview(filepath.Join(p.Root, "a.md"), source)
	out := (&latex{Draft: d}).document("")
	for _, code := range []string{`\input`, `\write`, `\open`, `\catcode`, `\def`, `\csname`, "^^"} {
		if strings.Contains(strings.NewReplacer(`\\`, "").Replace(out), code) {
			t.Errorf("%s in %s", code, out)
		}
	}
	if len(d.Sections) > 0 {
		_, _, _ = d.Write(0, source)
	}
	_, _ = d.Outline("A\nB")
}
