package gate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/mode"
	"modus/internal/core/subpath"
	"modus/internal/core/tool"
)

// Reach is the sandbox as file tools meet it. All paths are absolute, with
// symlinks resolved.
type Reach struct {
	Workspace string
	Writable  []string // beside the workspace, under workspace-write
	Protected []string // never written
	Hidden    []string // never read or written
	Own       string   // the session's folder, which may be read although it is under Hidden
	// Project, for a member in a work tree, is the person's own folder, which it never writes.
	Project string
}

// forbids returns the refusal for a call that no approval can allow, or "".
func (r Reach) forbids(intent tool.Intent) string {
	writes := !intent.Effect.Harmless()
	for _, path := range intent.Paths {
		switch {
		case underAnyCase(path, r.Hidden) && (writes || !subpath.Within(r.Own, path)):
			return fmt.Sprintf("Refused: %s holds Modus's own data or keys, which tools cannot reach.", path)
		case writes && underAnyCase(path, []string{r.Project}) && !r.writable(path):
			return fmt.Sprintf("Refused: %s is the user's own copy. Work in your tree, %s: the harness merges it.", path, r.Workspace)
		case writes && (underAnyCase(path, r.Protected) || r.inGitFolder(path)):
			return fmt.Sprintf("Refused: %s is protected. Modus's settings and git's own files are the user's to change, "+
				"and the plan changes through plan_tool.", path)
		}
	}
	return ""
}

// leaves returns how a call would leave the sandbox, or "".
func (r Reach) leaves(level mode.Sandbox, intent tool.Intent) string {
	switch {
	case intent.Effect.Harmless(), intent.Effect == tool.Write && intent.Confirm != "" && len(intent.Paths) == 0:
		return ""
	case intent.Effect != tool.Write:
		if !intent.Confined && intent.Target == "" { // a target has an approval of its own
			return "it runs outside the sandbox"
		}
		return ""
	case level != mode.WorkspaceWrite:
		return "the sandbox is read-only"
	case len(intent.Paths) == 0:
		return "it does not say what it writes"
	case intent.Linked:
		return "the file has other hard links, which may be outside the workspace"
	}
	for _, path := range intent.Paths {
		if !r.writable(path) {
			return "it writes outside the workspace"
		}
	}
	return ""
}

func (r Reach) writable(path string) bool {
	return subpath.Within(r.Workspace, path) || slices.ContainsFunc(r.Writable, func(root string) bool { return subpath.Within(root, path) })
}

// Guards reports whether a path is one that no tool may write.
func (r Reach) Guards(path string) bool {
	return r.forbids(tool.Intent{Effect: tool.Write, Paths: []string{path}}) != ""
}

func (r Reach) inGitFolder(path string) bool {
	parts := strings.Split(filepath.ToSlash(strings.TrimPrefix(path, r.Workspace)), "/")
	return slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(part, ".git") })
}

// underAnyCase ignores case, as many file systems do.
func underAnyCase(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return subpath.Within(strings.ToLower(root), strings.ToLower(path)) })
}
