// Package subpath tells by their text whether one clean path lies in another. It follows no link.
package subpath

import (
	"path/filepath"
	"strings"
)

const separator = string(filepath.Separator)

// Within reports whether path is dir, or is below it. Nothing is within "".
func Within(dir, path string) bool {
	_, ok := Cut(dir, path)
	return ok
}

// Cut is Within, and returns what follows dir in path.
func Cut(dir, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, dir)
	switch {
	case !ok || dir == "":
		return path, false
	case rest == "" || strings.HasSuffix(dir, separator):
		return rest, true
	}
	return strings.CutPrefix(rest, separator)
}
