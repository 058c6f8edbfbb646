package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"modus/internal/core/subpath"
	"modus/internal/core/suggest"
	"modus/internal/eval"
	"modus/internal/workspace"
)

// loadFolder reads the tasks in a folder and hides it. What a task's answers link to is hidden from its own runs alone, since each path costs a mount.
func (e *evaluation) loadFolder(dir string) (err error) {
	if dir, err = hide(&e.Hidden, dir); err != nil {
		return err
	}
	if e.Tasks, err = eval.Load(os.DirFS(dir), filepath.Base(dir)); err != nil {
		return err
	}
	for i := range e.Tasks {
		task := &e.Tasks[i]
		for _, answer := range task.Answers() {
			if _, err := hide(&task.Hidden, filepath.Join(dir, answer), dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// hide adds a real path to a list of those that runs cannot read, unless it is covered, and returns it.
func hide(hidden *[]string, path string, covered ...string) (string, error) {
	abs, err := filepath.Abs(path)
	if err == nil {
		abs, err = workspace.RealPath(abs)
	}
	temp, _ := workspace.RealPath(os.TempDir())
	if err == nil && subpath.Within(abs, temp) {
		err = fmt.Errorf("%s is hidden from the runs, which work in %s; use a folder of its own, or set TMPDIR", path, temp)
	}
	if !slices.ContainsFunc(slices.Concat(*hidden, covered), func(dir string) bool { return subpath.Within(dir, abs) }) {
		*hidden = append(*hidden, abs)
	}
	return abs, err
}

// choose keeps the tasks that were asked for, and that this machine can run.
func (e *evaluation) choose() error {
	var names []string
	for _, task := range e.Tasks {
		names = append(names, task.Name)
	}
	for _, name := range e.only {
		if !slices.Contains(names, name) {
			return suggest.Unknown("task", name, names)
		}
	}
	e.Tasks = slices.DeleteFunc(e.Tasks, func(task eval.Task) bool {
		if len(e.only) > 0 && !slices.Contains(e.only, task.Name) {
			return true
		}
		lacking := task.Lacks()
		if lacking != "" {
			e.Warn(fmt.Sprintf("%s is left out, since %s is not installed", task.Name, lacking))
		}
		return lacking != ""
	})
	if len(e.Tasks) == 0 {
		return errors.New("no task can run here; install what they need")
	}
	return nil
}
