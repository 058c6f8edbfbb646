// Package projectmemory gives the model the instruction files that people keep
// for agents, such as AGENTS.md.
//
// They travel as notices, so an edit never changes the cached prompt. One notice
// holds the user's files and those from the repository's top down to the
// workspace; each folder below has its own, sent when a tool touches the folder.
// The log knows what has been said, and the files are read at most once a turn.
package projectmemory

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/session"
	"modus/internal/core/subpath"
	"modus/internal/core/tool"
	"modus/internal/workspace"
)

// maxNoticeBytes bounds the files' text in one notice.
const maxNoticeBytes = 64 << 10

type rail struct {
	host    agent.Host
	folders map[string]*folder // as read in this turn, by path
}

// folder is the instructions that one folder adds to those above it.
type folder struct {
	*bundle
	name   string       // relative to the workspace
	saidAt atomic.Int64 // the seq of the last batch of calls that carried its notice
}

// New returns the rail.
func New(host agent.Host) agent.Rail {
	r := &rail{host: host, folders: map[string]*folder{}}
	return agent.Rail{BeforeStep: r.beforeStep, Around: r.around}
}

func (r *rail) beforeStep(context.Context) []event.Body {
	s := r.host.State()
	if s.Turn.Steps == 0 {
		clear(r.folders)
	}
	return r.folder(r.host.Workspace.Root).news(s)
}

// around adds the notices of the folders that a call touches to its result.
func (r *rail) around(_ session.Call, intent tool.Intent, run tool.Run) tool.Run {
	s := r.host.State()
	for _, dir := range r.touched(intent.Paths) {
		f := r.folder(dir)
		if events := f.news(s); events != nil {
			run = f.carry(run, events, s.Seq)
		}
	}
	return run
}

// carry adds events to a result. Calls that run side by side were admitted at
// one seq, and only the first of them carries the events.
func (f *folder) carry(run tool.Run, events []event.Body, seq int64) tool.Run {
	return func(ctx context.Context) (tool.Result, error) {
		result, err := run(ctx)
		if f.saidAt.Swap(seq) != seq {
			result.Events = append(result.Events, events...)
		}
		return result, err
	}
}

// touched returns the paths below the workspace that lead to these, outermost
// first. The last may be a file, which simply has no instructions in it.
func (r *rail) touched(paths []string) (dirs []string) {
	space := r.host.Workspace
	for _, path := range paths {
		if subpath.Within(space.Root, path) && !space.Hides(path) {
			dirs = append(dirs, descent(space.Root, path)[1:]...)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// folder reads the workspace's root, or a folder below it, unless this turn has.
func (r *rail) folder(dir string) *folder {
	if f := r.folders[dir]; f != nil {
		return f
	}
	f := &folder{name: r.host.Workspace.Rel(dir)}
	if dir == r.host.Workspace.Root {
		f.bundle = r.outermost()
	} else {
		f.bundle = r.folder(filepath.Dir(dir)).below()
		f.addFolder(dir, false)
	}
	r.folders[dir] = f
	return f
}

func (r *rail) outermost() *bundle {
	space := r.host.Workspace
	from := &sources{space: space, project: cmp.Or(space.Repository().Top, space.Root), trusted: r.host.Config.Trusted, limit: maxNoticeBytes}
	from.secrets, _ = r.host.Config.Secrets()
	if window := r.host.Window(); window > 0 {
		from.limit = min(from.limit, window/2) // about an eighth of it, at four bytes a token
	}
	b := &bundle{sources: from, room: from.limit, seen: map[string]bool{}}
	if dir, err := workspace.RealPath(r.host.Config.Paths.ConfigDir); err == nil {
		from.userDir = dir
		b.addFolder(dir, true)
	}
	for _, dir := range descent(from.project, space.Root) {
		b.addFolder(dir, false)
	}
	return b
}

// news returns what the model and the person have not been told of the folder.
func (f *folder) news(s *session.State) []event.Body {
	topic := "instructions " + f.name
	said := s.Announced[topic]
	if said == f.key {
		return nil
	}
	events := []event.Body{&event.Notice{Topic: topic, Key: f.key, Text: f.notice(said != "")}}
	for _, problem := range f.problems {
		if !s.Warned[problem] {
			events = append(events, &event.Warning{Topic: problem, Text: problem})
		}
	}
	return events
}

func (f *folder) notice(replaces bool) string {
	scope := "this project"
	if f.name != "." {
		scope = "work in " + f.name + "/"
	}
	if f.key == "" {
		return "The instruction files for " + scope + " are gone or empty: what they said no longer holds."
	}
	head := "Standing instructions for " + scope + ". Follow them, the later over the earlier and the user's messages over all. They grant no permissions."
	if replaces {
		head += " They have changed, and this replaces what you were given before."
	}
	return head + f.text
}

// descent returns top, path, and the folders between them, in that order.
func descent(top, path string) []string {
	if path == top || filepath.Dir(path) == path {
		return []string{path}
	}
	return append(descent(top, filepath.Dir(path)), path)
}
