package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"modus/internal/app"
	"modus/internal/core/mode"
	"modus/internal/surface/tui"
)

const (
	tuiChannel      = "tui"
	maxHeldWarnings = 100
)

// interactive reports whether there is a terminal that the UI can run on.
func (c *cli) interactive() bool {
	return c.terminal && isTerminal(c.in) && os.Getenv("TERM") != "dumb"
}

// terminalUI makes root open the terminal UI.
func (c *cli) terminalUI(root *cobra.Command) {
	var phase string
	continued := root.Flags().BoolP("continue", "c", false, "go on in the workspace's latest session")
	settings := c.settingsFlags(root, true)
	choiceFlag(root, &phase, "phase", "the phase, in place of the mode's own", mode.Phases)
	root.RunE = func(command *cobra.Command, _ []string) (err error) {
		if err := c.accept(command); err != nil {
			return err
		}
		if !c.interactive() {
			command.SetOut(c.err)
			_ = command.Help()
			fmt.Fprintln(c.err)
			return app.Usagef("the terminal UI needs a terminal on standard input and output: in a script, use `modus run MESSAGE`")
		}
		postponeCollection(resumeHeap)
		warn, release := holdBack(c.warn)
		defer release()
		if c.app, err = app.Open(app.Options{Dir: ".", Channel: tuiChannel, ConfigFile: c.configFile, Warn: warn, Attended: true}); err != nil {
			return err
		}
		options := tui.Options{App: c.app, Settings: settings()}
		options.Settings.Phase = phase
		// Settings are meant for new work, not for a session that happens to be waiting.
		options.New = options.Settings != app.Settings{ConfigFile: c.configFile}
		if *continued || c.session != "" {
			if options.Session, err = c.app.Find(c.session); err != nil {
				return err
			}
		}
		id, err := c.runUI(command.Context(), options)
		if id != "" {
			c.note("To return to this session: modus --session %s", id)
		}
		return err
	}
}

// holdBack keeps warnings, which would tear the UI's screen, from show until release. Any goroutine may warn.
func holdBack(show func(string)) (warn func(string), release func()) {
	var mu sync.Mutex
	var held []string
	released := false
	warn = func(warning string) {
		mu.Lock()
		defer mu.Unlock()
		if released {
			show(warning)
		} else if len(held) < maxHeldWarnings && !slices.Contains(held, warning) {
			held = append(held, warning)
		}
	}
	return warn, func() {
		mu.Lock()
		defer mu.Unlock()
		for _, warning := range held {
			show(warning)
		}
		held, released = nil, true
	}
}

// runUI ends the UI on SIGTERM and SIGHUP. SIGINT can only be meant for a command that has been lent the terminal.
func (c *cli) runUI(ctx context.Context, options tui.Options) (string, error) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once
	options.In, options.Out, options.Version = c.in, os.Stdout, version()
	return tui.Run(ctx, options)
}
