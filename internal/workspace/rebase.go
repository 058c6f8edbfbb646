package workspace

import (
	"slices"
	"strings"

	"modus/internal/core/subpath"
)

// With adds the rules in a text, which has the syntax of a .gitignore in the folder dir.
func (r Rules) With(dir, text string) Rules {
	r.ignores = r.ignores.with(dir, strings.TrimPrefix(text, "\ufeff"))
	return r
}

// Text writes the rules as an ignore file that has their effect on a copy of the folder dir.
func (r Rules) Text(dir string) (text string) {
	for ig := r.ignores; ig != nil; ig = ig.weaker {
		rel, _ := subpath.Cut(ig.base, dir)
		names := slices.DeleteFunc(strings.Split(rel, separator), func(name string) bool { return name == "" })
		var lines strings.Builder
		for _, one := range ig.rules {
			patterns := one.parts
			if one.anchored {
				patterns = patternsBelow(one.parts, names)
			}
			for _, pattern := range patterns {
				if one.negated {
					pattern = "!" + pattern
				}
				if one.dirOnly {
					pattern += "/"
				}
				lines.WriteString(pattern + "\n")
			}
		}
		text = lines.String() + text
	}
	return text
}

// patternsBelow returns what is left of an anchored pattern once it has matched a folder's names.
func patternsBelow(parts, names []string) (patterns []string) {
	reached := make([]bool, len(parts)+1) // by how many parts are used up
	reached[0] = true
	for _, name := range names {
		next := make([]bool, len(reached))
		for i, part := range parts {
			if reached[i] && anyDepth(part) {
				next[i], reached[i+1] = true, true
			} else if reached[i] && matchName(part, name) {
				next[i+1] = true
			}
		}
		reached = next
	}
	for i := range parts {
		if reached[i] {
			patterns = append(patterns, "/"+strings.Join(parts[i:], "/"))
		}
	}
	return patterns
}
