// Package workspace is the folder that a session works in.
//
// A path is resolved once, before the gate sees it, and from then on is opened
// one component at a time with no symlink followed, so what is read or written
// is what was judged. What the package knows of git (ignore rules, the branch)
// it reads from git's files: it starts no process.
package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/subpath"
)

// Workspace is a project's folder.
type Workspace struct {
	Root string // absolute, with symlinks resolved
	// Hidden holds the resolved paths of Modus's own data, which walks and listings skip.
	Hidden []string
}

// Open returns the workspace at dir. The hidden paths need not exist yet.
func Open(dir string, hidden ...string) (*Workspace, error) {
	root, err := RealPath(dir)
	if err != nil {
		return nil, fmt.Errorf("opening the workspace: %w", err)
	}
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("opening the workspace: %w", pathError(root, err))
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("the workspace %s is not a folder", root)
	}
	w := &Workspace{Root: root}
	for _, path := range hidden {
		if path == "" {
			continue
		}
		resolved, err := RealPath(path)
		if err != nil {
			return nil, fmt.Errorf("opening the workspace: %w", err)
		}
		w.Hidden = append(w.Hidden, resolved)
	}
	return w, nil
}

// Rel returns a resolved path as it is shown: relative and with slashes inside
// the root, and unchanged outside it.
func (w *Workspace) Rel(abs string) string {
	rel, ok := subpath.Cut(w.Root, abs)
	if !ok {
		return abs
	}
	if rel == "" {
		return "."
	}
	return filepath.ToSlash(rel)
}

// Hides reports whether a resolved path is part of Modus's own data. A
// workspace that itself lies in a hidden folder stays visible.
func (w *Workspace) Hides(abs string) bool {
	return slices.ContainsFunc(w.Hidden, func(hidden string) bool {
		// Case is ignored, as many file systems do.
		hides := len(abs) >= len(hidden) && strings.EqualFold(abs[:len(hidden)], hidden) && subpath.Within(abs[:len(hidden)], abs)
		return hides && (!subpath.Within(hidden, w.Root) || !subpath.Within(w.Root, abs))
	})
}
