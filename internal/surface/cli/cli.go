// Package cli is the command line. Replies go to standard output and progress
// to standard error; the exit code says where the session stands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"modus/internal/app"
	"modus/internal/core/suggest"
	"modus/internal/core/text"
	"modus/internal/surface/tui"
)

const channel = "cli"

// exit is an exit code, for an outcome that has been reported already.
type exit int

const (
	exitFailed      exit = 1
	exitUsage       exit = 2
	exitWaiting     exit = 3
	exitUnproven    exit = 4
	exitInterrupted exit = 130
)

func (e exit) Error() string { return fmt.Sprintf("exit %d", int(e)) }

const rootHelp = `Modus plans a change without touching your project, waits for your review,
and then carries the plan out.

Exit codes: 0 finished, 1 failed, 2 wrong usage or config, 3 waits for you,
4 finished with open steps or a failing --check, 130 interrupted.`

const rootExample = `  modus                                             the terminal UI
  modus demo                                        a tour that needs no key
  modus run --mode code.plan "fix the failing test"   investigate, and stop with a plan
  modus approve                                     carry it out`

// cli is one invocation.
type cli struct {
	in       *os.File
	out, err io.Writer
	terminal bool // standard output is one
	app      *app.App

	session    string // --session
	configFile string // --config
	json       bool   // --json
	started    bool   // the flags and arguments were accepted

	toldOfLeft []string // what the last turn's end said is left running
}

// Main runs the command line and returns its exit code.
func Main(args []string) int {
	postponeCollection(startHeap)
	if tui.Watchdog() {
		return 0
	}
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // to listen for it would undo nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once

	// A closed pipe then fails the write, in place of killing a turn half-way.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stdout := &output{Writer: os.Stdout, failed: stop}

	c := &cli{in: os.Stdin, out: stdout, err: os.Stderr, terminal: isTerminal(os.Stdout)}
	root := c.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if c.app != nil {
		c.warnOfSandboxes()
		if closeErr := c.app.Close(); closeErr != nil {
			c.warn(closeErr.Error())
		}
	}
	switch {
	case errors.Is(stdout.failure, syscall.EPIPE): // the reader has what it wanted
		return int(exitFailed)
	case stdout.failure != nil:
		err = fmt.Errorf("output was lost: %w", stdout.failure)
	}
	return int(c.report(command, err))
}

func (c *cli) report(command *cobra.Command, err error) exit {
	if code, reported := errors.AsType[exit](err); reported || err == nil {
		return code
	}
	fmt.Fprintln(c.err, "modus:", text.Clean(err.Error()))
	if !c.started {
		fmt.Fprintf(c.err, "See `%s --help`.\n", strings.TrimSuffix(command.CommandPath(), " help"))
	}
	if _, usage := errors.AsType[app.UsageError](err); usage || !c.started {
		return exitUsage
	}
	return exitFailed
}

// Commands returns the tree of commands, to describe and not to run.
func Commands() *cobra.Command { return new(cli).root() }

func (c *cli) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "modus", Short: "An agent that plans before it acts", Long: rootHelp, Example: rootExample,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		Args: explainCommand,
	}
	c.terminalUI(root)
	root.SetFlagErrorFunc(explainFlag)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Work:", []*cobra.Command{c.run(), c.approve(), c.reject(), c.answer(), c.dismiss(), c.resume(), c.send(), c.interrupt(), c.serve(), c.acp(), c.worker(), c.paper(), c.eval()}},
		{"Sessions:", []*cobra.Command{c.show(), c.log(), c.sessions(), c.sandboxes(), c.diff(), c.verify(), c.rewind(), c.fork(), c.export(), c.importLog()}},
		{"Set-up:", []*cobra.Command{c.demo(), c.init(), c.doctor(), c.modes(), c.trust(), c.schema(), c.version()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, args []string) error {
			if topic, _, _ := root.Find(args); topic == root {
				return explainCommand(root, args)
			}
			return nil
		}
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
	}
	return root
}

func explainCommand(root *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case strings.Contains(args[0], " "):
		return errors.New("to send a message, use: modus run MESSAGE")
	}
	var names []string
	for _, command := range root.Commands() {
		if !command.Hidden {
			names = append(names, command.Name())
		}
	}
	return suggest.Unknown("command", args[0], names)
}

// action adapts a command's work to cobra, and opens the app for it.
func (c *cli) action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := c.accept(command); err != nil {
			return err
		}
		if err := c.open(); err != nil {
			return err
		}
		return work(command.Context(), args)
	}
}

func (c *cli) accept(command *cobra.Command) error {
	for _, name := range []string{"session", "config", "mode", "model"} { // as a rule, an unset shell variable
		if flag := command.Flags().Lookup(name); flag != nil && flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	c.started = true
	return nil
}

func (c *cli) open() (err error) {
	c.app, err = app.Open(app.Options{Dir: ".", Channel: channel, ConfigFile: c.configFile, Warn: c.warn, Attended: isTerminal(c.in) && !c.json})
	return err
}
