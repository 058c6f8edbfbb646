package writing

import (
	"cmp"
	"fmt"
	"strings"

	"modus/internal/core/event"
	"modus/internal/core/text"
	"modus/internal/core/tool"
	"modus/internal/paper"
)

const maxReadBytes = 28 << 10

// A section is known by its text, so that its heading may be moved or renamed.
func digest(s paper.Section) string { return text.Digest(strings.TrimSpace(s.Body)) }

// known returns the digests of the sections whose present text the model has read or written.
// A file tool's stamp does not count, since a partial read or an edit leaves one too.
func (r rail) known(f paper.File) map[string]bool {
	seen, known := r.State().Seen, map[string]bool{}
	for _, s := range f.Sections {
		known[digest(s)] = seen[f.Path+"#"+digest(s)] != ""
	}
	return known
}

func (rail) seen(path string, sections []paper.Section) (events []event.Body) {
	for _, s := range sections {
		if strings.TrimSpace(s.Body) != "" {
			events = append(events, &event.FileSeen{Path: path + "#" + digest(s), Stamp: digest(s)})
		}
	}
	return events
}

// authored returns the sections that a change has made of text that the model knew.
func authored(before, after paper.File, known map[string]bool) (sections []paper.Section) {
	had, has := map[string]bool{}, map[string]bool{}
	for _, s := range before.Sections {
		had[digest(s)] = true
	}
	for _, s := range after.Sections {
		if has[digest(s)] = true; !had[digest(s)] {
			sections = append(sections, s)
		}
	}
	for _, s := range before.Sections {
		if !has[digest(s)] && !known[digest(s)] && strings.TrimSpace(s.Body) != "" {
			return nil
		}
	}
	return sections
}

// status says what is still to do.
func (r rail) status(f paper.File) string {
	var empty []string
	for _, s := range f.Sections {
		if s.Empty {
			empty = append(empty, s.Title)
		}
	}
	said := ""
	if empty != nil {
		said = "\nStill empty: " + text.Line(strings.Join(empty, "; "), 1000)
	}
	if library, err := r.project().Library(f); err == nil {
		if faults := r.project().Faults(f, library); len(faults) > 0 {
			said += "\n" + paper.Refusal("To mend before export:", faults).Error()
		}
	}
	return said
}

func (r rail) read(f paper.File, in arguments) (tool.Action, error) {
	shown, sections := f.Text, f.Sections
	if in.Section != "" {
		i, err := f.Find(in.Section)
		if err != nil {
			return tool.Action{}, err
		}
		shown, sections = f.Source(i), f.Family(i)
	}
	library, err := r.project().Library(f)
	if err != nil {
		return tool.Action{}, err
	}
	listed, works := map[string]bool{}, ""
	for _, key := range f.Citations() {
		if listed[key] || !strings.Contains(shown, key) {
			continue
		}
		listed[key] = true
		if work, err := library.Find(key); err == nil {
			works += fmt.Sprintf("\n[@%s] %s", key, work)
			for _, passage := range work.Passages {
				works += fmt.Sprintf("\n  %q (%s)", passage.Text, cmp.Or(passage.FoundIn, "not checked"))
			}
		}
	}
	if len(shown) > maxReadBytes {
		shown = "Too long to show at once. Read it by section, or with read_file:\n"
		for _, s := range sections {
			shown += fmt.Sprintf("%s %s (line %d, %d words)\n", strings.Repeat("#", s.Level), s.Title, s.Line, len(strings.Fields(s.Body)))
		}
		shown, sections = text.Head(shown, maxReadBytes), nil
	}
	if works != "" {
		shown += "\nCited:" + text.Head(works, maxReadBytes/4)
	}
	return reading(tool.Intent{Summary: r.summary(f, in), Paths: []string{f.Path}}, tool.Result{Text: shown + r.status(f), Events: r.seen(f.Path, sections)}), nil
}
