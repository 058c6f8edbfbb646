package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modus/internal/workspace"

	"golang.org/x/sys/unix"
)

// undo takes away the guarded paths that have appeared and could do harm, and returns them.
func (p *places) undo(absent []string) (undone []string) {
	for _, path := range absent {
		if stillAbsent(path) || p.harmless(path) {
			continue
		}
		removed, err := p.takeAway(path)
		if err != nil {
			p.warn(fmt.Sprintf("the protected path %s appeared while a command ran, and could not be removed: %v", path, err))
		} else if removed != "" {
			undone = append(undone, p.short(removed))
		}
	}
	return undone
}

// stillAbsent reports whether a path does not exist, with no symlink on the way to it.
func stillAbsent(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd)
	}
	return errors.Is(err, unix.ENOENT)
}

// takeAway removes a path, or the file or symlink that stands in for a folder
// on the way to it. It goes down folder by folder, so that a process that is
// still running cannot lead it elsewhere.
func (p *places) takeAway(path string) (removed string, err error) {
	dir, err := os.OpenRoot("/")
	if err != nil {
		return "", err
	}
	defer func() { _ = dir.Close() }()
	for name := range strings.SplitSeq(path[1:], "/") {
		removed = filepath.Join(dir.Name(), name)
		info, err := dir.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		if removed == path || !info.IsDir() {
			if p.setAside(dir, name) {
				return removed, nil
			}
			return removed, workspace.RemoveIn(dir, name)
		}
		next, err := dir.OpenRoot(name)
		if err != nil {
			return "", err
		}
		_ = dir.Close()
		dir = next
	}
	return "", nil
}

// setAside moves an entry to the session's folder, since a person may have made it.
func (p *places) setAside(dir *os.Root, name string) bool {
	if p.Dir == "" || os.MkdirAll(p.Dir, 0o700) != nil {
		return false
	}
	from, err := dir.Open(".")
	if err != nil {
		return false
	}
	defer from.Close()
	to := filepath.Join(p.Dir, fmt.Sprintf("removed-%d-%s", time.Now().UnixNano(), name))
	return unix.Renameat(int(from.Fd()), name, unix.AT_FDCWD, to) == nil
}
