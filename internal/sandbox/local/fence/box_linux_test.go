//go:build amd64 || arm64

package fence

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"modus/internal/sandbox"
)

// box is the least that makes a sandbox of a fence.
type box struct {
	sandbox.Sandbox // for the methods that no test calls

	bounds sandbox.Bounds
	paths  Paths
	copier copier
	last   sandbox.Report
}

type process struct {
	sandbox.Process

	group int
	wait  func() (sandbox.Exit, error)
}

func (b *box) Start(command sandbox.Command) (sandbox.Process, error) {
	run, err := prepare(b.bounds, command, b.paths, b.copier)
	if err != nil {
		return nil, err
	}
	argv := append(run.Argv, "/bin/bash", "--norc", "-c", command.Script) //nolint:gocritic // Argv is not used again
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = run.Dir, append(os.Environ(), run.Env...), &syscall.SysProcAttr{Setsid: true}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = command.Output, command.Output, time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{group: cmd.Process.Pid}
	p.wait = sync.OnceValues(func() (sandbox.Exit, error) {
		_ = cmd.Wait()
		p.Stop()
		var err error
		b.last, err = run.Finish()
		return sandbox.Exit{Code: cmd.ProcessState.ExitCode()}, err
	})
	return p, nil
}

func (p *process) Wait() (sandbox.Exit, error) { return p.wait() }
func (p *process) Stop()                       { _ = syscall.Kill(-p.group, syscall.SIGKILL) }

func needFence(t testing.TB) {
	if _, err := Available(); err != nil {
		t.Skip(err)
	}
}
