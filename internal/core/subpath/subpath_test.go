package subpath

import (
	"path/filepath"
	"testing"
)

func TestAPathIsWithinOnlyWholeFolders(t *testing.T) {
	for _, c := range []struct {
		dir, path, rest string
		within          bool
	}{
		{"/a", "/a", "", true}, {"/a", "/a/b/c", "b/c", true}, {"/", "/a", "a", true}, {"/", "/", "", true},
		{dir: "/a", path: "/ab"}, {dir: "/a/b", path: "/a"}, {dir: "", path: "/a"}, {dir: "", path: ""}, {dir: "/a", path: "/A"},
	} {
		rest, within := Cut(filepath.FromSlash(c.dir), filepath.FromSlash(c.path))
		if within != c.within || within && filepath.ToSlash(rest) != c.rest {
			t.Errorf("%q in %q: got %q, %v", c.path, c.dir, rest, within)
		}
	}
}
