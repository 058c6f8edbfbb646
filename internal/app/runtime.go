package app

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"modus/internal/agent"
	"modus/internal/checkpoint"
	"modus/internal/config"
	"modus/internal/core/event"
	"modus/internal/core/gate"
	"modus/internal/core/mode"
	"modus/internal/core/plan"
	"modus/internal/core/session"
	"modus/internal/core/text"
	"modus/internal/model"
	"modus/internal/rail/media"
	"modus/internal/sandbox"
	"modus/internal/trace"
	"modus/internal/workspace"
)

// runtime is what a session needs beyond its log in order to act. All of it
// can be built again by any process.
type runtime struct {
	id       string
	config   *config.Config
	secrets  []string
	rails    railSet
	policy   gate.Policy
	network  bool
	plans    *planFile
	fixed    model.Model
	attached *agent.Kit
	kitFor   [3]string // its mode, model and team
	post     *post     // in a member
	project  string    // the person's workspace, to which grants belong
	window   int
	models   map[string]agent.LLM
	recorder *trace.Recorder // nil unless traces are sent
}

// start builds the runtime, unless the handle has one.
func (s *Session) start(configFile string) error {
	if s.runtime != nil {
		return nil
	}
	root, options := cmp.Or(s.State().Workspace, s.app.Workspace), s.app.options
	project, at := root, (*post)(nil)
	if s.seat != nil {
		at, root = s.seat.post, s.seat.post.dir
		project = cmp.Or(at.project, s.app.Workspace)
	} else if s.State().Depth > 0 && s.family.root == s.ID {
		return Usagef("session %s is a subagent's or a member's: it runs and is answered through its parent", s.ID)
	}
	cfg := s.givenConfig
	options.Warn = s.warn
	if cfg == nil {
		var err error
		if cfg, err = s.app.config(root, configFile); err != nil {
			return err
		}
		for _, warning := range cfg.Warnings {
			options.Warn(warning)
		}
	}
	if err := s.app.checkChannel(cfg); err != nil {
		return err
	}
	folder, err := s.app.opened.Folder(s.ID)
	if err != nil {
		return err
	}
	reach := s.app.reach(cfg, root, folder, s.rootState().Chat)
	if at != nil && at.code != nil {
		reach.Project = at.project
	}
	space, err := workspace.Open(root, reach.Hidden...)
	if err != nil {
		return fmt.Errorf("the workspace of session %s: %w", s.ID, err)
	}
	secrets, _ := cfg.Secrets()
	host := agent.Host{Config: cfg, Workspace: space, Channel: options.Channel, Dir: filepath.Join(reach.Own, s.ID), State: s.State, Warn: options.Warn}
	host.Keep = func(output string) (string, error) { return keepOutput(reach.Own, text.Redact(output, secrets)) }
	host.Checkpoints = checkpoint.New(space, checkpointDir(cfg.Paths, root))
	host.Command = func(script string) sandbox.Command {
		return sandbox.Command{Script: script, Level: s.State().Guard().Sandbox, Network: s.runtime.network, Writable: s.runtime.policy.Reach.Writable}
	}
	host.Root, host.Children, host.Buffers = s.rootState, children{s}, options.Buffers
	host.Post = func(mail event.Mail) error { return s.seat.claim.Post(mail) }
	host.TeamFolder = func() string {
		def, err := cfg.Team(s.rootState().Settings.Team)
		if leader, _, _ := strings.Cut(s.ID, session.ChildMark); err == nil {
			return sharedFolder(def, project, leader)
		}
		return ""
	}
	host.Mode = func() mode.Mode { return s.runtime.rails.mode }
	host.Window = func() int { return s.runtime.window }
	host.Asker = func() agent.Asker { return s.runtime.asker(s.State()) }
	host.Sandbox = newSandbox(cfg, reach, options.Warn, at)
	host.Targets, host.Guards = newTargets(cfg, host.Sandbox), reach.Guards
	s.runtime = &runtime{
		id: s.ID, config: cfg, secrets: secrets, fixed: options.Model, post: at, project: project,
		rails: railSet{host: host, built: map[int]agent.Rail{}},
		policy: gate.Policy{Reach: reach, ApproveChanges: cfg.Plan.ApproveChanges, Amendments: cfg.Plan.Amendments, Confines: host.Sandbox.Confines, Root: s.rootState,
			Exempt: func(rel string) bool { return plan.Match(cfg.Plan.AlwaysInScope, rel) || host.Checkpoints.Ignored(rel) }},
		plans:  s.newPlanFile(space, reach.Own, options.Warn),
		models: map[string]agent.LLM{},
	}
	s.journal.Watch(func(e event.Event) { s.runtime.plans.follow(s.State(), e, s.writesPlan(e)) })
	s.journal.Watch(func(e event.Event) { s.runtime.honour(e.Body) })
	s.startTracing()
	return s.runtime.loadGrants()
}

// writesPlan reports whether PLAN.md is this handle's to write after an event: as a rule, if it committed
// that. Many commit to a team's log at once, so there it is whoever drives the leader.
func (s *Session) writesPlan(e event.Event) bool {
	if state := s.State(); s.mute || state.Team != nil && (s.release != nil || state.TeamBusy()) {
		return s.release != nil
	}
	return s.journal.Wrote(e)
}

// Config returns the session's configuration, once something has been sent to it.
func (s *Session) Config() *config.Config { return s.runtime.config }

func sessionDir(paths config.Paths, id string) string {
	return filepath.Join(paths.DataDir, "sessions", id)
}

func checkpointDir(paths config.Paths, root string) string {
	return filepath.Join(paths.DataDir, "checkpoints", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
}

// ready says why a turn could not run with these settings.
func (r *runtime) ready(settings session.Settings) error {
	llm, err := r.model(settings.Model)
	if err != nil {
		return err
	}
	if settings.Budget > 0 && llm.Price == nil {
		return fmt.Errorf("a budget cannot be kept, since the price of %s is not known: give its provider a price in the config, or lift the budget with --budget 0", settings.Model)
	}
	_, err = r.kit(settings)
	return err
}

func (r *runtime) kit(settings session.Settings) (*agent.Kit, error) {
	if r.attached != nil && r.rails.mode.Name == settings.Mode && r.kitFor == [3]string{settings.Mode, settings.Model, settings.Team} {
		return r.attached, nil
	}
	m, err := r.mode(settings)
	if err != nil {
		return nil, err
	}
	llm, err := r.model(settings.Model)
	if err != nil {
		return nil, err
	}
	r.window, r.kitFor = llm.Window, [3]string{settings.Mode, settings.Model, settings.Team}
	r.attached = agent.NewKit(r.rails.host, m, r.rails.attach(m), r.policy, llm.Window)
	return r.attached, nil
}

// roleMode returns the session's mode as a leader, a member or a child has it.
func (r *runtime) roleMode(settings session.Settings) (mode.Mode, error) {
	m, ok := r.config.Modes.Get(settings.Mode)
	if !ok {
		return m, fmt.Errorf("the session's mode %q is no longer in the config: put it back, or choose another with --mode", settings.Mode)
	}
	switch own := r.rails.host.State(); {
	case own.Member != "" || own.Depth == 0 && m.Team:
		return r.forTeam(m, settings)
	case own.Researcher:
		m = forResearcher(m)
	case own.Depth > 0:
		m = forChild(m)
	}
	return m, nil
}

// bare returns a kit with no rails, for work on checkpoints, which no mode has a say in.
func (r *runtime) bare() *agent.Kit { return agent.NewKit(r.rails.host, mode.Mode{}, nil, r.policy, 0) }

func (r *runtime) model(name string) (llm agent.LLM, err error) {
	if r.models[name].Model == nil {
		r.models[name], err = r.connect(name)
	}
	return r.models[name], err
}

// connect returns a new client of a model.
func (r *runtime) connect(name string) (agent.LLM, error) {
	if r.fixed != nil {
		return agent.LLM{Model: r.fixed}, nil
	}
	endpoint, err := r.config.Endpoint(name)
	if err != nil {
		return agent.LLM{}, err
	}
	endpoint.Session = r.id
	endpoint.ReadImage = media.Stored(r.rails.host.Dir)
	return agent.LLM{Model: connect(endpoint), Window: endpoint.ContextWindow, Price: endpoint.Price}, nil
}

func (r *runtime) redact(typed string) string { return text.Redact(typed, r.secrets) }

func (r *runtime) close() ([]event.Body, error) {
	events := r.rails.close()
	if r.recorder != nil {
		r.recorder.Close()
	}
	return events, errors.Join(r.rails.host.Targets.Close(), r.rails.host.Sandbox.Close())
}
