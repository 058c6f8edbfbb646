package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"modus/internal/app"
	"modus/internal/core/event"
)

// Report is the outcome of a matrix. Its JSON is a public format.
type Report struct {
	Groups []Group `json:"groups"`
	Runs   []Run   `json:"runs"`
	// Usage sums all the runs, judged or not: it is what the matrix cost.
	Usage event.Usage `json:"usage"`
}

// Group sums the runs of one model in one mode. Only Errors counts those that were not judged.
type Group struct {
	Model   string `json:"model"`
	Mode    string `json:"mode"`
	Runs    int    `json:"runs"`
	Passes  int    `json:"passes"`
	Errors  int    `json:"errors"`
	Planned int    `json:"planned"`
	CutOff  int    `json:"cut_off"`
	// Interval is Wilson's, at 95%, for the share that passes.
	Interval [2]float64  `json:"interval"`
	Steps    int         `json:"steps"`
	Seconds  float64     `json:"seconds"`
	Usage    event.Usage `json:"usage"`
}

func summarise(m Matrix, runs []Run) Report {
	report := Report{Runs: runs}
	for _, run := range runs {
		report.Usage.Add(&run.Usage)
	}
	for _, model := range m.Models {
		for _, mode := range m.Modes {
			g := Group{Model: model, Mode: mode}
			for _, run := range runs {
				g.add(run)
			}
			g.Interval = wilson(g.Passes, g.Runs)
			report.Groups = append(report.Groups, g)
		}
	}
	return report
}

func (g *Group) add(run Run) {
	switch {
	case run.Model != g.Model || run.Mode != g.Mode || run.Outcome == Stopped:
		return
	case run.Outcome == Errored:
		g.Errors++
		return
	case run.Outcome == Passed:
		g.Passes++
	}
	if g.Runs++; run.Planned {
		g.Planned++
	}
	if run.CutOff {
		g.CutOff++
	}
	g.Steps, g.Seconds = g.Steps+run.Steps, g.Seconds+run.Seconds
	g.Usage.Add(&run.Usage)
}

func wilson(passes, runs int) [2]float64 {
	if runs == 0 {
		return [2]float64{0, 1}
	}
	const z = 1.959964
	n, share := float64(runs), float64(passes)/float64(runs)
	centre, spread, scale := share+z*z/(2*n), z*math.Sqrt(share*(1-share)/n+z*z/(4*n*n)), 1+z*z/n
	return [2]float64{max((centre-spread)/scale, 0), min((centre+spread)/scale, 1)}
}

// Errors counts the runs that could not be judged.
func (r Report) Errors() (n int) {
	for _, g := range r.Groups {
		n += g.Errors
	}
	return n
}

// String returns two tables: the passes of each task, and the figures of each group.
func (r Report) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { fmt.Fprintln(table, strings.Join(cells, "\t")) }
	models, modes := []string{""}, []string{"task"}
	for _, g := range r.Groups {
		models, modes = append(models, g.Model), append(modes, g.Mode)
	}
	row(models...)
	row(modes...)
	var tasks []string
	byTask := map[string][]Group{}
	for _, run := range r.Runs {
		if byTask[run.Task] == nil {
			tasks = append(tasks, run.Task)
			for _, g := range r.Groups {
				byTask[run.Task] = append(byTask[run.Task], Group{Model: g.Model, Mode: g.Mode})
			}
		}
		for i := range r.Groups {
			byTask[run.Task][i].add(run)
		}
	}
	for _, task := range tasks {
		cells := []string{task}
		for _, g := range byTask[task] {
			cells = append(cells, g.tally())
		}
		row(cells...)
	}
	row()
	row("model", "mode", "passed", "95% interval", "planned", "cut off", "steps", "tokens in", "cached", "tokens out", "cost", "seconds")
	for _, g := range r.Groups {
		row(slices.Concat([]string{g.Model, g.Mode, g.tally()}, g.figures())...)
	}
	_ = table.Flush() // into memory
	return fmt.Sprintf("%s\nSteps, tokens, cost and seconds are the means of a judged run. In all: %d tokens in, %d out, cost %s.",
		&out, r.Usage.InputTokens, r.Usage.OutputTokens, meanCost(r.Usage, 1))
}

func (g Group) tally() string {
	switch {
	case g.Errors > 0:
		return fmt.Sprintf("%d/%d (errors: %d)", g.Passes, g.Runs, g.Errors)
	case g.Runs == 0:
		return "-"
	}
	return fmt.Sprintf("%d/%d", g.Passes, g.Runs)
}

func (g Group) figures() []string {
	if g.Runs == 0 {
		return slices.Repeat([]string{"-"}, 9)
	}
	n, u := float64(g.Runs), g.Usage
	tokens := []string{fmt.Sprintf("%.0f", float64(u.InputTokens)/n), fmt.Sprintf("%d%%", app.CacheRate(u)), fmt.Sprintf("%.0f", float64(u.OutputTokens)/n)}
	if u.InputTokens == 0 { // the server reports no usage
		tokens = slices.Repeat([]string{"unknown"}, len(tokens))
	}
	return slices.Concat([]string{fmt.Sprintf("%.0f-%.0f%%", 100*g.Interval[0], 100*g.Interval[1]), fmt.Sprintf("%d/%d", g.Planned, g.Runs),
		fmt.Sprintf("%d/%d", g.CutOff, g.Runs), fmt.Sprintf("%.1f", float64(g.Steps)/n)},
		tokens, []string{meanCost(u, n), fmt.Sprintf("%.1f", g.Seconds/n)})
}

func meanCost(u event.Usage, runs float64) string {
	if u.Unpriced > 0 {
		return "unknown"
	}
	return fmt.Sprintf("$%.4f", u.Cost/runs)
}
