package local

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"modus/internal/core/subpath"
	"modus/internal/sandbox"
)

// keyNames are where keys and tokens usually lie, under the home folder.
var keyNames = []string{".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".netrc", ".git-credentials", ".pypirc", ".npmrc",
	".pgpass", ".vault-token", ".password-store", ".modal.toml", ".cargo/credentials.toml", ".cache/huggingface/token",
	".cache/huggingface/stored_tokens", ".local/share/keyrings", "Library/Keychains",
	".config/gcloud", ".config/gh", ".config/glab-cli", ".config/git/credentials", ".config/rclone", ".config/sops"}

// KeyPaths returns where the user's keys usually lie, less any folder that holds the workspace.
func KeyPaths(workspace string) (keys []string) {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return nil
	}
	workspace = resolve(workspace)
	for _, name := range keyNames {
		if key := resolve(filepath.Join(home, name)); !subpath.Within(key, workspace) {
			keys = append(keys, key)
		}
	}
	return keys
}

// places are the paths that matter to a backend, beyond those it is told of.
// They are worked out once, so that no command can redirect them.
type places struct {
	Options
	home       string
	keys       []string
	caches     []cache
	repository repository
	// alwaysNeeded are clean paths that every command must see.
	alwaysNeeded []string
	// lastingCaches are the caches' folders, made where a tool that is installed lacks one.
	lastingCaches func() []string
}

func newPlaces(o Options) *places {
	o.Workspace = resolve(o.Workspace)
	p := &places{Options: o, repository: findRepository(o.Workspace)}
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		p.home = resolve(home)
	}
	program, _ := os.Executable()
	for _, path := range slices.Concat(o.Visible, []string{p.home, o.Dir, program}, filepath.SplitList(os.Getenv("PATH"))) {
		p.alwaysNeeded = append(p.alwaysNeeded, filepath.Clean(path))
	}
	p.keys = KeyPaths(o.Workspace)
	p.caches = p.findCaches()
	p.lastingCaches = sync.OnceValue(p.makeCaches)
	return p
}

// excused reports whether Modus may write a protected path while the command
// runs, so that a change there is not the command's to undo.
func (p *places) excused(command sandbox.Command, path string) bool {
	return command.Background && slices.Contains(p.Authored, path)
}

// short is a path as a report gives it.
func (p *places) short(path string) string {
	return strings.TrimPrefix(path, p.Workspace+string(filepath.Separator))
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return subpath.Within(dir, path) })
}

// outermost sorts paths, and drops those that another one contains.
func outermost(paths []string) (kept []string) {
	paths = slices.Clone(paths)
	slices.Sort(paths)
	for _, path := range paths {
		if !withinAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}

// resolve follows the symlinks in as much of a path as exists.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
