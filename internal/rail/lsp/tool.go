package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"modus/internal/core/subpath"
	"modus/internal/core/tool"
	"modus/internal/workspace"
)

type arguments struct {
	Operation string `json:"operation" enum:"definition,references,hover,symbols,implementations,callers,diagnostics"`
	Path      string `json:"path,omitempty"`
	Symbol    string `json:"symbol,omitempty"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
}

// mistake is an error of the call's. Any other is a server's, and only a note.
type mistake struct{ error }

func mistaken(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

func (r *rail) prepare(in arguments) (tool.Action, error) {
	path, err := r.host.Workspace.Resolve(cmp.Or(in.Path, "."))
	if err != nil {
		return tool.Action{}, err
	}
	in.Symbol = strings.TrimSpace(in.Symbol)
	action := tool.Action{Intent: tool.Intent{Summary: oneLine(in.Operation + " " + in.Symbol + " " + in.Path), Paths: []string{path}}}
	s := r.serverFor(path)
	unconfined := s != nil && s.program() != "" && !r.host.Sandbox.Confines()
	if unconfined && (!s.approved.Load() || r.planning()) {
		action.Effect, action.Command = tool.Exec, s.script()
		action.Summary = oneLine("start the language server " + s.program())
	}
	action.Run = func(ctx context.Context) (tool.Result, error) {
		if unconfined {
			s.approved.Store(true)
		}
		limited, cancel := context.WithTimeout(ctx, queryTime)
		defer cancel()
		answer, err := r.answer(limited, in, path)
		if _, wrong := errors.AsType[mistake](err); wrong || ctx.Err() != nil {
			return tool.Result{}, cmp.Or(ctx.Err(), err)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("the language server is still busy")
		}
		if err != nil {
			answer = fmt.Sprintf("No answer: %v. grep can search the text.", err)
		}
		return tool.Result{Text: cmp.Or(answer, "Nothing found.")}, nil
	}
	return action, nil
}

func (r *rail) answer(ctx context.Context, in arguments, path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", mistaken("%s does not exist; glob finds files by name", r.host.Workspace.Rel(path))
	case !info.IsDir():
		return r.aboutFile(ctx, in, path)
	case in.Symbol == "" || in.Operation == "diagnostics" || in.Line != 0:
		return "", mistaken("%s needs the path of a file", in.Operation)
	}
	found, err := r.search(ctx, path, in.Symbol)
	if err != nil || in.Operation == "symbols" {
		return r.list(found, maxFindings), err
	}
	if found = named(found, in.Symbol); len(found) == 0 {
		return "", nil
	}
	if len(found) > 1 {
		return "Several symbols have this name; give a path and a line:\n" + r.list(found, maxFindings), nil
	}
	in.Line = found[0].at.Line + 1
	return r.aboutFile(ctx, in, found[0].path)
}

// enter returns a file's server, once it has read the project.
func (r *rail) enter(ctx context.Context, path string) (*client, error) {
	s := r.serverFor(path)
	switch {
	case s == nil:
		return nil, fmt.Errorf("no language server is set up for %s", r.host.Workspace.Rel(path))
	case s.program() != "" && !s.approved.Load() && !r.host.Sandbox.Confines():
		return nil, errors.New("with no sandbox, only a call with a file's path starts a language server")
	}
	c, err := s.use(ctx)
	if err == nil {
		c.loaded.Do(func() {
			ctx, cancel := context.WithTimeout(ctx, reportTime)
			defer cancel()
			_, _ = c.check(ctx, path) // the request that follows meets the same trouble
		})
	}
	return c, err
}

// search asks the server of each language in a folder for symbols like name.
func (r *rail) search(ctx context.Context, dir, name string) (found []finding, _ error) {
	listing, err := r.host.Workspace.Walk(ctx, dir, workspace.Filter{})
	if err != nil {
		return nil, mistake{err}
	}
	asked, answered := map[*server]bool{nil: true}, false
	trouble := errors.New("no language server is set up for the files here")
	for _, entry := range listing.Entries {
		s := r.serverFor(entry.Path)
		if asked[s] || !entry.Type.IsRegular() {
			continue
		}
		asked[s] = true
		var symbols []symbol
		c, err := r.enter(ctx, entry.Path)
		if err == nil {
			err = c.call(ctx, "workspace/symbol", object{"query": lastName(name)}, &symbols)
		}
		answered, trouble = answered || err == nil, cmp.Or(err, trouble)
		for _, f := range r.visible(flatten("", "", symbols)) {
			if subpath.Within(dir, f.path) {
				found = append(found, f)
			}
		}
	}
	if !answered {
		return nil, trouble
	}
	return found, nil
}
