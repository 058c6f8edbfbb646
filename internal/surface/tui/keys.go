package tui

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"modus/internal/app"
	"modus/internal/core/mode"
	"modus/internal/surface/tui/dialog"
)

// keys are those that /help lists.
var keys = [][2]string{
	{"enter", "send; during a turn, queue for the next step"},
	{"shift+enter, ctrl+j", "start a new line"},
	{"shift+tab", "flip between Plan and Execute"},
	{"esc", "interrupt the turn, and keep the draft"},
	{"up, down, ctrl+r", "go through what you sent, or search it"},
	{"ctrl+_", "undo in the draft"},
	{"ctrl+g", "edit the draft in $EDITOR"},
	{"ctrl+o", "expand tool calls and reasoning"},
	{"ctrl+t", "show the plan and its evidence"},
	{dialog.TeamKey, "show the team, and each member's transcript"},
	{"ctrl+l", "clear the screen"},
	{"ctrl+z", "suspend"},
	{"ctrl+c", "clear the draft, or interrupt; twice to quit"},
	{"ctrl+d", "quit"},
}

const armedFor = 2 * time.Second

func (m *root) press(key tea.KeyPressMsg) tea.Cmd {
	name, armed := key.String(), m.armed
	m.hint, m.armed = "", false
	switch name {
	case "ctrl+z":
		m.away = runtime.GOOS != "windows" // which cannot suspend
		return tea.Suspend
	case "ctrl+l":
		return m.clearScreen()
	case "ctrl+c":
		return m.cancel(armed)
	}
	if name == dialog.TeamKey && m.overlay == nil { // from a review too
		return m.openTeam()
	}
	if open := m.dialog(); open != nil {
		return open.Update(key)
	}
	if m.composer.Captures(key) {
		return m.composer.Update(key)
	}
	switch {
	case name == "shift+tab" || name == "ctrl+m" || name == "super+m": // a terminal that cannot tell ctrl+m from enter sends enter
		return m.flip()
	case name == "esc" && (m.view.Busy() || len(m.tasks) > 0):
		return m.interrupt()
	case name == "enter" && m.review.parked && m.composer.Empty():
		return m.reopenReview()
	case name == "ctrl+d" && m.composer.Empty():
		return m.quit()
	case name == "ctrl+o":
		return m.openOutline()
	case name == "ctrl+t":
		return m.openPlan()
	}
	return m.composer.Update(key)
}

// cancel is Ctrl+C, which takes back the nearest thing, and quits when there is none.
func (m *root) cancel(armed bool) tea.Cmd {
	var cmd tea.Cmd
	switch {
	case armed:
		return m.quit()
	case m.overlay != nil:
		m.inSetup = false
		return m.closeOverlay()
	case m.dialog() != nil:
		m.review.parked = true
	case !m.composer.Empty():
		m.hint = "Cleared. Ctrl+_ brings the draft back."
		m.composer.SetValue("")
		return nil
	case m.view.Busy():
		cmd = m.interrupt()
	}
	const again = "Press ctrl+c again to quit."
	m.hint, m.armed = again, true
	return tea.Batch(cmd, after(armedFor, func() tea.Cmd {
		if m.hint == again {
			m.hint, m.armed = "", false
		}
		return nil
	}))
}

func (m *root) interrupt() tea.Cmd {
	return m.do(func(live *app.Live) (then, error) {
		if !live.View().Busy() {
			return nil, nil
		}
		return nil, live.Interrupt()
	})
}

func (m *root) flip() tea.Cmd {
	return m.do(func(live *app.Live) (then, error) {
		switch view := live.View(); {
		case view.Sheet != nil:
			return func() tea.Cmd { m.hint = "Answer the review first: a flip would dismiss it."; return nil }, nil
		case view.Seq == 0 && view.Phase == mode.Plan: // a flip alone is no reason to store a session
			return nil, live.Configure(app.Settings{Phase: string(mode.Execute)})
		case view.Seq == 0:
			return nil, live.Configure(app.Settings{Phase: string(mode.Plan)})
		}
		_, err := live.Send("/phase", app.Settings{})
		return nil, err
	})
}

// clearScreen scrolls the conversation into the history, where it can still be read.
func (m *root) clearScreen() tea.Cmd {
	return aside(func() error {
		_, err := fmt.Fprint(m.Out, strings.Repeat("\n", m.height-1), ansi.CursorUp(m.height-2))
		return err
	}, nil)
}

// aside wipes the live area and lends the terminal to run, then draws the area again wherever the cursor is.
func aside(run func() error, done tea.ExecCallback) tea.Cmd { return tea.Exec(borrower(run), done) }

type borrower func() error

func (b borrower) Run() error        { return b() }
func (borrower) SetStdin(io.Reader)  {}
func (borrower) SetStdout(io.Writer) {}
func (borrower) SetStderr(io.Writer) {}
