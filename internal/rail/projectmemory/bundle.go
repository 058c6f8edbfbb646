package projectmemory

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/subpath"
	"modus/internal/core/text"
	"modus/internal/workspace"
)

const (
	maxFileBytes    = 1 << 20
	maxIncludeDepth = 5
	maxIncludes     = 100  // in one notice
	maxLine         = 1000 // characters of a heading or a warning
)

// fileNames are in the order in which a folder's files are given.
var fileNames = []string{"AGENTS.md", "CLAUDE.md", "JIUWENSWARM.md", "MODUS.md"}

// sources says where instructions may come from, and how much of them.
type sources struct {
	space            *workspace.Workspace
	project, userDir string
	trusted          bool
	secrets          []string
	limit            int
}

// bundle gathers the text of one notice.
type bundle struct {
	*sources
	text, key string   // both "" while there is nothing to say
	problems  []string // in the text too, and meant for the person
	room      int
	includes  int
	seen      map[string]bool // real paths, and the hashes of contents
}

// below starts the bundle of a subfolder, which does not repeat this one.
func (b *bundle) below() *bundle {
	return &bundle{sources: b.sources, room: b.limit, seen: maps.Clone(b.seen)}
}

// addFolder adds a folder's instruction files. Own marks the user's.
func (b *bundle) addFolder(dir string, own bool) {
	entries, _ := os.ReadDir(dir) // what is not a readable folder has none
	for _, name := range fileNames {
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), name) && !entry.IsDir() {
				b.add(filepath.Join(dir, entry.Name()), own, 0)
			}
		}
	}
	if b.text != "" {
		b.key = text.Digest(b.text)
	}
}

// add adds a file, and then the files that it includes.
func (b *bundle) add(named string, own bool, depth int) {
	name := b.space.Rel(named)
	path, err := workspace.RealPath(named)
	if err == nil && b.seen[path] {
		return
	}
	var content string
	if err == nil {
		content, err = b.read(path, own, depth)
	}
	if err != nil {
		b.report("%s is left out: %v", name, err)
		return
	}
	b.seen[path] = true
	if hash := text.Digest(content); content != "" && !b.seen[hash] {
		b.seen[hash] = true
		content = b.give(name, content)
	}
	// A file of the project is not the user's own, whoever includes it.
	own = own && (depth == 0 || !subpath.Within(b.project, path))
	for _, mention := range mentions(content) {
		b.include(mention, filepath.Dir(path), own, depth+1)
	}
}

// give appends as much of a file as there is room for, and returns that part.
func (b *bundle) give(name, content string) string {
	part := text.Head(content, b.room)
	if b.room -= len(part); part != "" {
		b.text += "\n\n# From " + text.Line(name, maxLine) + "\n" + part
	}
	if part != content {
		b.room = 0
		b.report("%s is cut after %d of its %d bytes: with this model, instruction files have %d bytes in all. Shorten them, or move parts into the folders that they are about",
			name, len(part), len(content), b.limit)
	}
	return part
}

// include adds the file that an @ names. A word that names none is text, unless it was plainly meant as a file.
func (b *bundle) include(mention, dir string, own bool, depth int) {
	path, err := (&workspace.Workspace{Root: dir}).Resolve(mention)
	if err != nil || b.seen[path] {
		return
	}
	if info, err := os.Stat(path); !isMarkdown(mention) && (err != nil || info.IsDir()) {
		return
	}
	switch b.includes++; {
	case b.includes <= maxIncludes:
		b.add(path, own, depth)
	case b.includes == maxIncludes+1:
		b.report("@%s and the includes after it are left out: the limit is %d", mention, maxIncludes)
	}
}

// read returns the text of the file at a real path, if it may be given.
func (b *bundle) read(path string, own bool, depth int) (string, error) {
	// The user's folder is hidden as a whole, but the Markdown at its top is theirs.
	usersNote := own && filepath.Dir(path) == b.userDir && isMarkdown(path)
	switch {
	case b.space.Hides(path) && !usersNote:
		return "", errors.New("it leads to Modus's own data or keys")
	case !own && !b.trusted && !subpath.Within(b.project, path):
		return "", errors.New("it leads outside the project, which takes `modus trust`")
	case depth > maxIncludeDepth:
		return "", fmt.Errorf("includes go at most %d deep", maxIncludeDepth)
	}
	data, err := workspace.ReadFile(path, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", errors.New("there is no such file")
	case errors.Is(err, workspace.ErrTooLarge):
		return "", fmt.Errorf("it is larger than %d KiB", maxFileBytes>>10)
	case err != nil:
		return "", err
	}
	content, err := text.Decode(data)
	return text.Redact(strings.TrimSpace(content), b.secrets), err
}

// report tells both the model and the person of something that is missing.
func (b *bundle) report(format string, args ...any) {
	problem := text.Line(text.Redact(fmt.Sprintf(format, args...), b.secrets), maxLine)
	if !slices.Contains(b.problems, problem) {
		b.problems = append(b.problems, problem)
		b.text += "\n\n[" + problem + "]"
	}
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }
