package local

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/subpath"
)

const maxPointerBytes = 8 << 10

// repository is what git writes for a workspace.
type repository struct {
	workspace string
	dirs      []string // git's folders that lie outside the workspace
	common    string   // the one that its worktrees share
	original  []string // those of the repository, its worktrees and its submodules, before any command ran
	fixed     []string // the protected paths that do not depend on what it holds
}

// protected returns what makes git run programs, read another config or ignore more.
// It looks again each time, since worktrees and submodules come and go. Temp is the commands' temporary folder, if the machine has it.
func (r repository) protected(temp ...string) []string {
	if r.common == "" {
		return r.fixed
	}
	paths := slices.Clone(r.fixed)
	for _, dir := range gitDirs(r.common) {
		if !slices.Contains(r.original, dir) && filepath.Base(filepath.Dir(dir)) == "worktrees" {
			// One in the workspace, or in the temporary folder, is the commands' own to change and to remove.
			back := filepath.Join(dir, "gitdir")
			if tree := pointer(back, ""); subpath.Within(r.workspace, tree) || withinAny(tree, temp) || !exists(tree) {
				continue
			}
			paths = append(paths, back)
		}
		paths = append(paths, gitSettings(dir)...)
		if exclude := filepath.Join(dir, "info", "exclude"); exists(exclude) {
			paths = append(paths, exclude)
		}
	}
	return paths
}

func findRepository(workspace string) (r repository) {
	r.workspace, r.fixed = workspace, gitSettings(filepath.Join(workspace, ".git")) // of one that is yet to be made
	root := workspace
	for !exists(filepath.Join(root, ".git")) {
		if root == filepath.Dir(root) {
			return r
		}
		root = filepath.Dir(root)
	}
	own := filepath.Join(root, ".git")
	if info, err := os.Lstat(own); err != nil || !info.IsDir() {
		r.fixed = append(r.fixed, own)
		if own = linkedDir(root); own == "" {
			return r
		}
	}
	r.common = own
	if parent := filepath.Dir(own); filepath.Base(parent) == "worktrees" {
		r.common = filepath.Dir(parent)
	}
	if !subpath.Within(workspace, r.common) {
		r.dirs = []string{r.common}
	}
	r.original = gitDirs(r.common)
	return r
}

func gitSettings(dir string) (paths []string) {
	for _, name := range []string{"config", "config.worktree", "commondir", "hooks"} {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// gitDirs returns a repository's folder, and those of its worktrees and submodules.
func gitDirs(dir string) []string {
	dirs := []string{dir}
	for _, kind := range []string{"worktrees", "modules"} {
		dirs = append(dirs, gitDirsUnder(filepath.Join(dir, kind))...)
	}
	return dirs
}

// gitDirsUnder descends, since a submodule's name may have slashes.
func gitDirsUnder(parent string) (dirs []string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		switch dir := filepath.Join(parent, entry.Name()); {
		case !entry.IsDir():
		case exists(filepath.Join(dir, "HEAD")):
			dirs = append(dirs, gitDirs(dir)...)
		default:
			dirs = append(dirs, gitDirsUnder(dir)...)
		}
	}
	return dirs
}

// linkedDir follows a .git file, but only to a folder that points back: anyone
// who can write the workspace can make that file name another repository.
func linkedDir(root string) string {
	file := filepath.Join(root, ".git")
	dir := pointer(file, "gitdir:")
	if dir == "" || subpath.Within(root, dir) {
		return ""
	}
	if pointer(filepath.Join(dir, "gitdir"), "") == file || pointer(filepath.Join(dir, "config"), "worktree =") == root {
		return dir
	}
	return ""
}

// pointer returns the path on a file's first line that has the prefix.
func pointer(path, prefix string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxPointerBytes))
	for line := range strings.Lines(string(data)) {
		if target, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			if target = strings.TrimSpace(target); !filepath.IsAbs(target) {
				target = filepath.Join(filepath.Dir(path), target)
			}
			return resolve(target)
		}
	}
	return ""
}
