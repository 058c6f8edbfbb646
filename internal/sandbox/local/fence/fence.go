// Package fence confines a command where namespaces are not to be had: with
// Landlock and seccomp on Linux, and with Seatbelt on macOS.
//
// Neither can show a command a different file system; they can only refuse.
// So Prepare turns the bounds into a policy and an argv prefix that enforces
// it, and makes up for the rest around the command: protected paths are
// recorded and put back, and a rehearsal runs in a copy-on-write clone of the
// workspace, or else against the real one, read-only.
package fence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"modus/internal/core/mode"
	"modus/internal/sandbox"
	"modus/internal/workspace"
)

// Paths are the folders, beyond the bounds, that matter to a fence. All are absolute.
type Paths struct {
	Temp   string   // private to the session; it must exist. Its name begins those of folders made in Own
	Caches []string // the toolchains', writable under workspace-write if they exist
	Keys   []string // hidden from a rehearsal
}

// Run says how to start one command. The caller starts it as the leader of a
// process group, and after a rehearsal kills that group before it calls Finish.
type Run struct {
	Argv []string // goes before the shell's argv, whose first word is a full path
	Dir  string
	Env  []string // goes after the usual environment
	// Harmless, if the caller sets it, says whether a protected path that the command made may stay.
	Harmless func(path string) bool
	// SetAside, if the caller sets it, may move a changed protected path to safety before it is put back.
	SetAside func(dir *os.Root, name string) bool

	records  []record // of the protected paths
	scratch  string   // all that a rehearsal can write
	clone    *clone
	readOnly bool
}

// Available names the mechanism that this system offers, or says why there is none.
func Available() (name string, err error) { return available() }

// Prepare readies one command. Finish must follow, even if it never starts.
// At the full level, only a rehearsal is confined.
func Prepare(bounds sandbox.Bounds, command sandbox.Command, paths Paths) (*Run, error) {
	return prepare(bounds, command, paths, cloneFile)
}

func prepare(bounds sandbox.Bounds, command sandbox.Command, paths Paths, copier copier) (*Run, error) {
	run := &Run{Dir: bounds.Workspace}
	if command.Level == mode.Full && !command.Rehearse {
		return run, nil
	}
	if _, err := Available(); err != nil {
		return nil, err
	}
	temp, err := filepath.EvalSymlinks(paths.Temp)
	if err != nil || !filepath.IsAbs(temp) {
		return nil, fmt.Errorf("the sandbox needs a temp folder, and %q is none", paths.Temp)
	}
	p := policy{read: []string{bounds.Workspace}, hidden: bounds.Hidden, protected: bounds.Protected, level: command.Level}
	if bounds.Own != "" {
		p.read = append(p.read, bounds.Own)
	}
	switch {
	case command.Rehearse:
		p.level, p.rehearsal, p.hidden = mode.ReadOnly, true, slices.Concat(p.hidden, resolved(paths.Keys))
		if err := run.stage(bounds, temp, p.hidden, copier); err != nil {
			return nil, fmt.Errorf("cannot set up a rehearsal: %w", err)
		}
		p.write = []string{run.scratch}
	case command.Level == mode.WorkspaceWrite:
		p.network, p.write = command.Network, []string{bounds.Workspace, temp}
		p.open(slices.Concat(paths.Caches, command.Writable))
		run.Env = []string{"TMPDIR=" + temp}
	default:
		p.network, p.write = command.Network, []string{temp}
		run.Env = ownCaches(temp)
	}
	if runtime.GOOS != "darwin" { // Seatbelt refuses such writes, so a change there is the person's
		if run.records, err = recordAll(p.guarded(), p.write); err != nil {
			_, left := run.Finish()
			return nil, errors.Join(err, left)
		}
	}
	run.Argv = p.argv()
	return run, nil
}

// stage makes a rehearsal's scratch folder, with a clone of the workspace if it
// can. A clone cannot leave its file system, so the session's folder is tried too.
func (r *Run) stage(bounds sandbox.Bounds, temp string, hidden []string, copier copier) (err error) {
	skip := append(inside(hidden, bounds.Workspace), temp)
	for _, parent := range []string{temp, bounds.Own} {
		if parent == "" {
			continue
		}
		scratch, err := os.MkdirTemp(parent, filepath.Base(temp)+"-rehearsal-")
		if err != nil {
			continue
		}
		dir := filepath.Join(scratch, "clone", filepath.Base(bounds.Workspace))
		if r.clone, err = newClone(bounds.Workspace, dir, skip, copier); err == nil {
			r.scratch, r.Dir = scratch, dir
			break
		}
		if err := workspace.RemoveAll(scratch); err != nil {
			return err
		}
	}
	if r.readOnly = r.clone == nil; r.readOnly {
		if r.scratch, err = os.MkdirTemp(temp, "rehearsal-"); err != nil {
			return err
		}
	}
	r.Env = append(ownCaches(r.scratch), "PWD="+r.Dir)
	return nil
}

// ownCaches points the tools that fail without a writable cache at dir.
func ownCaches(dir string) []string {
	cache := filepath.Join(dir, "cache")
	return append(goCacheEnv(cache), "TMPDIR="+dir, "XDG_CACHE_HOME="+cache, "npm_config_cache="+filepath.Join(cache, "npm"), "GIT_OPTIONAL_LOCKS=0")
}

// Finish puts back the protected paths and throws a rehearsal away. Call it once.
// The error names what could not be put back or thrown away.
func (r *Run) Finish() (report sandbox.Report, failures error) {
	report.ReadOnly = r.readOnly
	for _, record := range r.records {
		if record.holds() || len(record.files) == 0 && r.Harmless != nil && r.Harmless(record.path) {
			continue
		}
		if err := record.restore(r.SetAside); err != nil {
			failures = errors.Join(failures, fmt.Errorf("the protected path %s changed and could not be put back: %w", record.path, err))
			continue
		}
		report.Restored = append(report.Restored, record.path)
	}
	if r.clone != nil {
		report.Touched = r.clone.touched()
	}
	if r.scratch != "" {
		failures = errors.Join(failures, workspace.RemoveAll(r.scratch))
	}
	return report, failures
}
