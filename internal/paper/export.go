package paper

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/text"
	"modus/internal/paper/tex"
	"modus/internal/sandbox"
	"modus/internal/workspace"
)

const (
	maxFaultsShown = 20
	maxFigureBytes = 200 << 20 // together
)

// Export is a draft made ready to hand over: a folder that needs nothing outside it.
type Export struct {
	project *Project
	Folder  string // resolved
	name    string
	draft   File
	works   []Reference    // in the order of their first citation
	numbers map[string]int // of each key's work, from 1
	files   map[string][]byte
	figures map[string]string // the source of each copy
	copies  map[string]string // the copy of each figure that the draft names
}

var unsafeInName = text.Pattern(`[^A-Za-z0-9_-]+`)

// Refusal lists problems as one error.
func Refusal(why string, problems []Problem) error {
	for _, problem := range problems[:min(len(problems), maxFaultsShown)] {
		why += "\n" + problem.String()
	}
	if len(problems) > maxFaultsShown {
		why += fmt.Sprintf("\nand %d more", len(problems)-maxFaultsShown)
	}
	return errors.New(why)
}

// Export works an export out, and writes nothing.
func (p *Project) Export(f File) (*Export, error) {
	if strings.TrimSpace(f.Text) == "" {
		return nil, fmt.Errorf("%s is missing or empty", p.Rel(f.Path))
	}
	library, err := p.Library(f)
	if err != nil {
		return nil, err
	}
	if faults := p.Faults(f, library); len(faults) > 0 {
		return nil, Refusal("nothing was exported; mend these first:", faults)
	}
	base := strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path))
	e := &Export{project: p, draft: f, figures: map[string]string{}, copies: map[string]string{}, name: cmp.Or(strings.Trim(unsafeInName().ReplaceAllString(base, "-"), "-"), "paper")}
	if e.Folder, err = p.Resolve(filepath.Join(ExportFolder, base)); err != nil {
		return nil, err
	}
	for _, m := range f.marks {
		if m.kind == figureEnd && e.copies[m.text] == "" {
			path, _ := p.figure(f, m.text) // Faults has found it
			e.copies[m.text] = fmt.Sprintf("figure-%d%s", len(e.copies)+1, strings.ToLower(filepath.Ext(path)))
			e.figures[e.copies[m.text]] = path
		}
	}
	e.works, e.numbers = library.cited(f.Draft)
	e.render()
	return e, nil
}

// render makes the text files, with the works as they are known now.
func (e *Export) render() {
	w := &latex{Draft: e.draft.Draft, figures: e.copies, keys: map[string]string{}}
	var database, bibliography string
	taken := map[string]bool{}
	for _, cited := range w.Citations() {
		if w.keys[cited] == "" {
			key := safe(cited)
			if taken[strings.ToLower(key)] { // BibTeX ignores case
				key = fmt.Sprintf("x%x", cited)
			}
			w.keys[cited], taken[strings.ToLower(key)], bibliography = key, true, e.name
			database += e.works[e.numbers[cited]-1].Entry.Format(key) + "\n"
		}
	}
	e.files = map[string][]byte{e.name + ".tex": []byte(w.document(bibliography)), e.name + ".bib": []byte(database),
		e.name + ".md": []byte(w.readable(e.works, e.numbers, func(mark) (string, bool) { return "", false }, func(name string) string { return e.copies[name] }))}
}

// shortcomings lists what the person should know of the files, PDF or not.
func (e *Export) shortcomings() (notes []string) {
	if n := strings.Count(string(e.files[e.name+".tex"])+string(e.files[e.name+".bib"]), tex.Unprintable); n > 0 {
		notes = append(notes, fmt.Sprintf("pdflatex has no font for %d characters, which the LaTeX shows as [U+…].", n))
	}
	for _, problem := range e.project.Unfinished(e.draft, nil) {
		notes = append(notes, problem.String())
	}
	return notes
}

// Paths lists all that Write may write.
func (e *Export) Paths() (paths []string) {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(e.files)), []string{e.name + ".pdf"}, slices.Sorted(maps.Keys(e.figures))) {
		paths = append(paths, filepath.Join(e.Folder, name))
	}
	return paths
}

// Markdown returns the exported Markdown as it is on disk, and as it will be.
func (e *Export) Markdown() (before, after string) {
	before, _ = e.project.readText(filepath.Join(e.Folder, e.name+".md")) // there may be none
	return before, string(e.files[e.name+".md"])
}

// Write looks up the entries that a model wrote, saves the files, compiles the PDF
// if TeX is installed, and says what it did. If only the PDF failed, it returns both.
func (e *Export) Write(ctx context.Context, box sandbox.Sandbox) (string, error) {
	for i, work := range e.works {
		var err error
		if e.works[i], err = e.project.Prove(ctx, work); err != nil {
			return "", err
		}
	}
	e.render()
	total := 0
	for name, path := range e.figures {
		data, err := e.project.read(path)
		if total += len(data); err != nil || total > maxFigureBytes {
			return "", cmp.Or(err, fmt.Errorf("the figures have over %d MB", maxFigureBytes>>20))
		}
		e.files[name] = data
	}
	for name, data := range e.files {
		if err := e.save(name, data); err != nil {
			return "", err
		}
	}
	stem := e.project.Rel(filepath.Join(e.Folder, e.name))
	said := fmt.Sprintf("Exported %[1]s.md, %[1]s.tex and %[1]s.bib.", stem)
	pdf, notes, err := compile(ctx, box, e.Folder, e.name, string(e.files[e.name+".tex"]))
	if err == nil {
		err = e.save(e.name+".pdf", pdf)
		notes = append([]string{"Compiled " + stem + ".pdf."}, notes...)
	} else if dir, openErr := workspace.OpenFolder(e.Folder); openErr == nil {
		_ = dir.Remove(e.name + ".pdf") // an older one would pass for this draft's
		_ = dir.Close()
	}
	if errors.Is(err, errNoTeX) {
		notes, err = []string{err.Error()}, nil
	}
	return text.Clean(strings.Join(slices.Concat([]string{said}, notes, e.shortcomings()), "\n")), err
}

func (e *Export) save(name string, data []byte) error {
	path := filepath.Join(e.Folder, name)
	if file, info, err := workspace.OpenFile(path); err == nil {
		if file.Close(); workspace.Linked(info) {
			return fmt.Errorf("%s has other hard links; remove it", e.project.Rel(path))
		}
	}
	old, err := e.project.read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || old != nil && bytes.Equal(old, data) {
		return err
	}
	return put(path, old, data)
}
