// Package targets is the rail with the sandbox tool, which runs work on the
// machines that the config names. The log says which sandboxes and jobs exist.
package targets

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/session"
	"modus/internal/core/suggest"
	"modus/internal/core/text"
	"modus/internal/core/tool"
	"modus/internal/sandbox/target"
)

const (
	summaryLength  = 200
	cleanUpTimeout = 30 * time.Second
)

const help = `A sandbox is a folder on a target, empty at first, in which commands start. A session has one on each target. Operations:
create (target): make it. One that costs money ends after its lifetime; destroy it as soon as you are done.
upload (target, path, to): copy a file or a folder of the workspace there; to is its path there, by default the same. What git ignores in a folder stays behind.
run (target, command, timeout, background): run a shell command. The timeout is in seconds: by default 120, at most 3600. What it leaves running is ended with it.
  With background it is a job, with no default timeout, which outlives lost connections and Modus itself. Do not poll: end your reply, and you are woken when it ends. Stop a job that would never end.
log (job): its new output, and how it stands.
wait (job, timeout): the same, once it has ended.
stop (job)
download (target, path, to): copy a file or a folder into the workspace; to is its path here, by default the same. No symlinks.
destroy (target): end its jobs and remove its files.
list: targets, sandboxes and jobs.
A plan's step with a target has its check run in the sandbox there, which must still exist then.`

type args struct {
	Operation  string `json:"operation"`
	Target     string `json:"target,omitempty"`
	Command    string `json:"command,omitempty"`
	Background bool   `json:"background,omitempty"`
	Timeout    int    `json:"timeout,omitempty"`
	Job        string `json:"job,omitempty"`
	Path       string `json:"path,omitempty"`
	To         string `json:"to,omitempty"`
}

type rail struct {
	agent.Host
	secrets []string
	shown   map[string]int64 // how much of each job's log this process has given the model
}

// New returns the rail.
func New(host agent.Host) agent.Rail {
	r := &rail{Host: host, shown: map[string]int64{}}
	r.secrets, _ = host.Config.Secrets()
	built := agent.Rail{Tools: []tool.Tool{tool.New("sandbox", "Run work on other machines. Operation help explains.", tool.Exec, r.prepare)}}
	if len(host.Config.Targets) > 0 { // Plan has no list operation, and a plan may name one
		built.Prompt = "# Targets\nIn EXECUTE the sandbox tool works on these. A step's check runs on one if the step has a `target:` line.\n" + r.configured()
	}
	return built
}

func (r *rail) prepare(in args) (tool.Action, error) {
	operations := map[string]func(args) (tool.Action, error){
		"create": r.create, "destroy": r.destroy, "run": r.run, "log": r.log, "wait": r.wait, "stop": r.stop,
		"upload": r.upload, "download": r.download,
		"list": func(args) (tool.Action, error) { return answer("list", r.list()), nil },
		"help": func(args) (tool.Action, error) { return answer("help", help+"\n\n"+r.list()), nil },
	}
	name, err := suggest.OneOf("operation", in.Operation, slices.Sorted(maps.Keys(operations)))
	if err != nil {
		return tool.Action{}, err
	}
	return operations[name](in)
}

// own is the intent of a call that runs only Modus's own scripts on what the session has already.
func own(summary string) tool.Intent { return tool.Intent{Summary: summary, Confined: true} }

// on is the intent of a call that does the model's bidding on a target.
func (r *rail) on(name, summary string) tool.Intent {
	intent := tool.Intent{Summary: text.Line(summary, summaryLength), Target: name}
	if name == session.LocalTarget {
		intent.Target, intent.Confined = "", r.Sandbox.Confines()
	}
	return intent
}

func answer(summary, reply string) tool.Action {
	return tool.Action{Intent: own(summary), Run: tool.Returning(tool.Result{Text: reply})}
}

func (r *rail) configured() (lines string) {
	for _, name := range slices.Sorted(maps.Keys(r.Config.Targets)) {
		t := r.Config.Targets[name]
		lines += strings.TrimSuffix(fmt.Sprintf("- %s (%s): %s", name, t.Type, t.Description), ": ") + "\n"
	}
	return lines
}

func (r *rail) list() string {
	list := "Targets:\n" + r.configured() + "- local: a scratch folder on this machine, with no network, which is gone when Modus exits\n"
	remote := &r.State().Remote
	for _, box := range remote.Sandboxes {
		list += fmt.Sprintf("There is a sandbox on %s.%s\n", box.Target, costs(box))
	}
	for _, job := range remote.Jobs {
		standing := job.Ended
		if standing == "" {
			standing = "was running when last seen"
		}
		list += fmt.Sprintf("Job %s on %s %s: %s\n", job.ID, job.Target, standing, text.Line(job.Command, summaryLength))
	}
	return list
}

func costs(box session.Sandbox) string {
	if box.Expires.IsZero() {
		return ""
	}
	return " It costs money until it is destroyed, and ends with all its files at about " + box.Expires.UTC().Format("Jan 2 15:04 MST") + "."
}

// sandbox returns the session's sandbox on the target that a call names. It need name none if there is only one.
func (r *rail) sandbox(in args) (session.Sandbox, target.Place, error) {
	remote, name := &r.State().Remote, strings.ToLower(strings.TrimSpace(in.Target))
	if name == "" && len(remote.Sandboxes) == 1 {
		name = remote.Sandboxes[0].Target
	}
	box, exists := remote.On(name)
	place, err := r.Targets.Place(name, box.ID)
	if err == nil && !exists {
		err = fmt.Errorf("this session has no sandbox on %s; create one first", name)
	}
	return box, place, err
}

// orGone records the end of a sandbox that a call finds gone.
func orGone(id string, run tool.Run) tool.Run {
	return func(ctx context.Context) (tool.Result, error) {
		result, err := run(ctx)
		if errors.Is(err, target.ErrGone) {
			return tool.Result{Text: "The sandbox no longer exists, and its files and jobs are gone. Create it again to go on.", Error: true,
				Events: []event.Body{agent.Vanished(id)}}, nil
		}
		return result, err
	}
}

func (r *rail) create(in args) (tool.Action, error) {
	name, s := strings.ToLower(strings.TrimSpace(in.Target)), r.State()
	t, err := r.Targets.Get(name)
	if err != nil {
		return tool.Action{}, err
	}
	if box, exists := s.Remote.On(name); exists {
		return tool.Action{Intent: own("create on " + name), Run: orGone(box.ID, func(ctx context.Context) (tool.Result, error) {
			if _, err := t.Attach(ctx, box.ID); err != nil {
				return tool.Result{}, err
			}
			return tool.Result{Text: "It exists already." + costs(box)}, nil
		})}, nil
	}
	created := event.SandboxCreated{ID: "modus-" + strings.ToLower(rand.Text()[:12]), Target: name}
	summary, lifetime := "create on "+name, time.Duration(0)
	if t.Paid() {
		if s.Depth > 0 { // nobody would be told of what it leaves
			return tool.Action{}, fmt.Errorf("%s costs money, so only the top-level session may use it; say in your reply what should run there", name)
		}
		lifetime = r.Config.Targets[name].Lifetime
		created.Expires = time.Now().Add(lifetime).UTC().Truncate(time.Second)
		summary += fmt.Sprintf(", which costs money for up to %v", lifetime)
	}
	return tool.Action{Intent: r.on(name, summary), Ahead: []event.Body{&created}, Run: func(ctx context.Context) (tool.Result, error) {
		return bringAbout(ctx, t, created, lifetime)
	}}, nil
}

// bringAbout creates a sandbox that is logged already. Its end is recorded only once it surely does not exist.
func bringAbout(ctx context.Context, t target.Target, box event.SandboxCreated, lifetime time.Duration) (tool.Result, error) {
	unmade := tool.Result{Events: []event.Body{&event.SandboxEnded{ID: box.ID, How: "could not be created"}}}
	// If the target cannot even be asked, nothing was made.
	if _, err := t.Attach(ctx, box.ID); err != nil && !errors.Is(err, target.ErrGone) {
		return unmade, err
	}
	_, err := t.Create(ctx, box.ID, lifetime)
	if err == nil {
		return tool.Result{Text: "Created an empty sandbox on " + box.Target + "." + costs(session.Sandbox(box))}, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	if t.Destroy(ctx, box.ID) != nil {
		return tool.Result{}, fmt.Errorf("%w. It may exist all the same: destroy it", err)
	}
	return unmade, err
}

func (r *rail) destroy(in args) (tool.Action, error) {
	box, place, err := r.sandbox(in)
	return tool.Action{Intent: own("destroy on " + box.Target), Run: func(ctx context.Context) (tool.Result, error) {
		if err := place.Target.Destroy(ctx, box.ID); err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: "Destroyed.", Events: []event.Body{&event.SandboxEnded{ID: box.ID, How: "was destroyed"}}}, nil
	}}, err
}
