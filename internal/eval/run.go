package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"modus/internal/app"
	"modus/internal/config"
	"modus/internal/core/event"
	"modus/internal/core/mode"
	"modus/internal/core/plan"
)

const unattended = "Nobody is here to answer. Use your own judgement, and go on."

// Options hold for every run.
type Options struct {
	// Settings are a run's, but for its model and mode.
	Settings app.Settings
	Timeout  time.Duration // of the model's work on one task
	Jobs     int           // runs at once
	Hidden   []string      // folders that no run may read
	Results  string        // a folder for each run's log, diff and check, or ""
	Warn     func(string)  // is called from any goroutine
}

// Outcome is how a run ended.
type Outcome string

// Only Passed and Failed say anything about the model.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Errored Outcome = "error" // the provider or the machine failed
	Stopped Outcome = "interrupted"
)

// Run is one attempt at a task. Its JSON is a public format.
type Run struct {
	Task    string  `json:"task"`
	Model   string  `json:"model"`
	Mode    string  `json:"mode"`
	Attempt int     `json:"attempt"`
	Outcome Outcome `json:"outcome"`
	// Detail is the error, the limit that was reached, or how the check ended.
	Detail  string      `json:"detail,omitempty"`
	Planned bool        `json:"planned"` // a plan was approved
	CutOff  bool        `json:"cut_off"` // by a limit: on steps, cost, time, repeats or output
	Steps   int         `json:"steps"`
	Seconds float64     `json:"seconds"`
	Usage   event.Usage `json:"usage"`

	task Task
}

// open returns an App that has the person's settings, and nothing else of theirs.
func (o Options) open(w workingCopy) (*app.App, error) {
	return app.Open(app.Options{Dir: w.project(), Channel: "cli", ConfigFile: o.Settings.ConfigFile, Warn: o.Warn,
		Apart: &config.Apart{DataDir: w.data(), Hidden: slices.Concat(o.Hidden, w.others)}})
}

func (o Options) attempt(ctx context.Context, w workingCopy, run *Run) {
	defer w.empty()
	o.Hidden = slices.Concat(o.Hidden, run.task.Hidden)
	err := w.fill(ctx, run.task)
	var evidence evidence
	if err == nil {
		err = o.work(ctx, w, run, &evidence)
	}
	if err == nil && ctx.Err() == nil {
		evidence.check, err = o.check(ctx, w, run.task)
	}
	switch {
	case ctx.Err() != nil:
		run.Outcome = Stopped
	case err != nil:
		run.Outcome, run.Detail = Errored, err.Error()
	case evidence.check.Outcome == event.Passed:
		run.Outcome = Passed
	case run.Detail == "":
		run.Outcome, run.Detail = Failed, "the check "+evidence.check.Verdict()
	default:
		run.Outcome = Failed
	}
	if o.Results != "" {
		if err := evidence.save(o.Results, run); err != nil {
			o.Warn(err.Error())
		}
	}
}

// work has the model do the task. When it returns, nothing that the model started is running.
func (o Options) work(ctx context.Context, w workingCopy, run *Run, evidence *evidence) (err error) {
	a, err := o.open(w)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	s, err := a.NewSession()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	settings := o.Settings
	settings.Model, settings.Mode, settings.Approval, settings.AutoApprovePlans = run.Model, run.Mode, string(mode.Never), new(true)
	if _, err := s.Send(run.task.Request, settings); err != nil {
		return err
	}
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	err = driveAlone(limited, s)
	state := s.State()
	run.Seconds, run.Usage = time.Since(began).Round(time.Millisecond).Seconds(), state.Usage
	run.Planned = state.Plan != nil && state.Plan.Approved
	switch last := state.Turn.Last; {
	case limited.Err() != nil && state.LastReplyAt == 0:
		err = fmt.Errorf("the provider gave no reply in %v", o.Timeout)
	case limited.Err() != nil:
		run.CutOff, run.Detail, err = true, fmt.Sprintf("it ran out of its %v", o.Timeout), nil
	case last.Ending == event.Limited && state.Settings.Budget > 0 && state.Usage.Unpriced > 0: // which is no fault of the model's
		err = errors.New(last.Detail)
	case last.Ending == event.Limited:
		run.CutOff, run.Detail = true, last.Detail
	case last.Ending == event.Failed && err == nil:
		err = errors.New(last.Detail)
	}
	var counting error
	if run.Steps, counting = s.Steps(); o.Results != "" {
		counting = errors.Join(counting, evidence.gather(a, s))
	}
	return errors.Join(err, counting)
}

// driveAlone answers as a person would who trusts the model inside the project, and no further.
func driveAlone(ctx context.Context, s *app.Session) error {
	for {
		if err := s.Drive(ctx); err != nil || s.State().Review == nil || ctx.Err() != nil {
			return err
		}
		review := s.State().Review
		answer := event.ReviewAnswered{Review: review.Seq, Decision: event.Approve}
		switch review.Kind {
		case event.QuestionReview:
			answer.Decision, answer.Answers = event.Answer, slices.Repeat([]string{unattended}, len(review.Questions))
		case event.PlanReview, event.TodoReview, event.AmendmentReview:
		default:
			answer.Decision, answer.Feedback = event.Reject, unattended
		}
		if err := s.Answer(answer, app.Settings{}); err != nil {
			return err
		}
	}
}

// check lays the hidden files over the project, and runs the task's check in the sandbox.
func (o Options) check(ctx context.Context, w workingCopy, task Task) (ran *event.CheckRan, err error) {
	if err := w.lay(ctx, task, hiddenDir); err != nil {
		return nil, err
	}
	err = o.inSession(w, func(s *app.Session) error {
		steps, err := s.Verify(ctx, &plan.Plan{Steps: []plan.Step{{ID: "1", Check: task.Check, Timeout: task.Timeout}}}, o.Settings, true)
		if err != nil {
			return err
		}
		for _, ran = range steps {
			return nil
		}
		return context.Canceled
	})
	return ran, err
}

func (o Options) inSession(w workingCopy, use func(*app.Session) error) error {
	a, err := o.open(w)
	if err != nil {
		return err
	}
	s, err := a.NewSession()
	if err == nil {
		err = errors.Join(use(s), s.Close())
	}
	return errors.Join(err, a.Close())
}
