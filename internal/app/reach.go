package app

import (
	"os"
	"path/filepath"
	"slices"

	"modus/internal/config"
	"modus/internal/core/event"
	"modus/internal/core/gate"
	"modus/internal/core/subpath"
	"modus/internal/sandbox/local"
	"modus/internal/scholar"
	"modus/internal/workspace"
)

// ownNames are what Modus keeps in its config and data folders, less teams and workers, which hold the members' trees.
var ownNames = []string{"config.yaml", "modus.db", "modus.db-wal", "modus.db-shm", "leases", "sessions", "trusted", "grants", "checkpoints",
	"memory", "mcp", "skills", "team-skills", "todos.md", "credentials.yaml", "history", scholar.Folder, placedDir, tokenFile}

// reachOf says which paths a session's tools may touch. It shares its folder with its forks.
func reachOf(cfg *config.Config, root, folder string) gate.Reach {
	hidden := cfg.SecretFiles()
	for _, dir := range realPaths(cfg.Paths.ConfigDir, cfg.Paths.DataDir) {
		if !subpath.Within(dir, root) {
			hidden = append(hidden, dir)
			continue
		}
		for _, name := range ownNames { // hiding the folder would hide the workspace
			hidden = append(hidden, filepath.Join(dir, name))
		}
	}
	protected := slices.Clone(cfg.Files)
	for _, name := range []string{".modus", ".mcp.json", ".project-meta", ".git/hooks", ".git/config"} {
		protected = append(protected, filepath.Join(root, name))
	}
	// What git ignores is outside no scope, so the model must not add to that unseen.
	exclude := filepath.Join(root, ".git", "info", "exclude")
	if _, err := os.Stat(exclude); err == nil {
		protected = append(protected, exclude)
	}
	return gate.Reach{
		Workspace: root,
		Protected: realPaths(protected...),
		Hidden:    realPaths(hidden...),
		Own:       realPaths(sessionDir(cfg.Paths, folder))[0],
	}
}

// reach is reachOf for a session, which may belong to a chat. There others than the machine's owner ask, so the owner's keys are hidden too.
func (a *App) reach(cfg *config.Config, root, folder string, chat *event.Chat) gate.Reach {
	reach := reachOf(cfg, root, folder)
	if !a.isLocal() || chat != nil { // a new session's log is still empty
		reach.Hidden = append(reach.Hidden, local.KeyPaths(root)...)
	}
	return reach
}

// realPaths resolves symlinks. A path that cannot be resolved cannot be opened either, and stays.
func realPaths(paths ...string) []string {
	var resolved []string
	for _, path := range paths {
		if target, err := workspace.RealPath(path); err == nil {
			path = target
		}
		if !slices.Contains(resolved, path) {
			resolved = append(resolved, path)
		}
	}
	return resolved
}
