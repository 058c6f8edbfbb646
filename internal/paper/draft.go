// Package paper keeps drafts in Markdown whose every citation is real, exports
// them to LaTeX and PDF, and checks drafts and a researcher's own LaTeX.
//
// The file is the only state of a draft, so a person may edit it at any time.
package paper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"modus/internal/core/text"
	"modus/internal/markdown"
)

// MaxDraftBytes bounds a draft.
const MaxDraftBytes = 1 << 20

const (
	maxNesting     = 40   // the marks and blanks that may begin a line of a quote or a list
	maxPairedMarks = 4000 // in a paragraph, since pairing them takes more than linear time
)

// Draft is a parsed text, with "\n" for line ends.
type Draft struct {
	Text     string
	Title    string
	Sections []Section
	front    map[string]string // the front matter
	body     int               // where the text begins, after the front matter
	titleAt  span
	abstract span // of the front matter's
	marks    []mark
	numbers  map[string]string // what each label stands for, such as "Figure 2"
}

type span struct{ start, end int }

// Section is a heading and its text up to the next heading of any level.
type Section struct {
	Title, Body string
	Level, Line int
	Empty       bool // it has neither text nor subsections
	start, text int  // the offsets of the heading and of the text
	number      string
}

func (s Section) end() int { return s.text + len(s.Body) }

var (
	frontMatter = text.Pattern(`^\s*---[ \t]*\n(\w+:(?s:.*?))\n(?:---|\.\.\.)[ \t]*(?:\n|$)`)
	numbering   = text.Pattern(`^(?:\d{1,2}(?:\.\d+)*[.)]?|[IVX]+\.)\s+`)
	attributes  = text.Pattern(`\s*\{[#.-][^{}]*\}\s*$`)
	comments    = text.Pattern(`(?s)<!--.*?-->`)
	placeholder = text.Pattern(`(?i)^\W*(todo|tbd|to be written)?\W*$`)
)

func withinLimits(text string) error {
	if len(text) > MaxDraftBytes {
		return fmt.Errorf("a draft may have %d KB; split it", MaxDraftBytes>>10)
	}
	number, paired := 0, 0
	for line := range strings.Lines(text) {
		if number++; strings.TrimSpace(line) == "" {
			paired = 0
		}
		lead := line[:len(line)-len(strings.TrimLeft(line, " \t>-+*0123456789.)"))]
		for _, c := range []string{"[", "*", "_", "`", "<", "$", `\(`} {
			paired += strings.Count(line, c)
		}
		if strings.Count(lead, ">") > maxNesting || len(strings.Fields(lead)) > 5*maxNesting || paired > maxPairedMarks {
			return fmt.Errorf("line %d: the paragraph is nested too deeply, or has over %d marks such as [ and *; split it", number, maxPairedMarks)
		}
	}
	return nil
}

// Parse reads a draft. It fails only for one that is past a limit.
func Parse(text string) (*Draft, error) {
	if err := withinLimits(text); err != nil {
		return nil, err
	}
	d := &Draft{Text: text, front: map[string]string{}}
	d.readFrontMatter()
	source := []byte(strings.Repeat("\n", d.body) + text[d.body:])
	var code []span
	var headings []*ast.Heading
	_ = ast.Walk(markdown.Blocks(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it never fails
		if node.Type() == ast.TypeInline {
			return ast.WalkSkipChildren, nil
		}
		if lines := node.Lines(); entering && lines != nil && lines.Len() > 0 {
			if heading, ok := node.(*ast.Heading); ok && node.Parent().Kind() == ast.KindDocument {
				headings = append(headings, heading)
			} else if node.IsRaw() {
				code = append(code, span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop})
			}
		}
		return ast.WalkContinue, nil
	})
	d.marks = findMarks(text, d.body, code)
	d.findSections(headings, source)
	d.numberLabels()
	return d, nil
}

func (d *Draft) readFrontMatter() {
	found := frontMatter().FindStringSubmatch(d.Text)
	if found == nil {
		return
	}
	name, at := "", strings.Index(d.Text, found[1])
	for line := range strings.Lines(found[1]) {
		at += len(line)
		if key, value, ok := strings.Cut(line, ":"); ok && unicode.IsLetter(rune(line[0])) {
			name, line = strings.TrimSuffix(strings.ToLower(key), "s"), value
		}
		if name == "abstract" {
			d.abstract = span{cmp.Or(d.abstract.start, at-len(line)), at}
		}
		item, listed := strings.CutPrefix(strings.TrimSpace(line), "- ")
		if listed && d.front[name] != "" {
			d.front[name] += ","
		}
		d.front[name] = strings.TrimSpace(d.front[name] + " " + strings.Trim(item, `"'[]|>`))
	}
	d.body, d.Title = len(found[0]), d.front["title"]
}

func (d *Draft) findSections(headings []*ast.Heading, source []byte) {
	afterLine := func(at int) int {
		line, _, _ := strings.Cut(d.Text[at:], "\n")
		return min(at+len(line)+1, len(d.Text))
	}
	line, counted, next := 1, 0, 0
	for _, heading := range headings {
		first, last := heading.Lines().At(0), heading.Lines().At(heading.Lines().Len()-1)
		s := Section{Level: heading.Level, start: strings.LastIndexByte(d.Text[:first.Start], '\n') + 1, text: afterLine(max(last.Stop-1, last.Start))}
		underlined := !strings.Contains(d.Text[s.start:first.Start], "#")
		if underlined {
			s.text = afterLine(s.text)
		}
		for next < len(d.marks) && d.marks[next].end <= s.text-1 {
			next++
		}
		if next < len(d.marks) && d.marks[next].start < s.text-1 { // it lies in a comment or a formula
			continue
		}
		line, counted = line+strings.Count(d.Text[counted:s.start], "\n"), s.start
		s.Line, s.Title = line, strings.Join(strings.Fields(attributes().ReplaceAllString(string(heading.Lines().Value(source)), "")), " ")
		d.Sections = append(d.Sections, s)
	}
	for i := range d.Sections {
		s, end, parent := &d.Sections[i], len(d.Text), false
		if i+1 < len(d.Sections) {
			end, parent = d.Sections[i+1].start, d.Sections[i+1].Level > s.Level
		}
		s.Body = d.Text[s.text:end]
		s.Empty = Blank(s.Body) && !parent
	}
	if all := d.Sections; len(all) > 0 && all[0].Level == 1 && (d.Title == "" || SameHeading(d.Title, all[0].Title)) &&
		!slices.ContainsFunc(all[1:], func(s Section) bool { return s.Level == 1 }) {
		d.Title, d.titleAt, d.Sections = all[0].Title, span{all[0].start, all[0].text}, all[1:]
	}
}

// Blank reports whether a text says nothing: a comment or a TODO does not count.
func Blank(text string) bool {
	text = comments().ReplaceAllString(text, "")
	return len(text) < 200 && placeholder().MatchString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }) ||
		strings.TrimSpace(text) == ""
}

func fold(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

func headingName(title string) string {
	title = numbering().ReplaceAllString(strings.TrimLeft(attributes().ReplaceAllString(title, ""), "# *"), "")
	return cmp.Or(fold(title), title)
}

// SameHeading ignores case, punctuation and numbering.
func SameHeading(a, b string) bool { return headingName(a) == headingName(b) }

func isReferences(title string) bool {
	return SameHeading(title, "References") || SameHeading(title, "Bibliography")
}

// topLevel is that of the sections.
func (d *Draft) topLevel() int {
	if len(d.Sections) == 0 {
		return 2
	}
	return slices.MinFunc(d.Sections, func(a, b Section) int { return a.Level - b.Level }).Level
}
