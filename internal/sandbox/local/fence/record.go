package fence

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"modus/internal/core/subpath"
	"modus/internal/workspace"
)

const (
	maxRecordBytes = 256 << 20
	maxRecordFiles = 50_000
)

// record is a protected path as it was before a command. It is kept in memory,
// where the command cannot reach it.
type record struct {
	root, path string // root is the writable folder that holds path
	files      []file // parents first; none if the path is absent
}

type file struct {
	path    string
	mode    fs.FileMode
	content string // or a link's target
}

// recordAll records the paths that lie in a writable folder.
func recordAll(paths, writable []string) (records []record, err error) {
	for _, path := range paths {
		r := record{path: path}
		for _, root := range writable {
			if path != root && subpath.Within(root, path) && (r.root == "" || subpath.Within(root, r.root)) {
				r.root = root
			}
		}
		if r.root == "" {
			continue
		}
		if r.files, err = readTree(path); err != nil {
			return nil, fmt.Errorf("cannot protect %s from the command: %w", path, err)
		}
		records = append(records, r)
	}
	return records, nil
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func readTree(top string) (files []file, err error) {
	if !exists(top) {
		return nil, nil
	}
	var size int64
	err = filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if size += info.Size(); size > maxRecordBytes || len(files) == maxRecordFiles {
			return fmt.Errorf("it holds over %d MB or %d files; move the bulk elsewhere", maxRecordBytes>>20, maxRecordFiles)
		}
		f := file{path: path, mode: info.Mode()}
		switch f.mode.Type() {
		case 0:
			f.content, err = readFile(path, info.Size())
		case fs.ModeSymlink:
			f.content, err = os.Readlink(path)
		}
		files = append(files, f)
		return err
	})
	return files, err
}

// readFile neither waits nor reads on if the file has since become a pipe, or grown.
func readFile(path string, size int64) (string, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := io.ReadAll(io.NewSectionReader(f, 0, size))
	return string(content), err
}

func (r record) holds() bool {
	now, err := readTree(r.path)
	return err == nil && slices.Equal(now, r.files)
}

// restore works through an os.Root, so that no link that the command left can
// lead it out of the writable folder.
func (r record) restore(setAside func(dir *os.Root, name string) bool) error {
	if err := unlock(r.root); err != nil {
		return err
	}
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if reached, err := r.clearWay(root); err != nil || !reached {
		return err
	}
	if dir, err := root.OpenRoot(filepath.Dir(r.name(r.path))); err == nil {
		if setAside != nil {
			setAside(dir, filepath.Base(r.path))
		}
		_ = dir.Close()
	}
	if err := workspace.RemoveIn(root, r.name(r.path)); err != nil {
		return err
	}
	for _, f := range r.files {
		switch f.mode.Type() {
		case 0:
			err = errors.Join(err, root.WriteFile(r.name(f.path), []byte(f.content), 0o600))
		case fs.ModeDir:
			err = errors.Join(err, root.Mkdir(r.name(f.path), 0o700))
		case fs.ModeSymlink:
			err = errors.Join(err, root.Symlink(f.content, r.name(f.path)))
		}
	}
	for _, f := range slices.Backward(r.files) {
		if f.mode.IsRegular() || f.mode.IsDir() {
			err = errors.Join(err, root.Chmod(r.name(f.path), f.mode))
		}
	}
	return err
}

// clearWay makes each parent a real folder again. It stops short where that
// leaves the path absent, as it was.
func (r record) clearWay(root *os.Root) (reached bool, err error) {
	for _, parent := range between(r.root, r.path) {
		name := r.name(parent)
		if info, err := root.Lstat(name); err == nil && info.IsDir() {
			_ = root.Chmod(name, info.Mode()|0o700) // if this mattered, the next step fails
			continue
		}
		if err := root.Remove(name); err != nil && !absent(err) || len(r.files) == 0 {
			return false, err
		}
		if err := root.Mkdir(name, 0o755); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r record) name(path string) string { return filepath.Join(".", path[len(r.root):]) }

// unlock gives the owner back the use of a folder.
func unlock(dir string) error {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&0o700 == 0o700 {
		return err
	}
	return os.Chmod(dir, info.Mode()|0o700)
}
