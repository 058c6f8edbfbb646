package paper

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"modus/internal/core/text"
	"modus/internal/paper/bib"
	"modus/internal/scholar"
	"modus/internal/workspace"
)

// Where things are, from the workspace.
const (
	Folder       = "papers"
	ExportFolder = Folder + "/export"
	// LedgerPath is protected from tools and commands, and readable in the sandbox.
	LedgerPath = ".project-meta/citations.json"
)

const maxFileBytes = 50 << 20

// Sources is what is needed of scholar.Library.
type Sources interface {
	Known(keyOrID string) (scholar.Record, bool)
	Keys() []string
	Verify(ctx context.Context, entry scholar.Record) (scholar.Record, error)
	Text(ctx context.Context, r scholar.Record) (string, error)
}

// Project is the papers of a workspace.
type Project struct {
	*workspace.Workspace
	Sources Sources // nil knows nothing and asks nobody
	// Unwatched, if set, reports a file whose changes no checkpoint records, so that its author is unknown.
	Unwatched func(rel string) bool
}

// ledger is what a check must know although it can reach no source.
type ledger struct {
	Cited map[string]*Reference `json:"cited"`
	// Written holds the digests of the entries that a model wrote, by .bib file.
	Written map[string][]string `json:"written"`
}

// read returns a file's bytes, by its resolved path.
func (p *Project) read(path string) ([]byte, error) {
	if p.Hides(path) {
		return nil, fmt.Errorf("%s is Modus's own", path)
	}
	data, err := workspace.ReadFile(path, maxFileBytes)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, fmt.Errorf("%s is larger than %d MB", p.Rel(path), maxFileBytes>>20)
	}
	return data, err
}

func (p *Project) readText(path string) (string, error) {
	data, err := p.read(path)
	if err != nil {
		return "", err
	}
	source, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", p.Rel(path), err)
	}
	return source, nil
}

// File is a draft as it is on disk.
type File struct {
	*Draft
	Path string // resolved
	Raw  []byte // nil if there is no file yet
}

// Open reads the draft at a resolved path. A missing one is empty.
func (p *Project) Open(path string) (File, error) {
	raw, err := p.read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{}, err
	}
	f := File{Path: path, Raw: raw}
	source, err := text.Decode(raw)
	if err == nil {
		f.Draft, err = Parse(source)
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", p.Rel(path), err)
	}
	return f, nil
}

// Save writes UTF-8, with the file's line ends, and with a byte order mark if it had one.
// It returns workspace.ErrChanged if someone has written meanwhile.
func (f File) Save(d *Draft) error {
	if d.Text == f.Text && f.Raw != nil {
		return nil
	}
	source := d.Text
	if 2*bytes.Count(f.Raw, []byte("\r")) > strings.Count(f.Text, "\n") {
		source = strings.ReplaceAll(source, "\n", "\r\n")
	}
	for _, bom := range []string{"\ufeff", "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(f.Raw, []byte(bom)) {
			source = "\ufeff" + source
		}
	}
	return put(f.Path, f.Raw, []byte(source))
}

func put(path string, old, data []byte) error {
	if old == nil {
		return workspace.CreateFile(path, data)
	}
	return workspace.ReplaceFile(path, old, data)
}

// Drafts lists the Markdown files in papers/.
func (p *Project) Drafts() []string { return p.list(filepath.Join(p.Root, Folder), ".md") }

// list returns the resolved paths of a folder's files of one kind.
func (p *Project) list(folder, extension string) (paths []string) {
	folder, _ = workspace.RealPath(folder)
	dir, err := workspace.OpenFolder(folder)
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	entries, _ := fs.ReadDir(dir.FS(), ".") // what could be read
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), extension) && name[0] != '.' && !entry.IsDir() {
			if path, err := workspace.RealPath(filepath.Join(folder, name)); err == nil && strings.EqualFold(filepath.Ext(path), extension) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func (p *Project) ledger() (l ledger, raw []byte, err error) {
	raw, err = p.read(filepath.Join(p.Root, LedgerPath))
	if err == nil {
		err = json.Unmarshal(raw, &l)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return l, nil, fmt.Errorf("%s cannot be read (remove it, and cite again): %w", LedgerPath, err)
	}
	if l.Cited == nil {
		l.Cited = map[string]*Reference{}
	}
	if l.Written == nil {
		l.Written = map[string][]string{}
	}
	return l, raw, nil
}

var updating sync.Mutex

func (p *Project) update(change func(ledger)) error {
	updating.Lock()
	defer updating.Unlock()
	for attempt := 0; ; attempt++ {
		l, raw, err := p.ledger()
		if err != nil {
			return err
		}
		change(l)
		data, _ := json.MarshalIndent(l, "", " ") // plain data cannot fail
		if bytes.Equal(data, raw) || len(l.Cited)+len(l.Written) == 0 {
			return nil
		}
		if err = p.MakeMeta(); err == nil {
			err = put(filepath.Join(p.Root, LedgerPath), raw, data)
		}
		if !errors.Is(err, workspace.ErrChanged) || attempt == 4 { // another Modus wrote it
			return err
		}
	}
}

// Disown records that a model made the entries of a .bib that it has after a change and had not before.
// If after is nil, or rel is a link, the file that is there now is read.
func (p *Project) Disown(rel string, before, after []byte) error {
	if path, err := p.Resolve(filepath.FromSlash(rel)); err == nil && (after == nil || p.Rel(path) != rel) {
		if rel != p.Rel(path) {
			rel, before = p.Rel(path), nil
		}
		after, _ = p.read(path) // what cannot be read cannot be cited
	}
	digests := func(data []byte) map[string]bool {
		source, _ := text.Decode(data) // what is not text has no entries
		entries, _ := bib.Strings{}.Parse(source)
		set := map[string]bool{}
		for _, e := range inherit(entries) {
			set[e.Digest()] = true
		}
		return set
	}
	had := digests(before)
	return p.update(func(l ledger) {
		for digest := range digests(after) {
			if !had[digest] {
				l.Written[rel] = append(l.Written[rel], digest)
			}
		}
		if slices.Sort(l.Written[rel]); l.Written[rel] != nil {
			l.Written[rel] = slices.Compact(l.Written[rel])
		}
	})
}
