package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll removes a tree that a command could write.
func RemoveAll(path string) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return RemoveIn(root, filepath.Base(path))
}

// RemoveIn also removes folders that are not writable, as Go's module cache makes.
func RemoveIn(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	if info, err := root.Stat("."); err == nil && info.Mode()&0o700 != 0o700 {
		_ = root.Chmod(".", info.Mode()|0o700)
	}
	_ = fs.WalkDir(root.FS(), filepath.ToSlash(name), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700) // the second try reports what is left
		}
		return nil
	})
	return root.RemoveAll(name)
}
