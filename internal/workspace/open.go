package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

var (
	// ErrSymlink reports a symlink in a path that should have none.
	ErrSymlink = errors.New("is a symlink, which is not followed here")
	// ErrTooLarge reports a file past the limit that it was read with.
	ErrTooLarge = errors.New("is too large")
	// ErrChanged reports that someone else changed a file in the meantime.
	ErrChanged = errors.New("changed while it was in use")
)

// OpenFile opens the regular file at a resolved path for reading. It fails if
// any component is a symlink, and never waits for a FIFO or touches a device.
func OpenFile(path string) (*os.File, fs.FileInfo, error) {
	dir, err := OpenFolder(filepath.Dir(path))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = dir.Close() }()
	return openRegular(dir, path, os.O_RDONLY)
}

// ReadFile reads a file as OpenFile opens it, unless it has more bytes than limit.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, info, err := OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > limit {
		return nil, pathError(path, ErrTooLarge)
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit { // it has grown
		return nil, pathError(path, ErrTooLarge)
	}
	return data, err
}

// OpenFolder opens the folder at a resolved path. It fails if any component is a symlink.
func OpenFolder(path string) (*os.Root, error) { return openFolder(path, false) }

// MakeFolder is OpenFolder, but makes the folders that are missing.
func MakeFolder(path string) (*os.Root, error) { return openFolder(path, true) }

func openFolder(path string, create bool) (*os.Root, error) {
	if filepath.Dir(path) == path {
		return os.OpenRoot(path)
	}
	parent, err := openFolder(filepath.Dir(path), create)
	if errors.Is(err, fs.ErrPermission) {
		return openBehind(path, err)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = parent.Close() }()
	dir, err := enter(parent, filepath.Base(path), create)
	if err != nil {
		return nil, pathError(path, err)
	}
	return dir, nil
}

// openBehind opens a folder whose parent may be passed through but not opened,
// as /home often is.
func openBehind(path string, denied error) (*os.Root, error) {
	if resolved, err := RealPath(path); err != nil || resolved != path {
		return nil, denied
	}
	dir, err := os.OpenRoot(path + separator)
	if err != nil {
		return nil, denied
	}
	return dir, nil
}

// enter opens a subfolder. A Root follows symlinks that stay inside it, so what
// was opened is compared with what the name itself stood for.
func enter(parent *os.Root, name string, create bool) (*os.Root, error) {
	named, err := parent.Lstat(name)
	if create && errors.Is(err, fs.ErrNotExist) {
		if err = parent.Mkdir(name, 0o777); err == nil || errors.Is(err, fs.ErrExist) {
			named, err = parent.Lstat(name)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case named.Mode()&fs.ModeSymlink != 0:
		return nil, ErrSymlink
	case !named.IsDir():
		return nil, fmt.Errorf("is %s, not a folder", Kind(named.Mode()))
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(named, opened) {
		_ = dir.Close()
		if err != nil {
			return nil, err
		}
		return nil, ErrChanged
	}
	return dir, nil
}

// openRegular opens the file at path, given its folder.
func openRegular(dir *os.Root, path string, flag int) (*os.File, fs.FileInfo, error) {
	name := filepath.Base(path)
	if filepath.Dir(path) == path {
		name = "."
	}
	named, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, nil, pathError(path, err)
	case named.Mode()&fs.ModeSymlink != 0:
		return nil, nil, pathError(path, ErrSymlink)
	case !named.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is %s, not a regular file", path, Kind(named.Mode()))
	}
	file, err := dir.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, pathError(path, err)
	}
	opened, err := file.Stat()
	if err != nil || !os.SameFile(named, opened) {
		file.Close()
		return nil, nil, pathError(path, ErrChanged)
	}
	return file, opened, nil
}

// Kind names a type of file, with its article.
func Kind(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "a file"
	case mode.IsDir():
		return "a folder"
	case mode&fs.ModeNamedPipe != 0:
		return "a FIFO"
	case mode&fs.ModeSocket != 0:
		return "a socket"
	case mode&fs.ModeDevice != 0:
		return "a device"
	}
	return "a special file"
}
