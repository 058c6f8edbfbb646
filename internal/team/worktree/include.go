package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"modus/internal/core/subpath"
	"modus/internal/workspace"
)

const (
	includeFile     = ".worktreeinclude"
	maxIncludeBytes = 1 << 20
)

// include copies into a new tree the ignored files that the project lists, and returns their outermost paths.
func (r *Repo) include(ctx context.Context, root string, base, head *version) (map[string]bool, error) {
	patterns, err := r.includePatterns()
	if err != nil || patterns == "" {
		return nil, err
	}
	w, err := r.projectWalker(ctx)
	if err != nil {
		return nil, err
	}
	rules, folders := workspace.Rules{}.With(r.Project, patterns), cursor{root: root}
	defer folders.close()
	included, listed, copied := map[string]bool{}, map[string]bool{}, map[string]bool{}
	return included, w.walk(ctx, func(f found) (bool, error) {
		folder, isDir := path.Dir(f.path), f.info.IsDir()
		if base.files.has(f.path) || head.files.has(f.path) {
			return false, nil
		}
		if !listed[folder] && !rules.Match(filepath.Join(r.Project, f.path), isDir) {
			return true, nil
		}
		if isDir {
			listed[f.path], copied[f.path] = true, f.ignored || copied[folder]
		}
		if !f.ignored && !copied[folder] {
			return true, nil
		}
		if !copied[folder] {
			included[f.path] = true
		}
		if err := r.copyInto(&folders, f); err != nil && !errors.Is(err, errBlocked) && !errors.Is(err, fs.ErrExist) { // the work has the place
			return false, fmt.Errorf("%q: %w", f.path, err)
		}
		return true, nil
	})
}

func (r *Repo) includePatterns() (string, error) {
	if r.space == nil {
		return "", nil
	}
	path, err := workspace.RealPath(filepath.Join(r.Project, includeFile))
	if err != nil {
		return "", err
	}
	patterns, err := workspace.ReadFile(path, maxIncludeBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case errors.Is(err, workspace.ErrTooLarge):
		return "", fmt.Errorf("it is past the limit of %d MiB: list folders, not each file", maxIncludeBytes>>20)
	}
	return string(patterns), err
}

// copyInto keeps permissions and times, by which build tools go.
func (r *Repo) copyInto(tree *cursor, f found) error {
	if f.info.IsDir() {
		_, err := tree.folderOf(f.path+"/", true)
		return err
	}
	dir, err := tree.folderOf(f.path, true)
	if err != nil {
		return err
	}
	name := f.info.Name()
	if modeOf(f.info) == symlink {
		target, err := f.dir.Readlink(name)
		if err != nil {
			return err
		}
		if filepath.IsAbs(target) && subpath.Within(r.Project, filepath.Clean(target)) { // else the tree would build the user's copy
			target = filepath.Join(tree.root, filepath.Clean(target)[len(r.Project):])
		}
		return dir.Symlink(target, name)
	}
	from, _, err := openSeen(f.dir, f.info)
	if err != nil {
		return err
	}
	defer from.Close()
	if reflink(from, dir, name) {
		return nil
	}
	err = create(dir, name, plain, nil, func(made *os.File) error {
		_, err := io.Copy(made, from)
		return errors.Join(err, made.Chmod(f.info.Mode().Perm()))
	})
	if err != nil {
		return err
	}
	return dir.Chtimes(name, time.Time{}, f.info.ModTime())
}
