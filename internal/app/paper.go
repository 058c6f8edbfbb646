package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"modus/internal/config"
	"modus/internal/core/subpath"
	"modus/internal/paper"
	"modus/internal/scholar"
	"modus/internal/workspace"
)

// papersAt returns the papers that a path names, and their project. It needs no config and no data
// folder, which a sandboxed check cannot see.
func (a *App) papersAt(path, configFile string) (*paper.Project, *config.Config, []string, error) {
	path, err := a.space.Resolve(cmp.Or(path, "."))
	if err != nil {
		return nil, nil, nil, Usage(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, nil, err
	}
	cfg, err := a.Config(configFile)
	if err != nil {
		return nil, nil, nil, err
	}
	folder := path
	if !info.IsDir() {
		folder = filepath.Dir(path)
	}
	root := a.Workspace
	if !subpath.Within(root, path) || filepath.Base(root) == paper.Folder {
		root = folder
		if filepath.Base(root) == paper.Folder {
			root = filepath.Dir(root)
		}
	}
	space, err := workspace.Open(root, reachOf(cfg, root, "").Hidden...)
	if err != nil {
		return nil, nil, nil, err
	}
	project, paths := &paper.Project{Workspace: space, Sources: scholar.New(cfg)}, []string{path}
	if info.IsDir() {
		paths = project.Papers(path)
	}
	return project, cfg, paths, nil
}

// CheckPapers checks a paper, or those of a folder, by default the workspace.
func (a *App) CheckPapers(ctx context.Context, path, configFile string, options paper.CheckOptions) (reports []*paper.Report, err error) {
	project, _, paths, err := a.papersAt(path, configFile)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errNoPaper
	}
	for _, path := range paths {
		report, err := project.Check(ctx, path, options)
		if err != nil {
			return reports, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// ExportPaper exports a draft, by default the only one, and says what it wrote, even if the PDF then failed.
func (a *App) ExportPaper(ctx context.Context, path, configFile string) (string, error) {
	project, cfg, paths, err := a.papersAt(path, configFile)
	switch {
	case err != nil:
		return "", err
	case len(paths) == 0:
		return "", errNoPaper
	case len(paths) > 1 || !strings.EqualFold(filepath.Ext(paths[0]), ".md"):
		return "", Usagef("name one Markdown draft, as in `modus paper export papers/NAME.md`")
	}
	f, err := project.Open(paths[0])
	if err != nil {
		return "", err
	}
	export, err := project.Export(f)
	if err != nil {
		return "", err
	}
	box := newSandbox(cfg, reachOf(cfg, project.Root, "paper"), a.options.Warn, nil)
	defer func() { _ = box.Close() }()
	return export.Write(ctx, box)
}

var errNoPaper = errors.New("there is no paper: neither a draft in papers/ nor a LaTeX file with \\documentclass; name the file")

// Readable returns a Markdown file's text for a preview. A draft gets its references, its captions and plain maths.
func (h *Hub) Readable(path, source string) string {
	path = filepath.ToSlash(filepath.Clean(path))
	if !strings.HasPrefix(path, paper.Folder+"/") || strings.HasPrefix(path, paper.ExportFolder+"/") || !strings.EqualFold(filepath.Ext(path), ".md") {
		return source
	}
	project, _, paths, err := h.papersAt(path, h.configFile)
	if err != nil || len(paths) != 1 {
		return source
	}
	return project.Preview(paths[0], source)
}
