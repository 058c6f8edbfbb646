package fence

import (
	"os"
	"path/filepath"
	"slices"

	"modus/internal/core/mode"
	"modus/internal/core/subpath"
)

// policy is what one command may reach. Everything is readable but the hidden
// paths, and of two paths, one within the other, the deeper decides.
type policy struct {
	read, write        []string
	hidden, protected  []string
	level              mode.Sandbox
	network, rehearsal bool
}

// strict reports whether the command must leave even modes and times alone.
func (p *policy) strict() bool { return p.level != mode.WorkspaceWrite }

// open makes more paths writable. One that lies in a writable folder adds
// nothing, and a command could have swapped it for a link to anywhere.
func (p *policy) open(paths []string) {
	writable := slices.Concat(p.write, paths)
	for _, path := range paths {
		if slices.ContainsFunc(writable, func(other string) bool { return other != path && subpath.Within(other, path) }) {
			continue
		}
		if path, err := filepath.EvalSymlinks(path); err == nil && !underAny(path, p.hidden) && !underAny(path, p.protected) {
			p.write = append(p.write, path)
		}
	}
}

// guarded returns the paths to put back after the command: the protected ones,
// and hidden ones that the command could create, since a rule needs a file. It
// can create nothing beside a hidden path that exists.
func (p *policy) guarded() []string {
	present := p.presentHidden()
	return slices.Concat(p.protected, slices.DeleteFunc(slices.Clone(p.hidden), func(path string) bool {
		return len(inside(present, filepath.Dir(path))) > 0
	}))
}

func (p *policy) presentHidden() []string {
	return slices.DeleteFunc(slices.Clone(p.hidden), func(path string) bool { return !exists(path) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !absent(err)
}

func underAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return subpath.Within(dir, path) })
}

// inside returns the paths that lie in dir.
func inside(paths []string, dir string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == dir || !subpath.Within(dir, path) })
}

// between returns the folders below dir that lead to path, from the top.
func between(dir, path string) (parents []string) {
	for parent := filepath.Dir(path); parent != dir && subpath.Within(dir, parent); parent = filepath.Dir(parent) {
		parents = append(parents, parent)
	}
	slices.Reverse(parents)
	return parents
}

// resolved follows symlinks, and drops the paths that lead nowhere.
func resolved(paths []string) (found []string) {
	for _, path := range paths {
		if path, err := filepath.EvalSymlinks(path); err == nil {
			found = append(found, path)
		}
	}
	return found
}
