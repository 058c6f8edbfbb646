package workspace

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	gitName = ".git"

	maxGitFileBytes = 4 << 20 // of an ignore or config file
	maxRefDepth     = 5       // as in git
)

// Repository says where git keeps what it knows of a working tree. The zero value is none.
type Repository struct {
	Top    string // the working tree
	Dir    string // this tree's HEAD and index
	Common string // the objects and config that all worktrees share
}

// findRepository returns the repository that holds dir, if any.
func findRepository(dir string) Repository {
	for {
		if repo := repositoryAt(dir); repo.Top != "" || filepath.Dir(dir) == dir {
			return repo
		}
		dir = filepath.Dir(dir)
	}
}

func repositoryAt(top string) Repository {
	dir := filepath.Join(top, gitName)
	if target, ok := strings.CutPrefix(firstLine(dir), "gitdir: "); ok {
		dir = relativeTo(top, target)
	}
	if firstLine(filepath.Join(dir, "HEAD")) == "" {
		return Repository{}
	}
	return Repository{Top: top, Dir: dir, Common: relativeTo(dir, firstLine(filepath.Join(dir, "commondir")))}
}

// Git describes the repository's state, such as "branch main at 1a2b3c4,
// rebase in progress". Outside a repository it returns "".
func (w *Workspace) Git() string {
	repo := findRepository(w.Root)
	if repo.Top == "" {
		return ""
	}
	return repo.head() + repo.operation()
}

func (r Repository) head() string {
	head := firstLine(filepath.Join(r.Dir, "HEAD"))
	ref, onBranch := strings.CutPrefix(head, "ref: ")
	branch := strings.TrimPrefix(ref, "refs/heads/")
	switch {
	case !onBranch && isHash(head):
		return fmt.Sprintf("detached at %.7s", head)
	case !onBranch || branch == ".invalid": // a reftable, which only git reads
		return "branch unknown"
	}
	if commit := r.commit(ref); isHash(commit) {
		return fmt.Sprintf("branch %.200s at %.7s", branch, commit)
	}
	return fmt.Sprintf("branch %.200s with no commits", branch)
}

func (r Repository) commit(ref string) string {
	for range maxRefDepth {
		value := firstLine(filepath.Join(r.Common, ref))
		if value == "" {
			return r.packed(ref)
		}
		var symbolic bool
		if ref, symbolic = strings.CutPrefix(value, "ref: "); !symbolic {
			return value
		}
	}
	return ""
}

func (r Repository) packed(ref string) string {
	file := openQuietly(filepath.Join(r.Common, "packed-refs"))
	if file == nil {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if hash, name, _ := strings.Cut(lines.Text(), " "); name == ref {
			return hash
		}
	}
	return ""
}

func (r Repository) operation() string {
	for _, op := range []struct{ marker, name string }{
		{"rebase-apply/applying", "am"},
		{"rebase-apply", "rebase"},
		{"rebase-merge", "rebase"},
		{"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"},
		{"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Lstat(filepath.Join(r.Dir, op.marker)); err == nil {
			return ", " + op.name + " in progress"
		}
	}
	return ""
}

func isHash(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// openQuietly opens one of git's optional files, or returns nil.
func openQuietly(path string) *os.File {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, _ := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return file
}

// readQuietly returns the text of one of git's optional files, or "".
func readQuietly(path string) string {
	file := openQuietly(path)
	if file == nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxGitFileBytes))
	return strings.TrimPrefix(string(data), "\ufeff")
}

func firstLine(path string) string {
	line, _, _ := strings.Cut(readQuietly(path), "\n")
	return strings.TrimSpace(line)
}
