package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"modus/internal/app"
	"modus/internal/core/mode"
	"modus/internal/core/suggest"
	"modus/internal/core/text"
	"modus/internal/eval"
)

const maxEvalJobs = 256

// evaluation is what the flags of `modus eval` say.
type evaluation struct {
	eval.Options
	eval.Matrix
	only     []string
	export   string
	validate bool
}

func (c *cli) eval() *cobra.Command {
	command := &cobra.Command{
		Use: "eval [FOLDER]", Short: "Run a folder of tasks across models and modes, and compare them",
		Long: "Run each task with each model in each mode, in throw-away copies, and report passes, steps, tokens and cost.\n" +
			"With no FOLDER, the ten built-in tasks are run. Every run calls the model, and is paid for.\n" +
			"Exit with 1 if a run could not be judged, and with 4 if --validate finds a bad task.",
		Example: "  modus eval --model ollama/qwen3 --attempts 3\n  modus eval --export tasks\n  modus eval tasks --validate",
		Args:    cobra.MaximumNArgs(1),
	}
	var e evaluation
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&e.Models, "model", nil, "the `MODELS`, with commas (default the config's)")
	flags.StringSliceVar(&e.Modes, "mode", []string{"code.normal", "code.plan"}, "the `MODES`, with commas")
	complete(command, "mode", c.modeNames)
	flags.StringSliceVar(&e.only, "task", nil, "only these `TASKS`, with commas")
	complete(command, "task", eval.BuiltinNames)
	flags.IntVar(&e.Attempts, "attempts", 1, "run each `N` times")
	flags.IntVarP(&e.Jobs, "jobs", "j", 4, "do `N` runs at once")
	e.Settings.MaxSteps = flags.Int("max-steps", 50, "end a run after `N` requests to the model (0 for no limit)")
	budgetFlag(command, &e.Settings.Budget, "end a run once it")
	flags.DurationVar(&e.Timeout, "timeout", 15*time.Minute, "end a run after this `TIME`")
	choiceFlag(command, &e.Settings.Sandbox, "sandbox", "what tools can reach", []mode.Sandbox{mode.WorkspaceWrite, mode.Full})
	flags.StringVar(&e.Results, "out", "", "keep the report, and each run's log, diff and check, in a new `FOLDER`")
	flags.BoolVar(&e.validate, "validate", false, "call no model: see that each check fails before the task's fix, and passes after")
	flags.StringVar(&e.export, "export", "", "write the built-in tasks to a new `FOLDER`, and run nothing")
	c.configFlag(command)
	c.jsonFlag(command, "print the report as JSON")
	command.RunE = c.action(func(ctx context.Context, args []string) error {
		if e.export != "" && len(e.only) > 0 || e.validate && e.Results != "" {
			c.warn("--task has no effect on --export, nor --out on --validate")
		}
		if e.export != "" {
			err := eval.Export(e.export)
			if err == nil {
				c.say("Wrote the built-in tasks to %s.", e.export)
			}
			return app.Usage(err)
		}
		if err := app.Usage(c.readEvaluation(&e, args)); err != nil {
			return err
		}
		return c.evaluate(ctx, e)
	})
	return command
}

func (c *cli) readEvaluation(e *evaluation, args []string) (err error) {
	switch {
	case e.Attempts < 1 || e.Timeout <= 0 || len(e.Modes) == 0:
		return errors.New("--attempts and --timeout must be above 0, and --mode must name a mode")
	case slices.Contains(slices.Concat(e.Models, e.Modes, e.only), ""):
		return errors.New("a list of models, modes or tasks has an empty name: take out the extra comma")
	case e.Jobs < 1 || e.Jobs > maxEvalJobs:
		return fmt.Errorf("--jobs takes a number from 1 to %d", maxEvalJobs)
	case e.Settings.Sandbox == "":
		e.Settings.Sandbox = string(mode.WorkspaceWrite)
	default:
		if _, err := suggest.OneOf("sandbox", e.Settings.Sandbox, []mode.Sandbox{mode.WorkspaceWrite, mode.Full}); err != nil {
			return err
		}
	}
	var told sync.Map // every run would repeat a warning about the config
	e.Settings.ConfigFile, e.Warn = c.configFile, func(warning string) {
		if _, again := told.LoadOrStore(warning, true); !again {
			c.warn(warning)
		}
	}
	if len(args) > 0 {
		err = e.loadFolder(args[0])
	} else {
		e.Tasks, err = eval.Load(eval.Builtin(), "the built-in set")
	}
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(e.Results); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; give --out a new folder", e.Results)
	} else if e.Results != "" {
		if e.Results, err = hide(&e.Hidden, e.Results); err != nil {
			return err
		}
	}
	return e.choose()
}

func (c *cli) evaluate(ctx context.Context, e evaluation) error {
	if e.validate {
		e.Modes = nil // and so no model is needed
	}
	matrix, err := e.Prepare(e.Matrix)
	if err != nil {
		return err
	}
	if e.validate {
		verdicts, err := e.Validate(ctx, e.Tasks)
		if err != nil {
			return err
		}
		return c.reportValidity(ctx, verdicts)
	}
	if e.Results != "" {
		if err := os.MkdirAll(e.Results, 0o700); err != nil {
			return app.Usage(err)
		}
	}
	report, err := e.Run(ctx, matrix, func(run eval.Run, done, total int) {
		c.note("%s", strings.TrimSuffix(fmt.Sprintf("[%d/%d] %s %s %s: %s: %s", done, total, run.Task, run.Model, run.Mode, run.Outcome, text.Line(run.Detail, 400)), ": "))
	})
	if err != nil {
		return err
	}
	if c.json {
		err = c.printJSON(report)
	} else {
		c.say("%s", report)
	}
	if err == nil && e.Results != "" {
		data, _ := json.MarshalIndent(report, "", "  ") // it holds only text and finite numbers
		err = os.WriteFile(filepath.Join(e.Results, "report.json"), append(data, '\n'), 0o600)
	}
	switch {
	case err != nil:
	case ctx.Err() != nil:
		c.note("Interrupted. The report has the runs that ended.")
		err = exitInterrupted
	case report.Errors() > 0:
		err = fmt.Errorf("%s could not be judged, and counted neither way", text.Count(report.Errors(), "run"))
	}
	return err
}

func (c *cli) reportValidity(ctx context.Context, verdicts []eval.Validity) (err error) {
	if ctx.Err() != nil {
		return exitInterrupted
	}
	if c.json {
		err = c.printJSON(verdicts)
	}
	for _, v := range verdicts {
		if !v.Valid && err == nil {
			err = exitUnproven
		}
		switch {
		case c.json:
		case v.Valid:
			c.say("ok   %s: fails before its fix, and passes after", v.Task)
		default:
			c.say("BAD  %s: %s", v.Task, strings.ReplaceAll(v.Problem, "\n", "\n     "))
		}
	}
	return err
}
