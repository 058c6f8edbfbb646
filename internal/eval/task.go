// Package eval runs tasks across models and modes, and reports how each did.
//
// A task is a folder: task.yaml has a request and a check, repo/ is what the
// model starts with, hidden/ is laid over its work just before the check, and
// fix/ or fix.patch is a solution that shows the check to be passable.
package eval

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"strings"

	"github.com/goccy/go-yaml"

	"modus/internal/core/suggest"
	"modus/internal/core/text"
)

const (
	taskFile, repoDir, hiddenDir, fixDir, fixPatch = "task.yaml", "repo", "hidden", "fix", "fix.patch"

	maxTasks         = 10_000
	maxTaskFileBytes = 1 << 20
	defaultCheckTime = 300 // seconds
	maxCheckTime     = 24 * 60 * 60
)

//go:embed all:_tasks
var builtin embed.FS

// Builtin returns the tasks that come with Modus.
func Builtin() fs.FS {
	tasks, _ := fs.Sub(builtin, "_tasks") // the name is valid
	return tasks
}

// BuiltinNames lists them.
func BuiltinNames() []string {
	names, _ := fs.Glob(Builtin(), "*") // the pattern is valid
	return names
}

// Task is one task.
type Task struct {
	Name, Request, Check string
	Timeout              int      // of the check, in seconds
	Needs                []string // programs
	Hidden               []string // paths that its runs may not read, beyond those that none may
	files                fs.FS
	dir                  string // in the folder that it was loaded from
}

// Load reads the tasks in a folder, or the one that it is, which gets the given name.
func Load(folder fs.FS, name string) ([]Task, error) {
	if findTaskFile(folder) != "" {
		task, err := loadTask(folder, name)
		return []Task{task}, err
	}
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, fmt.Errorf("cannot list the tasks in %s: %w", name, cause(err))
	}
	var tasks []Task
	for _, entry := range entries {
		files, _ := fs.Sub(folder, entry.Name())
		if files == nil || findTaskFile(files) == "" && !has(files, repoDir) { // such as a README, or results
			continue
		}
		task, err := loadTask(files, entry.Name())
		if err != nil {
			return nil, err
		}
		task.dir = entry.Name()
		if tasks = append(tasks, task); len(tasks) > maxTasks {
			return nil, fmt.Errorf("%s has more than %d tasks; split it", name, maxTasks)
		}
	}
	if tasks == nil {
		return nil, fmt.Errorf("%s has no task: each is a folder with a %s and a %s/, as `modus eval --export DIR` shows", name, taskFile, repoDir)
	}
	return tasks, nil
}

func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

func has(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}

func findTaskFile(files fs.FS) string {
	entries, _ := fs.ReadDir(files, ".")
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); name == taskFile || name == "task.yml" {
			return entry.Name()
		}
	}
	return ""
}

func loadTask(files fs.FS, name string) (Task, error) {
	task := Task{Name: name, Timeout: defaultCheckTime, files: files}
	file := findTaskFile(files)
	if file == "" {
		return task, fmt.Errorf("the task %s has no %s; write one with a request and a check", name, taskFile)
	}
	if err := task.read(file); err != nil {
		return task, fmt.Errorf("%s: %w", path.Join(name, file), err)
	}
	for _, dir := range []string{repoDir, hiddenDir, fixDir} {
		if info, err := fs.Stat(files, dir); err == nil && !info.IsDir() || err != nil && dir == repoDir {
			return task, fmt.Errorf("the task %s needs %s/ to be a folder", name, dir)
		}
	}
	return task, nil
}

func (t *Task) read(name string) error {
	if info, err := fs.Stat(t.files, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxTaskFileBytes {
		return fmt.Errorf("it must be a regular file of up to %d MiB", maxTaskFileBytes>>20)
	}
	data, err := fs.ReadFile(t.files, name)
	if err != nil {
		return cause(err)
	}
	return t.parse(data)
}

func (t *Task) parse(data []byte) error {
	content, err := text.Decode(data)
	if err != nil {
		return err
	}
	var values map[string]any
	if err := yaml.NewDecoder(strings.NewReader(text.Newlines(content))).Decode(&values); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("it is not lines of `key: value`; text with a colon needs quotes: %s", yaml.FormatError(err, false, false))
	}
	for key, value := range values {
		if err := t.set(strings.ToLower(key), value); err != nil {
			return err
		}
	}
	switch {
	case t.Request == "" || t.Check == "":
		return errors.New("it needs both a request and a check")
	case strings.HasPrefix(t.Request, "/"):
		return errors.New("a request that starts with / would be a slash command; put a word before it")
	}
	return nil
}

func (t *Task) set(key string, value any) error {
	switch words, isText := value.(string); {
	case value == nil && (key == "timeout" || key == "needs"):
	case key == "timeout":
		seconds, _ := value.(uint64)
		if t.Timeout = int(min(seconds, maxCheckTime+1)); t.Timeout < 1 || t.Timeout > maxCheckTime {
			return fmt.Errorf("timeout takes the check's seconds, from 1 to %d", maxCheckTime)
		}
	case key == "needs":
		programs, isList := value.([]any)
		if !isList {
			programs = []any{value}
		}
		for _, program := range programs {
			name, _ := program.(string)
			if t.Needs = append(t.Needs, name); name == "" {
				return errors.New("needs takes a list of programs, such as [python3, make]")
			}
		}
	case key != "request" && key != "check":
		return suggest.Unknown("key", key, []string{"request", "check", "timeout", "needs"})
	case !isText && value != nil:
		return fmt.Errorf("%s takes text; put it in quotes", key)
	case key == "request":
		t.Request = strings.TrimSpace(words)
	default:
		t.Check = strings.TrimSpace(words)
	}
	return nil
}

// Answers returns the paths that would give a task away, from the folder that it was loaded from.
func (t Task) Answers() []string {
	paths := []string{t.dir}
	for _, name := range []string{findTaskFile(t.files), hiddenDir, fixDir, fixPatch} {
		if has(t.files, name) {
			paths = append(paths, path.Join(t.dir, name))
		}
	}
	return paths
}

// Lacks returns a program that the task needs and this machine does not have, or "".
func (t Task) Lacks() string {
	for _, program := range t.Needs {
		if _, err := exec.LookPath(program); err != nil {
			return program
		}
	}
	return ""
}
