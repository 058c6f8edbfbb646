package paper

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/suggest"
	"modus/internal/paper/tex"
)

func (p *Project) checkMarkdown(r *Report, path string, options CheckOptions) ([]Reference, error) {
	f, err := p.Open(path)
	if err == nil && f.Raw == nil {
		err = fmt.Errorf("%s: %w", r.File, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	library, err := p.Library(f)
	if err != nil {
		return nil, err
	}
	r.Problems = slices.Concat(r.Problems, p.Unfinished(f, options.Require), p.Faults(f, library), library.faults)
	r.Sections = len(f.Sections)
	for _, m := range f.marks {
		if m.kind == figureEnd {
			r.Figures++
		}
	}
	cited, _ := library.cited(f.Draft)
	return cited, nil
}

// cited returns the known works of a draft in the order of their first citation, and their numbers by key.
func (l *Library) cited(d *Draft) (works []Reference, numbers map[string]int) {
	numbers = map[string]int{}
	for _, key := range d.Citations() {
		if _, seen := numbers[key]; !seen {
			numbers[key] = 0
			if r, err := l.Find(key); err == nil {
				works = append(works, r)
				numbers[key] = len(works)
			}
		}
	}
	return works, numbers
}

func missing(wanted, titles []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		return slices.ContainsFunc(titles, func(title string) bool { return SameHeading(title, name) })
	})
}

// Unfinished reports the sections that are missing or empty.
func (p *Project) Unfinished(f File, required []string) []Problem {
	var r Report
	var titles []string
	file := p.Rel(f.Path)
	for _, s := range f.Sections {
		if isReferences(s.Title) {
			continue
		}
		if titles = append(titles, s.Title); s.Empty {
			r.add(file, s.Line, Failure, "the section %q is empty", s.Title)
		}
	}
	if len(f.Sections) == 0 {
		r.add(file, 1, Failure, "the paper has no sections")
	}
	for _, name := range missing(required, titles) {
		r.add(file, 1, Failure, "the section %q is missing", name)
	}
	// A heading that the outline lacks may be one of its own, renamed.
	outline, at := f.outline()
	renamed := slices.DeleteFunc(slices.Clone(f.Sections), func(s Section) bool {
		return isReferences(s.Title) || len(missing([]string{s.Title}, outline)) == 0 || s.Level > f.topLevel()
	})
	gone, severity := missing(outline, titles), Failure
	if len(gone) <= len(renamed) {
		severity = Warning
	}
	for _, name := range gone {
		r.add(file, at.line, severity, "the outline's section %q is missing or renamed: write it, or change this comment", strings.TrimSpace(name))
	}
	return r.Problems
}

// Faults reports what would spoil an export: citations, references, figures, footnotes and maths.
func (p *Project) Faults(f File, library *Library) []Problem {
	var r Report
	file, defined, notes := p.Rel(f.Path), map[string]bool{}, map[string]bool{}
	for _, m := range findMarks(f.Text[:f.abstract.end], f.abstract.start, nil) {
		if m.kind == citation || m.kind == inlineMath || m.kind == displayMath || m.kind == footnote {
			r.add(file, m.line, Failure, `an abstract in the front matter is plain text, so its citations, maths and footnotes would be printed as typed: put it under "## Abstract"`)
			break
		}
	}
	var labels []string
	for _, m := range f.marks {
		if notes[m.text] = notes[m.text] || m.kind == footnoteText; m.label != "" {
			if labels = append(labels, m.label); defined[m.label] {
				r.add(file, m.line, Failure, "the label %s is defined twice", m.label)
			}
			defined[m.label] = true
		}
	}
	unknown := map[string]error{}
	for _, m := range f.marks {
		switch m.kind {
		case inlineMath, displayMath:
			if _, err := formula(m); err != nil {
				r.add(file, m.line, Failure, "in a formula, %v", err)
			}
		case footnote:
			if !notes[m.text] {
				r.add(file, m.line, Failure, "undefined footnote [^%s]", m.text)
			}
		case figureEnd:
			if _, err := p.figure(f, m.text); err != nil {
				r.add(file, m.line, Failure, "the figure %s %v", m.text, err)
			}
		}
		for _, c := range m.cited {
			if _, asked := unknown[c.key]; !asked && !c.reference {
				_, unknown[c.key] = library.Find(c.key)
			}
			if c.reference && f.numbers[c.key] == "" {
				r.add(file, m.line, Failure, "undefined reference @%s%s", c.key, didYouMean(c.key, labels))
			} else if !c.reference && unknown[c.key] != nil {
				r.add(file, m.line, Failure, "%v", unknown[c.key])
			}
		}
	}
	return r.Problems
}

func didYouMean(name string, names []string) string {
	if near := suggest.Nearest(name, names); near != "" && near != name {
		return "; did you mean " + near + "?"
	}
	return ""
}

// formula returns a mark's maths, safe to typeset. Several lines are aligned.
func formula(m mark) (string, error) {
	if m.kind == displayMath && strings.Contains(m.text, `\\`) && !strings.Contains(m.text, `\begin`) && !strings.Contains(m.text, `\substack`) {
		m.text = `\begin{aligned}` + m.text + `\end{aligned}`
	}
	return tex.Math(m.text)
}

func (p *Project) figure(f File, name string) (string, error) {
	path, err := p.inside(f.Path, name)
	if err == nil && !slices.Contains([]string{".png", ".jpg", ".jpeg", ".pdf"}, strings.ToLower(filepath.Ext(path))) {
		err = errors.New("is not a PNG, JPEG or PDF file, which are what LaTeX takes")
	}
	return path, err
}
