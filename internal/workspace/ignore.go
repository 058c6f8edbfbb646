package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/subpath"
)

const ignoreFile = ".gitignore"

// rule is one line of an ignore file.
type rule struct {
	parts    []string // the pattern, split at its slashes
	anchored bool     // it is matched against the path, not against the name alone
	negated  bool
	dirOnly  bool
}

// ignores is one file's rules, on top of the weaker ones above it. Nil ignores nothing.
type ignores struct {
	base   string // the folder that the rules are relative to
	rules  []rule
	weaker *ignores
}

// with adds the rules in the text of an ignore file.
func (ig *ignores) with(base, text string) *ignores {
	var rules []rule
	for line := range strings.Lines(text) {
		if r, ok := parseRule(line); ok {
			rules = append(rules, r)
		}
	}
	if rules == nil {
		return ig
	}
	return &ignores{base: base, rules: rules, weaker: ig}
}

// withFolder adds a folder's .gitignore, unless it is a symlink, which git does not follow either.
func (ig *ignores) withFolder(dir string) *ignores {
	file := filepath.Join(dir, ignoreFile)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return ig
	}
	return ig.with(dir, readQuietly(file))
}

// ignores returns the rules that are weaker than every .gitignore.
func (r Repository) ignores() *ignores {
	var none *ignores
	return none.with(r.Top, readQuietly(r.excludesFile())).with(r.Top, readQuietly(filepath.Join(r.Common, "info", "exclude")))
}

// inherited returns the rules that reach dir from above. A folder that they
// ignore was asked for by name, so it inherits none.
func (w *Workspace) inherited(dir string, repo Repository) *ignores {
	var ig *ignores
	at := w.Root
	if repo.Top != "" {
		ig, at = repo.ignores(), repo.Top
	}
	rest, ok := subpath.Cut(at, dir)
	if !ok || rest == "" {
		return ig
	}
	for name := range strings.SplitSeq(rest, separator) {
		ig, at = ig.withFolder(at), filepath.Join(at, name)
		if ig.match(at, name, true) {
			ig = nil
		}
	}
	return ig
}

// match reports whether the file or folder at path, which ends in name, is ignored.
func (ig *ignores) match(path, name string, isDir bool) bool {
	for ; ig != nil; ig = ig.weaker {
		var names []string
		for _, r := range slices.Backward(ig.rules) {
			if r.dirOnly && !isDir {
				continue
			}
			if r.anchored && names == nil {
				rel, _ := subpath.Cut(ig.base, path)
				names = strings.Split(rel, separator)
			}
			if r.anchored && matchPath(r.parts, names) || !r.anchored && matchName(r.parts[0], name) {
				return !r.negated
			}
		}
	}
	return false
}

func parseRule(line string) (rule, bool) {
	line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	if line == "" || line[0] == '#' {
		return rule{}, false
	}
	var r rule
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	r.parts = splitPattern(strings.TrimPrefix(line, "/"))
	if last := len(r.parts) - 1; r.anchored && anyDepth(r.parts[last]) {
		r.parts = append(r.parts, "*") // "a/**" is what a holds, not a itself
	}
	return r, true
}

// trimSpaces drops trailing spaces, but for one that a backslash keeps.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}
