// Package writing is the tool that drafts a paper in papers/, and lets it cite only real works.
package writing

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"modus/internal/agent"
	"modus/internal/core/subpath"
	"modus/internal/core/text"
	"modus/internal/core/tool"
	"modus/internal/paper"
	"modus/internal/scholar"
)

//go:embed help.md
var help string

type arguments struct {
	Operation string `json:"operation" enum:"help,outline,write,revise,cite,read,export"`
	Paper     string `json:"paper,omitempty"`
	Section   string `json:"section,omitempty"`
	Text      string `json:"text,omitempty"`
	Old       string `json:"old,omitempty"`
	Key       string `json:"key,omitempty"`
}

type rail struct {
	agent.Host
	project func() *paper.Project
}

// New returns the rail.
func New(host agent.Host) agent.Rail {
	return newRail(host, func() paper.Sources { return scholar.New(host.Config) })
}

func newRail(host agent.Host, sources func() paper.Sources) agent.Rail {
	r := rail{host, sync.OnceValue(func() *paper.Project {
		project := &paper.Project{Workspace: host.Workspace, Sources: sources(), Unwatched: host.Checkpoints.Ignored}
		if host.State().Member != "" && host.Workspace.Root != host.Root().Workspace {
			project.Unwatched = func(string) bool { return true } // no checkpoint tells who wrote what in a work tree
		}
		return project
	})}
	return agent.Rail{Tools: []tool.Tool{tool.New("writing", "Write a paper with real citations. See help.", tool.Write, r.prepare)}}
}

func (r rail) prepare(in arguments) (tool.Action, error) {
	if in.Operation == "help" {
		return reading(tool.Intent{Summary: "help"}, tool.Result{Text: help}), nil
	}
	if len(in.Text)+len(in.Old) > paper.MaxDraftBytes {
		return tool.Action{}, fmt.Errorf("a draft may have %d KB", paper.MaxDraftBytes>>10)
	}
	path, err := r.locate(in.Paper)
	if err != nil {
		return tool.Action{}, err
	}
	f, err := r.project().Open(path)
	switch {
	case err != nil:
		return tool.Action{}, err
	case in.Operation == "outline":
		return r.change(f, in, func(d *paper.Draft) (*paper.Draft, error) { return d.Outline(in.Text) })
	case f.Raw == nil:
		return tool.Action{}, fmt.Errorf("there is no draft %s; begin with outline", r.Workspace.Rel(path))
	case in.Operation == "write":
		return r.write(f, in)
	case in.Operation == "revise":
		return r.change(f, in, func(d *paper.Draft) (*paper.Draft, error) { return d.Revise(in.Section, in.Old, in.Text) })
	case in.Operation == "cite":
		return r.cite(f, in)
	case in.Operation == "read":
		return r.read(f, in)
	}
	return r.export(f)
}

func reading(intent tool.Intent, result tool.Result) tool.Action {
	intent.Effect = tool.Read
	return tool.Action{Intent: intent, Run: tool.Returning(result)}
}

// locate returns the resolved path of a named draft, or of the only one.
func (r rail) locate(name string) (string, error) {
	path := filepath.Join(paper.Folder, "paper.md")
	switch drafts := r.project().Drafts(); {
	case strings.TrimSpace(name) != "":
		name = strings.TrimPrefix(strings.TrimPrefix(filepath.ToSlash(strings.TrimSpace(name)), filepath.ToSlash(r.Workspace.Root)+"/"), paper.Folder+"/")
		if !filepath.IsLocal(name) || strings.HasPrefix(paper.Folder+"/"+name, paper.ExportFolder+"/") {
			return "", errors.New("a paper is named as a file in papers/, outside papers/export/")
		}
		if path = filepath.Join(paper.Folder, name); !strings.EqualFold(filepath.Ext(name), ".md") {
			path += ".md"
		}
	case len(drafts) == 1:
		path = drafts[0]
	case len(drafts) > 1:
		for i := range drafts {
			drafts[i] = filepath.Base(drafts[i])
		}
		return "", fmt.Errorf("say which paper: %s", text.List(drafts))
	}
	path, err := r.Workspace.Resolve(path)
	if err == nil && !subpath.Within(r.Workspace.Root, path) {
		err = errors.New("that paper is a link that leads out of the workspace")
	}
	return path, err
}

func (r rail) summary(f paper.File, in arguments) string {
	return text.Line(strings.TrimSpace(in.Operation+" "+r.Workspace.Rel(f.Path)+" "+cmp.Or(in.Key, in.Section)), 200)
}

func (r rail) export(f paper.File) (tool.Action, error) {
	planned, err := r.project().Export(f)
	if err != nil {
		return tool.Action{}, err
	}
	before, after := planned.Markdown()
	intent := tool.Intent{Summary: r.summary(f, arguments{Operation: "export"}), Paths: planned.Paths(), Preview: diff(r.Workspace.Rel(planned.Folder), before, after)}
	return tool.Action{Intent: intent, Run: func(ctx context.Context) (tool.Result, error) {
		if err := r.keep(ctx, f, nil, nil); err != nil {
			return tool.Result{}, err
		}
		export, err := r.project().Export(f) // keep may have changed its bibliography
		if err != nil {
			return tool.Result{}, err
		}
		if export.Folder != planned.Folder || strings.Join(export.Paths(), "\n") != strings.Join(intent.Paths, "\n") {
			return tool.Result{}, errors.New("the files have moved meanwhile; nothing was written, so repeat the call")
		}
		said, err := export.Write(ctx, r.Sandbox)
		if err != nil && said != "" {
			return tool.Result{Text: said + "\n" + err.Error(), Error: true}, nil
		}
		return tool.Result{Text: said}, err
	}}, nil
}
