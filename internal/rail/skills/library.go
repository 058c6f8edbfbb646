package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/agent"
	"modus/internal/core/subpath"
	"modus/internal/core/suggest"
	"modus/internal/core/text"
	"modus/internal/workspace"
)

const (
	fileName = "SKILL.md"

	maxFileBytes = 512 << 10
	maxFolders   = 1000 // on one shelf
	maxListed    = 100  // bundled files
)

// library finds skills and reads their files. It never reads the session's state.
type library struct{ host agent.Host }

// shelf is a folder of skills.
type shelf struct {
	dir     string
	project string // the folder that its skills must stay in; "" if they are the user's own
}

type skill struct {
	document
	name, description string
	manual            bool   // only a person starts it
	own               bool   // the user's, not the project's
	dir, path         string // real paths of its folder and its SKILL.md
	raw               []byte
}

type catalog struct {
	skills   []skill
	problems []string
}

func (l library) userShelf() shelf {
	return shelf{dir: filepath.Join(l.host.Config.Paths.ConfigDir, "skills")}
}

func (l library) projectShelf() shelf {
	space := l.host.Workspace
	return shelf{filepath.Join(space.Root, ".modus", "skills"), cmp.Or(space.Repository().Top, space.Root)}
}

// shelves are in order of precedence.
func (l library) shelves() (shelves []shelf) {
	home, err := os.UserHomeDir()
	if err == nil {
		home, _ = workspace.RealPath(home)
	}
	project := l.projectShelf().project
	for _, dir := range slices.Compact([]string{l.host.Workspace.Root, project}) {
		shelves = append(shelves, shelf{filepath.Join(dir, ".modus", "skills"), project})
		if dir != home {
			shelves = append(shelves, sharedShelves(dir, project)...)
		}
	}
	if team := l.teamShelf(); team.dir != "" {
		shelves = append(shelves, team)
	}
	if shelves = append(shelves, l.userShelf()); home != "" {
		shelves = append(shelves, sharedShelves(home, "")...)
	}
	return shelves
}

// sharedShelves are those that other agents read too.
func sharedShelves(dir, project string) []shelf {
	return []shelf{{filepath.Join(dir, ".agents", "skills"), project}, {filepath.Join(dir, ".claude", "skills"), project}}
}

func (l library) scan() (found catalog) {
	names, folders := map[string]bool{}, map[string]bool{}
	report := func(path string, err error) {
		problem := fmt.Sprintf("%s is not loaded: %v", l.host.Workspace.Rel(path), err)
		found.problems = append(found.problems, text.Clean(l.redact(problem)))
	}
	for _, on := range l.shelves() {
		entries, err := os.ReadDir(on.dir)
		if errors.Is(err, fs.ErrPermission) {
			report(on.dir, fs.ErrPermission)
		}
		if len(entries) > maxFolders {
			report(filepath.Join(on.dir, entries[maxFolders].Name()), fmt.Errorf("nor is what follows it, for a folder holds at most %d skills", maxFolders))
		}
		for _, entry := range entries[:min(len(entries), maxFolders)] {
			named := skillFile(filepath.Join(on.dir, entry.Name()))
			if named == "" {
				continue
			}
			s, err := l.load(on, named)
			switch {
			case folders[s.dir]: // a link to one that has been seen
			case err != nil:
				report(named, err)
			case !names[s.name] && l.sees(on, s.name):
				names[s.name], found.skills = true, append(found.skills, s)
			}
			if s.dir != "" {
				folders[s.dir] = true
			}
		}
	}
	return found
}

// skillFile returns the path of a folder's SKILL.md, in any case, or "".
func skillFile(dir string) string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), fileName) {
			return filepath.Join(dir, entry.Name())
		}
	}
	return ""
}

func (l library) load(on shelf, named string) (s skill, err error) {
	s.own = on.project == ""
	if s.dir, err = l.folder(on, filepath.Dir(named)); err != nil {
		return s, err
	}
	if s.path, s.raw, err = l.read(s, filepath.Base(named)); err != nil {
		return s, err
	}
	content, err := text.Decode(s.raw)
	if err != nil {
		return s, err
	}
	if s.document, err = parse(content); err != nil {
		return s, err
	}
	s.description, s.manual = s.value("description"), strings.EqualFold(s.setting("disable-model-invocation"), "true")
	if s.name = cmp.Or(slug(s.setting("name")), slug(filepath.Base(filepath.Dir(named)))); s.name == "" {
		return s, fmt.Errorf("it needs a `name:` of at most %d letters, digits and hyphens", maxName)
	}
	return s, nil
}

// folder resolves the path of a skill's folder on a shelf.
func (l library) folder(on shelf, named string) (string, error) {
	dir, err := workspace.RealPath(named)
	if err == nil && on.project != "" && (!subpath.Within(on.project, dir) || l.host.Workspace.Hides(dir)) {
		return "", errors.New("a link leads out of the project; copy the skill in, or link it from your own skills folder")
	}
	return dir, err
}

// read returns a file of a skill, and its real path. Only the user's own skill
// may link to files elsewhere, and none to Modus's data.
func (l library) read(s skill, name string) (path string, data []byte, err error) {
	if !filepath.IsLocal(name) {
		return "", nil, fmt.Errorf("%s is not in the skill's folder: give a path relative to it", name)
	}
	if path, err = workspace.RealPath(filepath.Join(s.dir, name)); err != nil {
		return "", nil, err
	}
	inside := subpath.Within(s.dir, path)
	if !s.own && !inside || l.host.Workspace.Hides(path) && (!s.own || !inside) {
		return "", nil, fmt.Errorf("%s leads out of the skill's folder, or to Modus's own data", name)
	}
	if data, err = workspace.ReadFile(path, maxFileBytes); errors.Is(err, workspace.ErrTooLarge) {
		return "", nil, fmt.Errorf("%s is larger than %d KiB: split it", name, maxFileBytes>>10)
	}
	return path, data, err
}

func (l library) bundled(s skill, name string) (string, error) {
	path, data, err := l.read(s, filepath.FromSlash(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", suggest.Unknown("file", name, append(s.files(), fileName))
	}
	if err != nil {
		return "", err
	}
	if s.manual && (path == s.path || filepath.Dir(path) == s.dir && isVersion(filepath.Base(path))) {
		return "", s.onlyByHand()
	}
	return text.Decode(data)
}

func (s skill) onlyByHand() error {
	return fmt.Errorf("only the user starts this skill, with /skill %s", s.name)
}

// isVersion reports whether a path in a skill's folder is its instructions, present or earlier.
func isVersion(path string) bool {
	return strings.HasPrefix(strings.ToLower(path), strings.ToLower(fileName))
}

// files names what is bundled with a skill, without its earlier versions.
func (s skill) files() (names []string) {
	_ = fs.WalkDir(os.DirFS(s.dir), ".", func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case path == ".": // the only path that can come with no entry
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case len(names) == maxListed:
			names = append(names, "and more")
			return fs.SkipAll
		case !entry.IsDir() && entry.Name()[0] != '.' && !isVersion(path):
			names = append(names, path)
		}
		return nil
	})
	return names
}

func (l library) find(name string) (skill, error) {
	found := l.scan()
	var names []string
	for _, s := range found.skills {
		if s.name == slug(name) {
			return s, nil
		}
		names = append(names, s.name)
	}
	for _, problem := range found.problems {
		if strings.Contains(filepath.ToSlash(problem), "/"+name+"/") {
			return skill{}, errors.New(problem)
		}
	}
	if names == nil {
		return skill{}, fmt.Errorf("unknown skill %q: there are no skills", name)
	}
	return skill{}, suggest.Unknown("skill", name, names)
}

func (l library) redact(s string) string {
	secrets, _ := l.host.Config.Secrets()
	return text.Redact(s, secrets)
}
