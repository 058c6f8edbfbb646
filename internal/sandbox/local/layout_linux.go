package local

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"modus/internal/core/mode"
	"modus/internal/core/subpath"
	"modus/internal/sandbox"
	"modus/internal/sandbox/local/view"
)

const usualPaths = 32 // that a survey looks at

// layout says what a command sees, what to add to its environment, and which
// guarded paths it could create, since no mount can cover one that is absent.
func (p *places) layout(command sandbox.Command) (l view.Layout, env, absent []string) {
	files := survey{found: make(map[string]bool, usualPaths), others: map[string]bool{}}
	temp := "/tmp"
	if p.Workspace == temp {
		temp = "/dev/shm"
	}
	env = []string{"TMPDIR=" + temp}
	project := append([]string{p.Workspace}, p.repository.dirs...)
	hidden := p.Hidden
	l.Network = command.Network && !command.Rehearse
	if command.Level == mode.WorkspaceWrite && !command.Rehearse {
		l.Writable = files.present(outermost(slices.Concat(project, p.lastingCaches(), command.Writable)))
		absent = p.guard(&l, &files, command)
	} else {
		for _, c := range p.caches {
			if (command.Rehearse || !subpath.Within(p.Workspace, c.dir)) && files.has(c.dir) {
				l.Overlaid = append(l.Overlaid, c.dir)
			} else if c.variable != "" {
				env = append(env, c.variable+"="+filepath.Join(temp, ".cache", c.variable))
			}
		}
		if command.Rehearse {
			l.Overlaid, hidden = append(l.Overlaid, project...), slices.Concat(hidden, p.keys)
			l.Brief, env = true, append(env, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1") // each overlay is one
		}
		l.Overlaid = outermost(l.Overlaid)
	}
	l.Readable = files.present(p.covered(slices.Concat(l.Writable, l.Overlaid, project, hidden)))
	l.Hidden = files.present(outermost(hidden))
	if files.has(p.Dir) {
		l.Own = p.Dir
	}
	l.Identity = string(files.identity)
	return l, env, absent
}

// guard keeps the protected and hidden paths in writable folders where they are.
func (p *places) guard(l *view.Layout, files *survey, command sandbox.Command) (absent []string) {
	for _, path := range outermost(slices.Concat(p.Protected, p.repository.protected(), p.Hidden)) {
		if !withinAny(path, l.Writable) {
			if slices.ContainsFunc(l.Writable, func(dir string) bool { return subpath.Within(path, dir) }) && !withinAny(path, p.Hidden) {
				l.Protected = append(l.Protected, path)
			}
			continue
		}
		nearest := path
		for nearest != "/" && !files.has(nearest) {
			nearest = filepath.Dir(nearest)
		}
		switch {
		case nearest == path || files.others[nearest]:
			l.Protected, nearest = append(l.Protected, nearest), filepath.Dir(nearest)
		case !p.excused(command, path):
			absent = append(absent, path)
		}
		for dir := nearest; withinAny(dir, l.Writable) && !slices.Contains(l.Writable, dir) && files.has(dir); dir = filepath.Dir(dir) {
			l.Pinned = append(l.Pinned, dir)
		}
	}
	slices.Sort(l.Pinned)
	l.Pinned = slices.Compact(l.Pinned)
	return absent
}

// covered returns the entries of the private folders that a command needs to see.
func (p *places) covered(needed []string) (entries []string) {
	needed = append(needed, p.alwaysNeeded...)
	for _, dir := range view.Private() {
		if p.Workspace == dir {
			entries = append(entries, dir)
		}
		for _, path := range needed {
			if rest, ok := strings.CutPrefix(path, dir); ok && strings.HasPrefix(rest, "/") {
				name, _, _ := strings.Cut(rest[1:], "/")
				entries = append(entries, filepath.Join(dir, name))
			}
		}
	}
	return outermost(entries)
}

// survey notes which files the paths of a layout name.
type survey struct {
	identity []byte
	found    map[string]bool
	others   map[string]bool // those found that are not folders
}

// has reports whether a path exists with no symlink on the way to it.
func (s *survey) has(path string) bool {
	found, known := s.found[path]
	if !known {
		found = s.look(path)
		s.found[path] = found
	}
	return found
}

func (s *survey) look(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if err != nil {
		// Any other failure is left for the mount to report, so that a guard is never dropped.
		return !slices.Contains([]error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.EACCES}, err)
	}
	var stat unix.Stat_t
	_, _ = unix.Fstat(fd, &stat), unix.Close(fd)
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		s.others[path] = true
	}
	s.identity = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(s.identity, stat.Dev), stat.Ino)
	return true
}

func (s *survey) present(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !s.has(path) })
}
