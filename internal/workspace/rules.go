package workspace

import "path/filepath"

// Rules is git's ignore rules at one folder, for a caller that walks by itself.
type Rules struct {
	Repository Repository // the innermost one that holds the folder
	ignores    *ignores
}

// Repository returns the repository that holds the root.
func (w *Workspace) Repository() Repository { return findRepository(w.Root) }

// Rules returns the rules that reach the root from above.
func (w *Workspace) Rules() Rules {
	repo := findRepository(w.Root)
	return Rules{Repository: repo, ignores: w.inherited(w.Root, repo)}
}

// Enter returns the rules for the entries of dir, where has says whether it may
// hold a name. A nested repository starts afresh.
func (r Rules) Enter(dir string, has func(name string) bool) Rules {
	if dir != r.Repository.Top && has(gitName) {
		if repo := repositoryAt(dir); repo.Top != "" {
			r = Rules{Repository: repo, ignores: repo.ignores()}
		}
	}
	if has(ignoreFile) {
		r.ignores = r.ignores.withFolder(dir)
	}
	return r
}

// Match reports whether the rules ignore an entry of their folder, given its whole path.
func (r Rules) Match(path string, isDir bool) bool {
	return r.ignores.match(path, filepath.Base(path), isDir)
}
