package papers

import (
	"context"
	"fmt"
	"strings"

	"modus/internal/core/event"
	"modus/internal/core/text"
	"modus/internal/core/tool"
	"modus/internal/scholar"
)

func (r *rail) read(ctx context.Context, id, section string, page, pageSize int) (tool.Result, error) {
	paper, err := r.library.Read(ctx, id)
	if err != nil {
		return tool.Result{}, err
	}
	content := outline(paper)
	if section != "" {
		if content, err = paper.Section(section); err != nil {
			return tool.Result{}, err
		}
	}
	// Redacted now, since a secret that two pages share would not be seen in either.
	secrets, _ := r.config.Secrets()
	shown, err := text.Page(text.Redact(content, secrets), page, pageSize)
	if err != nil {
		return tool.Result{}, err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s%s, from %s\n", cite(paper.Record), retraction(paper.Record), paper.From)
	for _, err := range paper.Passed {
		fmt.Fprintf(&out, "Failed: %v\n", err)
	}
	out.WriteString("\n" + shown)
	resource := &event.ResourceAdded{Title: text.Line(paper.Title, maxLineLength), Location: paper.Link(), Paper: true}
	return tool.Result{Text: out.String(), Events: []event.Body{resource}}, nil
}

func outline(paper scholar.Paper) string {
	var out strings.Builder
	if paper.Abstract != "" {
		out.WriteString(paper.Abstract + "\n\n")
	}
	out.WriteString("Sections. Call read again with section: a number, a title or \"all\".")
	for i, s := range paper.Sections {
		fmt.Fprintf(&out, "\n%s- %s (%s)", strings.Repeat("  ", s.Level-1), s.Title, text.Count(len(strings.Fields(paper.Part(i))), "word"))
	}
	return out.String()
}
