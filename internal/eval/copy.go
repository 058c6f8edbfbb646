package eval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"modus/internal/workspace"
)

const maxCopyFiles, maxCopyBytes = 500_000, 4 << 30

// workingCopy is one run's folder.
type workingCopy struct {
	dir    string
	others []string // those of the runs beside it, which it must not read
}

// newCopies makes an empty folder for each run that goes on at once. They stay until
// remove is called, since what hides a folder would not cover a new one in its place.
func newCopies(n int) (copies []workingCopy, remove func(), err error) {
	top, err := os.MkdirTemp("", "modus-eval-")
	if err != nil {
		return nil, nil, err
	}
	var dirs []string
	for i := range n {
		dirs = append(dirs, filepath.Join(top, strconv.Itoa(i)))
		if err := os.Mkdir(dirs[i], 0o700); err != nil {
			_ = workspace.RemoveAll(top)
			return nil, nil, err
		}
	}
	for i, dir := range dirs {
		copies = append(copies, workingCopy{dir, slices.Concat(dirs[:i], dirs[i+1:])})
	}
	return copies, func() { _ = workspace.RemoveAll(top) }, nil // at worst it stays among the temporary files
}

func (w workingCopy) project() string { return filepath.Join(w.dir, "project") }

func (w workingCopy) data() string { return filepath.Join(w.dir, "data") }

// fill copies a task's repository, and makes it one of git's if it is not.
func (w workingCopy) fill(ctx context.Context, task Task) error {
	if err := os.Mkdir(w.project(), 0o755); err != nil {
		return err
	}
	if err := w.lay(ctx, task, repoDir); err != nil {
		return err
	}
	git := filepath.Join(w.project(), ".git")
	if info, err := os.Lstat(git); err == nil && info.IsDir() {
		return nil
	}
	_ = os.Remove(git) // a work tree's or a submodule's would lead the run into the original
	if _, absent := exec.LookPath("git"); absent != nil {
		return nil //nolint:nilerr // only code.team needs it, and says so
	}
	for _, args := range []string{"init -q --template=", "add -A", "-c user.name=Modus -c user.email=eval@modus.invalid commit -q --allow-empty -m Start"} {
		if err := w.git(ctx, nil, strings.Fields(args)...); err != nil {
			return err
		}
	}
	return nil
}

// git runs with none of the person's settings, and only before any model has touched the copy.
func (w workingCopy) git(ctx context.Context, input []byte, args ...string) error {
	git := exec.CommandContext(ctx, "git", args...)
	git.Dir, git.Stdin = w.project(), bytes.NewReader(input)
	git.Env = []string{"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	if output, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(output))
	}
	return nil
}

// fix applies the task's reference fix.
func (w workingCopy) fix(ctx context.Context, task Task) error {
	if !has(task.files, fixPatch) {
		if !has(task.files, fixDir) {
			return fmt.Errorf("it has neither %s/ nor %s", fixDir, fixPatch)
		}
		return w.lay(ctx, task, fixDir)
	}
	patch, err := fs.ReadFile(task.files, fixPatch)
	if err != nil {
		return err
	}
	return w.git(ctx, bytes.TrimPrefix(patch, []byte("\uFEFF")), "apply", "--ignore-whitespace")
}

// lay copies one of a task's folders over the project. What is in the way is
// removed and never followed, since the model may have left a symlink there.
func (w workingCopy) lay(ctx context.Context, task Task, dir string) error {
	if !has(task.files, dir) {
		return nil
	}
	from, _ := fs.Sub(task.files, dir) // the name is valid
	if err := checkSize(from); err != nil {
		return fmt.Errorf("%s/%s: %w", task.Name, dir, err)
	}
	if info, err := os.Lstat(w.project()); err != nil || !info.IsDir() {
		return errors.New("the project's folder is gone")
	}
	to, err := os.OpenRoot(w.project())
	if err != nil {
		return err
	}
	defer to.Close() //nolint:errcheck // nothing is written through it
	return fs.WalkDir(from, ".", func(path string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if old, err := to.Lstat(path); err == nil && old.IsDir() && entry.IsDir() {
			return to.Chmod(path, old.Mode()|0o700)
		}
		if err := to.RemoveAll(path); err != nil {
			return err
		}
		return copyEntry(from, to, path, entry)
	})
}

func checkSize(from fs.FS) error {
	var files, size int64
	return fs.WalkDir(from, ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			files, size = files+1, size+info.Size()
		}
		if files > maxCopyFiles || size > maxCopyBytes {
			return fmt.Errorf("it is past the limit of %d files or %d GiB; keep large data outside the task", maxCopyFiles, maxCopyBytes>>30)
		}
		return nil
	})
}

func copyEntry(from fs.FS, to *os.Root, path string, entry fs.DirEntry) error {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return to.Mkdir(path, 0o755)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := fs.ReadLink(from, path)
		if err != nil {
			return err
		}
		return to.Symlink(target, path)
	case !info.Mode().IsRegular(): // a socket or a pipe has no content
		return nil
	}
	source, err := from.Open(path)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // it was only read
	file, err := to.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|info.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}

func (w workingCopy) empty() {
	_ = workspace.RemoveAll(w.project())
	_ = workspace.RemoveAll(w.data())
}

// Export writes the built-in tasks to a folder that does not exist yet, or is empty.
func Export(dir string) error {
	if entries, _ := os.ReadDir(dir); slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != ".git" }) {
		return fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	return os.CopyFS(dir, Builtin())
}
