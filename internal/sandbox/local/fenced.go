package local

import (
	"errors"
	"os"
	"slices"
	"sync"

	"modus/internal/core/mode"
	"modus/internal/sandbox"
	"modus/internal/sandbox/local/fence"
	"modus/internal/workspace"
)

// fenced confines commands with package fence.
type fenced struct {
	places *places
	bare   bare
	temp   string

	mu   sync.Mutex
	made bool
}

func (f *fenced) makeTemp() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.made {
		err = os.Mkdir(f.temp, 0o700)
		f.made = err == nil
	}
	return err
}

func (f *fenced) launch(l launch) (child, error) {
	if err := f.makeTemp(); err != nil {
		return nil, err
	}
	p, repository := f.places, f.places.repository
	paths := fence.Paths{Temp: f.temp, Keys: p.keys}
	if l.Level == mode.WorkspaceWrite && !l.Rehearse {
		paths.Caches = p.lastingCaches()
		l.Writable = slices.Concat(l.Writable, repository.dirs)
	}
	protected := slices.DeleteFunc(outermost(slices.Concat(p.Protected, repository.protected(resolve(f.temp)))), func(path string) bool { return p.excused(l.Command, path) })
	run, err := fence.Prepare(sandbox.Bounds{Workspace: p.Workspace, Protected: protected, Hidden: p.Hidden, Own: p.Dir}, l.Command, paths)
	if err != nil {
		return nil, err
	}
	run.Harmless, run.SetAside = p.harmless, p.setAside
	own, err := f.bare.start(l, run.Argv, run.Dir, run.Env)
	if err != nil {
		_, left := run.Finish()
		return nil, errors.Join(err, left)
	}
	return &fencedChild{own, run, p, l.Rehearse}, nil
}

func (*fenced) busy() bool { return false }

func (*fenced) sweep() {}

func (f *fenced) close() {
	if f.made {
		_ = workspace.RemoveAll(f.temp) // at worst it stays among the system's temporary files
	}
}

type fencedChild struct {
	*ownChild
	run       *fence.Run
	places    *places
	rehearsal bool
}

func (c *fencedChild) finish() sandbox.Report {
	if c.rehearsal {
		c.end()
	}
	report, err := c.run.Finish()
	if err != nil {
		c.places.warn(err.Error())
	}
	for i, path := range report.Restored {
		report.Restored[i] = c.places.short(path)
	}
	return report
}
