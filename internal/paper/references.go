package paper

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/subpath"
	"modus/internal/core/suggest"
	"modus/internal/paper/bib"
	"modus/internal/scholar"
	"modus/internal/workspace"
)

// maxSuggested bounds the unknown keys that get near matches, as each is compared with all keys.
const maxSuggested = 100

// Reference is a work that can be cited.
type Reference struct {
	Entry bib.Entry `json:"entry"`
	// Sources are those that returned or confirmed it. An entry of the person's has none.
	Sources   []string  `json:"sources,omitempty"`
	Retracted bool      `json:"retracted,omitempty"`
	Passages  []Passage `json:"passages,omitempty"`
	File      string    `json:"-"` // the .bib that holds it, if one does
	// Unproven marks an entry that a model wrote, and no source has confirmed.
	Unproven bool `json:"-"`
}

// Passage is the words of a work that support a citation.
type Passage struct {
	Text    string `json:"text"`
	FoundIn string `json:"found_in,omitempty"` // "" if there was no text to look in
}

// Library is what one paper can cite.
type Library struct {
	project   *Project
	ledger    ledger
	entries   map[string]*Reference
	faults    []Problem
	broken    map[string]string // where and why an entry cannot be read, by key
	keys      []string          // all that can be cited, once one is to be suggested
	suggested int
}

// Library returns what the draft at a path can cite: the .bib files that its front matter
// names, and those beside it, in papers/ and at the top of the workspace.
func (p *Project) Library(f File) (*Library, error) {
	var files []string
	for name := range strings.SplitSeq(f.front["bibliography"], ",") {
		if path, err := p.inside(f.Path, strings.Trim(name, ` "'`)); err == nil && strings.EqualFold(filepath.Ext(path), ".bib") {
			files = append(files, path)
		}
	}
	for _, folder := range []string{filepath.Dir(f.Path), filepath.Join(p.Root, Folder), p.Root} {
		for _, path := range p.list(folder, ".bib") {
			if !slices.Contains(files, path) {
				files = append(files, path)
			}
		}
	}
	return p.library(files)
}

// inside resolves a path that a draft names: from the draft's folder, or else from the workspace.
func (p *Project) inside(draft, name string) (string, error) {
	if strings.Contains(name, "://") {
		return "", errors.New("is an address: save the file in the workspace")
	}
	for i, folder := range []string{filepath.Dir(draft), p.Root} {
		path := filepath.FromSlash(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		path, err := workspace.RealPath(path)
		if err != nil || !subpath.Within(p.Root, path) || p.Hides(path) {
			if i == 0 {
				return "", errors.New("lies outside the workspace: copy it in")
			}
		} else if isFile(path) {
			return path, nil
		}
	}
	return "", errors.New("does not exist")
}

func isFile(path string) bool {
	file, _, err := workspace.OpenFile(path)
	if err == nil {
		file.Close()
	}
	return err == nil
}

func inherit(entries []bib.Entry) []bib.Entry {
	byKey := map[string]bib.Entry{}
	for _, e := range entries {
		byKey[strings.ToLower(e.Key)] = e
	}
	whole := slices.Clone(entries)
	for i, e := range whole {
		if parent, ok := byKey[strings.ToLower(e.Literal("crossref"))]; ok {
			whole[i] = e.Inherit(parent)
		}
	}
	return whole
}

func (p *Project) library(files []string) (*Library, error) {
	l := &Library{project: p, entries: map[string]*Reference{}, broken: map[string]string{}}
	var err error
	if l.ledger, _, err = p.ledger(); err != nil {
		return nil, err
	}
	var all []bib.Entry
	var from []Reference
	defined := bib.Strings{}
	for _, path := range files {
		rel := p.Rel(path)
		source, err := p.readText(path)
		if err != nil {
			l.faults = append(l.faults, Problem{rel, 1, Failure, err.Error()})
		}
		entries, faults := defined.Parse(source)
		for _, fault := range faults {
			l.broken[fault.Key] = fmt.Sprintf("%s:%d: %v", rel, fault.Line, fault.Err)
			l.faults = append(l.faults, Problem{rel, fault.Line, Warning, fmt.Sprintf("the entry %s cannot be read: %v", fault.Key, fault.Err)})
		}
		// The ledger's digests are of each file read alone.
		alone, _ := bib.Strings{}.Parse(source)
		written := map[string]bool{}
		for _, e := range inherit(alone) {
			_, found := slices.BinarySearch(l.ledger.Written[rel], e.Digest())
			written[e.Key] = written[e.Key] || found
		}
		unwatched := p.Unwatched != nil && subpath.Within(p.Root, path) && p.Unwatched(rel)
		for _, e := range entries {
			all, from = append(all, e), append(from, Reference{File: rel, Unproven: unwatched || written[e.Key]})
		}
	}
	for i, e := range inherit(all) {
		from[i].Entry = e
		for key := range strings.SplitSeq(e.Key+","+e.Literal("ids"), ",") {
			if earlier := l.entries[strings.TrimSpace(key)]; key != "" && (earlier == nil || earlier.Unproven && !from[i].Unproven) {
				l.entries[strings.TrimSpace(key)] = &from[i]
			}
		}
	}
	return l, nil
}

// inBib returns an entry of a .bib, with what the ledger knows of it.
func (l *Library) inBib(key string) (Reference, bool) {
	entry := l.entries[key]
	if entry == nil {
		return Reference{}, false
	}
	r := *entry
	if kept := l.ledger.Cited[key]; kept != nil && differs(r.Entry, recordOf(kept.Entry)) == "" {
		if r.Unproven {
			r.Entry.Type, r.Entry.Fields = kept.Entry.Type, kept.Entry.Fields
		}
		r.Unproven, r.Sources, r.Retracted, r.Passages = false, kept.Sources, kept.Retracted, kept.Passages
	}
	return r, true
}

// Find returns the work that a key names. The error for an unknown one offers near matches.
func (l *Library) Find(key string) (Reference, error) {
	entry, inBib := l.inBib(key)
	if inBib && !entry.Unproven {
		return entry, nil
	}
	if kept := l.ledger.Cited[key]; kept != nil && len(kept.Sources) > 0 {
		return *kept, nil
	}
	record, known := l.known(key)
	switch {
	case known && record.Key == key:
		return Reference{Entry: entryOf(record), Sources: record.Sources, Retracted: record.Retracted}, nil
	case inBib:
		return entry, nil
	case l.broken[key] != "":
		return Reference{}, fmt.Errorf("unknown citation @%s: its entry cannot be read, at %s", key, l.broken[key])
	case known:
		return Reference{}, fmt.Errorf("unknown citation @%s: that paper's key is @%s", key, record.Key)
	}
	return Reference{}, fmt.Errorf("unknown citation @%s: no source has returned it, and no .bib holds it%s", key, l.near(key))
}

func (l *Library) known(key string) (scholar.Record, bool) {
	if l.project.Sources == nil {
		return scholar.Record{}, false
	}
	return l.project.Sources.Known(key)
}

func (l *Library) near(key string) string {
	if l.keys == nil {
		if l.keys = []string{}; l.project.Sources != nil {
			l.keys = append(l.keys, l.project.Sources.Keys()...)
		}
		l.keys = slices.AppendSeq(slices.AppendSeq(l.keys, maps.Keys(l.entries)), maps.Keys(l.ledger.Cited))
		slices.Sort(l.keys)
		l.keys = slices.Compact(l.keys)
	}
	if l.suggested++; l.suggested > maxSuggested {
		return ""
	}
	author := func(key string) string { return strings.ToLower(key[:strings.IndexAny(key+"0", "0123456789:_")]) }
	nearest := suggest.Nearest(key, l.keys)
	var near []string
	for _, candidate := range l.keys {
		if candidate == key {
			continue
		}
		if candidate == nearest {
			near = slices.Insert(near, 0, "@"+candidate)
		} else if len(author(key)) > 1 && author(candidate) == author(key) {
			near = append(near, "@"+candidate)
		}
	}
	if len(near) == 0 {
		return ""
	}
	return ". Near matches: " + strings.Join(near[:min(len(near), 5)], ", ")
}

// Keep puts references in the ledger, by key, with the passages that they have there already.
func (p *Project) Keep(references map[string]Reference) error {
	return p.update(func(l ledger) {
		for key, r := range references {
			if kept := l.Cited[key]; kept != nil && differs(r.Entry, recordOf(kept.Entry)) == "" {
				r.Passages = append(slices.Clone(kept.Passages), slices.DeleteFunc(slices.Clone(r.Passages), func(p Passage) bool { return slices.Contains(kept.Passages, p) })...)
			}
			l.Cited[key] = &r
		}
	})
}
