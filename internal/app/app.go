// Package app wires Modus together, and is the one API that every surface
// uses: open a session, send, answer, interrupt, drive and subscribe.
package app

import (
	"crypto/rand"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"modus/internal/agent"
	"modus/internal/config"
	"modus/internal/core/event"
	"modus/internal/core/session"
	"modus/internal/model"
	"modus/internal/store"
	"modus/internal/store/routing"
	"modus/internal/workspace"
)

const idLength = 10

// Options say where and for whom an App works.
type Options struct {
	Dir     string // the workspace
	Channel string
	Getenv  func(string) string // nil is os.Getenv
	// ConfigFile is --config, whose storage server may have sessions.
	ConfigFile string
	// Warn is told what the person should know, though nothing has failed.
	Warn func(string)
	// Attended says that a person is watching, who can interrupt a wait for the network.
	Attended bool
	// ChatOnly is for a server that opens no port, and so needs no channel of its own to be on.
	ChatOnly bool
	// Model, if set, answers in place of any provider.
	Model model.Model
	// Targets, if set, take the place of the config's.
	Targets map[string]config.Target
	// Apart, if set, keeps the App's sessions apart from the person's.
	Apart *config.Apart
	// Buffers and Servers are what an editor brings: its unsaved files, and its MCP servers by name.
	Buffers agent.Buffers
	Servers map[string]config.MCPLink
}

// App is Modus in one workspace. It opens nothing until it is needed.
type App struct {
	Workspace string // with symlinks resolved
	Paths     config.Paths

	options Options
	space   *workspace.Workspace

	opening sync.Mutex
	opened  *routing.Store
	known   knownServers
	left    leftRunning

	exporters exporters

	preloaded     atomic.Pointer[func() (*config.Config, error)]
	preloadedFile string
}

// UsageError is a request that was wrong, and changed nothing.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Usage marks an error, unless it is nil, as a UsageError.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return UsageError{err}
}

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Open returns the App for a workspace.
func Open(options Options) (*App, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	paths, err := config.FindPaths(options.Getenv)
	if err != nil {
		return nil, Usage(err)
	}
	if options.Apart != nil {
		paths.DataDir = options.Apart.DataDir
	}
	space, err := workspace.Open(options.Dir)
	if err != nil {
		return nil, err
	}
	return &App{Workspace: space.Root, Paths: paths, options: options, space: space}, nil
}

// Close sends the last traces, and closes the store.
func (a *App) Close() error {
	a.exporters.close()
	if a.opened == nil {
		return nil
	}
	return a.opened.Close()
}

// Config loads the workspace's configuration, with file, if any, on top.
func (a *App) Config(file string) (*config.Config, error) { return a.config(a.Workspace, file) }

// Trust is config.Trust for the workspace.
func (a *App) Trust() (files, keys []string, err error) {
	return config.Trust(a.Paths, a.Workspace, parts())
}

// Preload starts to load what Config(file) will return until EndPreload, so that the store can open meanwhile.
func (a *App) Preload(file string) {
	if file != "" {
		file, _ = filepath.Abs(file) // as a session will name it
	}
	a.preloadedFile = file
	load := sync.OnceValues(func() (*config.Config, error) { return a.load(a.Workspace, file) })
	a.preloaded.Store(&load)
	go func() {
		_, _ = load() // whoever needs the config gets the error
		warmCodecs()
	}()
}

// EndPreload has the config read anew from now on, for a process that goes on to open other sessions.
func (a *App) EndPreload() { a.preloaded.Store(nil) }

// warmCodecs has the JSON packages work out how to code the events of a first step, which takes a millisecond.
func warmCodecs() {
	for _, body := range []event.Body{&event.SessionStarted{}, &event.Switch{}, &event.UserMessage{}, &event.PromptSet{Tools: []event.ToolSpec{{}}},
		&event.Notice{}, &event.ToolsWithdrawn{Names: []string{""}}, &event.StepStarted{}} {
		name, data, _ := event.Encode(body)
		_, _ = event.Decode(name, event.Version, data)
	}
}

func (a *App) config(dir, file string) (*config.Config, error) {
	if load := a.preloaded.Load(); load != nil && dir == a.Workspace && file == a.preloadedFile {
		return (*load)()
	}
	return a.load(dir, file)
}

func (a *App) load(dir, file string) (*config.Config, error) {
	cfg, err := config.Load(a.layers(dir, file))
	if err == nil && a.options.Apart != nil {
		cfg.SetApart(*a.options.Apart)
	}
	if err == nil && a.options.Targets != nil {
		cfg.Targets = a.options.Targets
	}
	if err == nil {
		err = cfg.AddServers(a.options.Servers)
	}
	return cfg, Usage(err)
}

func (a *App) layers(dir, file string) config.Options {
	return config.Options{Workspace: dir, File: file, Getenv: a.options.Getenv, Parts: parts()}
}

// Events yields a session's whole log.
func (a *App) Events(id string) iter.Seq2[event.Event, error] {
	db, err := a.store()
	if err != nil {
		return func(yield func(event.Event, error) bool) { yield(event.Event{}, err) }
	}
	return store.Events(db, id, 0)
}

// Fork starts a session with the events of another up to a seq (0 for all), and returns its id.
func (a *App) Fork(id string, at int64) (string, error) {
	source, err := a.Session(id)
	if err != nil {
		return "", err
	}
	if source.State().Depth > 0 {
		return "", Usagef("session %s is a subagent's: fork its parent", id)
	}
	last := source.State().Seq
	if at == 0 {
		at = last
	}
	if at < 1 || at > last {
		return "", Usagef("session %s has no event %d: `modus log` shows its events, 1 to %d", id, at, last)
	}
	at = max(at, session.FirstRest) // its settings were committed with its start
	fork := newID()
	if err := a.placeFork(fork, source); err != nil {
		return "", err
	}
	return fork, source.journal.Fork(fork, at)
}

func newID() string { return strings.ToLower(rand.Text()[:idLength]) }
