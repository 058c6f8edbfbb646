package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"modus/internal/core/event"
	"modus/internal/core/subpath"
	"modus/internal/core/text"
	"modus/internal/sandbox"
	"modus/internal/team"
)

const setupTimeout = 30 * time.Minute

// post is where a member or the merge queue works.
type post struct {
	*workshop
	name   string
	number int
	dir    string
	code   *team.Code // nil in the project's own folder
}

func (w *workshop) tree(code *team.Code, name string, number int) *post {
	return &post{workshop: w, name: name, number: number, dir: code.Repo.TreeDir(name), code: code}
}

// environment lets commands that run side by side choose their own ports and database names.
func (p *post) environment() []string {
	return []string{"MODUS_MEMBER=" + p.name, "MODUS_MEMBER_NUMBER=" + strconv.Itoa(p.number)}
}

// writable returns the person's openings as they hold in a tree: none reaches the project, but for the shared folder.
func (p *post) writable(opened []string) []string {
	if p.code == nil || p.project == "" {
		return opened
	}
	opened = slices.DeleteFunc(slices.Clone(opened), func(path string) bool {
		return subpath.Within(path, p.project) || subpath.Within(p.project, path)
	})
	if folder := sharedFolder(p.def, p.project, p.ledger.ID); folder != "" {
		opened = append(opened, folder)
	}
	return opened
}

// stamp names a file, out of the member's reach, that says something of its tree.
func (p *post) stamp(of string) string { return filepath.Join(p.workshop.dir(), p.name+"."+of) }

func (p *post) checkout(ctx context.Context, work event.Work) error {
	if err := p.code.Receive(ctx, work.Head); err != nil {
		return err
	}
	created, err := p.code.Repo.Checkout(ctx, p.name, work.Base, work.Head)
	if created {
		_ = os.Remove(p.stamp("ready"))
	}
	return err
}

// setUp runs the team's setup command, once for each tree. The user wrote it, and as a rule it downloads, so it has the network.
func (p *post) setUp(ctx context.Context, box sandbox.Sandbox, like sandbox.Command) error {
	if _, err := os.Stat(p.stamp("ready")); !errors.Is(err, fs.ErrNotExist) || p.def.Setup == "" || like.Rehearse {
		return nil
	}
	like.Script, like.Network = p.def.Setup, true
	outcome, err := sandbox.Capture(ctx, box, like, setupTimeout)
	if err != nil {
		return fmt.Errorf("the team's setup command could not run: %w", err)
	}
	if !outcome.OK() {
		secrets, _ := p.config.Secrets()
		return fmt.Errorf("the team's setup command %s: %s", outcome, text.Redact(outcome.Output, secrets))
	}
	return os.WriteFile(p.stamp("ready"), nil, 0o600)
}

// holdsRound reports whether the tree is the one in which a round began.
func (p *post) holdsRound(round int64) bool {
	stamped, _ := os.ReadFile(p.stamp("round"))
	return string(stamped) == strconv.FormatInt(round, 10)
}

func (p *post) beginRound(ctx context.Context, round int64, work event.Work) error {
	if err := p.checkout(ctx, work); err != nil {
		return err
	}
	return os.WriteFile(p.stamp("round"), []byte(strconv.FormatInt(round, 10)), 0o600)
}

// capture returns the commit of what differs from the work's base, or "" if nothing does.
func (p *post) capture(ctx context.Context, work event.Work) (string, error) {
	commit, err := p.code.Repo.Capture(ctx, p.name, work.Base)
	if err != nil || commit == work.Base && work.Head == work.Base {
		return "", err
	}
	return commit, p.code.Send(ctx, commit)
}
