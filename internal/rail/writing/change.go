package writing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"modus/internal/core/text"
	"modus/internal/core/tool"
	"modus/internal/paper"
	"modus/internal/workspace"
)

const (
	maxAttempts     = 5 // while someone else writes the file
	maxPreviewBytes = 64 << 10
)

type edit func(*paper.Draft) (*paper.Draft, error)

func diff(name, before, after string) string {
	return text.Head(udiff.Unified(name, name, before, after), maxPreviewBytes)
}

// added returns the keys that a change uses more often than before.
func added(before, after *paper.Draft) []string {
	uses := map[string]int{}
	for _, key := range before.Citations() {
		uses[key]--
	}
	all := after.Citations()
	for _, key := range all {
		uses[key]++
	}
	return slices.DeleteFunc(all, func(key string) bool { return uses[key] <= 0 })
}

// apply makes an edit, unless it adds an unknown citation. One that the person typed blocks nothing.
func (r rail) apply(f paper.File, change edit) (paper.File, error) {
	after := f
	var err error
	if after.Draft, err = change(f.Draft); err != nil {
		return f, err
	}
	library, err := r.project().Library(after)
	if err != nil {
		return f, err
	}
	var unknown []string
	seen := map[string]bool{}
	for _, key := range added(f.Draft, after.Draft) {
		if !seen[key] && len(unknown) < 20 {
			if _, err := library.Find(key); err != nil {
				unknown = append(unknown, err.Error())
			}
		}
		seen[key] = true
	}
	if unknown != nil {
		return f, fmt.Errorf("nothing was written:\n%s\nCite only the keys that the papers tool has shown", strings.Join(unknown, "\n"))
	}
	return after, nil
}

// change works an edit out for the preview, and again when it runs, since the person may have edited meanwhile.
func (r rail) change(f paper.File, in arguments, change edit) (tool.Action, error) {
	planned, err := r.apply(f, change)
	if err != nil {
		return tool.Action{}, err
	}
	known := r.known(f)
	intent := tool.Intent{Summary: r.summary(f, in), Paths: []string{f.Path}, Preview: diff(r.Workspace.Rel(f.Path), f.Text, planned.Text), Linked: linked(f.Path)}
	return tool.Action{Intent: intent, Run: func(ctx context.Context) (result tool.Result, err error) {
		for range maxAttempts {
			if linked(f.Path) && !intent.Linked {
				return result, errors.New("the draft has meanwhile gained a hard link; nothing was written, so repeat the call")
			}
			if result, err = r.attempt(ctx, f.Path, in, change, known); !errors.Is(err, workspace.ErrChanged) {
				break
			}
		}
		return result, err
	}}, nil
}

func linked(path string) bool {
	file, info, err := workspace.OpenFile(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return workspace.Linked(info)
}

func (r rail) attempt(ctx context.Context, path string, in arguments, change edit, known map[string]bool) (tool.Result, error) {
	before, err := r.project().Open(path)
	if err != nil {
		return tool.Result{}, err
	}
	after, err := r.apply(before, change)
	if err != nil {
		return tool.Result{}, err
	}
	said, also := "Saved "+r.Workspace.Rel(path)+".", map[string]paper.Reference{}
	if in.Operation == "cite" {
		if also[in.Key], said, err = r.support(ctx, after, in); err != nil {
			return tool.Result{}, err
		}
	}
	if err := r.keep(ctx, after, before.Draft, also); err != nil {
		return tool.Result{}, fmt.Errorf("nothing was written: %w", err)
	}
	if err := before.Save(after.Draft); err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: said + r.status(after), Events: r.seen(path, authored(before, after, known))}, nil
}

// keep puts the cited works in the ledger, where a check finds them. An entry that a
// model wrote is looked up first, unless the draft cited it as often before.
func (r rail) keep(ctx context.Context, f paper.File, before *paper.Draft, also map[string]paper.Reference) error {
	library, err := r.project().Library(f)
	if err != nil {
		return err
	}
	fresh := f.Citations()
	if before != nil {
		fresh = added(before, f.Draft)
	}
	works, seen := map[string]paper.Reference{}, map[string]bool{}
	maps.Copy(works, also)
	for i, key := range slices.Concat(fresh, f.Citations()) {
		if _, given := also[key]; given || seen[key] {
			continue
		}
		seen[key] = true
		if work, err := library.Find(key); err == nil && (!work.Unproven || i < len(fresh)) {
			if works[key], err = r.project().Prove(ctx, work); err != nil {
				return err
			}
		}
	}
	return r.project().Keep(works)
}

func (r rail) write(f paper.File, in arguments) (tool.Action, error) {
	if strings.TrimSpace(in.Section) == "" || strings.TrimSpace(in.Text) == "" {
		return tool.Action{}, errors.New("write needs a section and its text")
	}
	known := r.known(f)
	return r.change(f, in, func(d *paper.Draft) (*paper.Draft, error) {
		i, err := d.Find(in.Section)
		if err != nil {
			return nil, err
		}
		written, replaced, err := d.Write(i, in.Text)
		for _, s := range replaced {
			if strings.TrimSpace(s.Body) != "" && !known[digest(s)] && err == nil && written.Text != d.Text {
				return nil, fmt.Errorf("%q has text that you have not seen, perhaps the user's, so it was not overwritten; read it with this tool first, or use revise", s.Title)
			}
		}
		return written, err
	})
}

func (r rail) cite(f paper.File, in arguments) (tool.Action, error) {
	if in.Key = strings.Trim(in.Key, "[@] "); in.Key == "" {
		return tool.Action{}, errors.New("cite needs a key")
	}
	library, err := r.project().Library(f)
	if err != nil {
		return tool.Action{}, err
	}
	if _, err := library.Find(in.Key); err != nil {
		record, known := r.project().Sources.Known(in.Key)
		if !known {
			return tool.Action{}, err
		}
		in.Key = record.Key
	}
	return r.change(f, in, func(d *paper.Draft) (*paper.Draft, error) {
		if in.Old == "" {
			return d, nil
		}
		words := strings.TrimRight(in.Old, ".,;: \n")
		return d.Revise(in.Section, in.Old, words+" [@"+in.Key+"]"+in.Old[len(words):])
	})
}

// support returns the work that a call of cite names, with its passage.
func (r rail) support(ctx context.Context, f paper.File, in arguments) (work paper.Reference, said string, err error) {
	library, err := r.project().Library(f)
	if err == nil {
		work, err = library.Find(in.Key)
	}
	if err == nil {
		work, err = r.project().Prove(ctx, work)
	}
	said = fmt.Sprintf("[@%s] is %s", in.Key, work)
	if err == nil && strings.TrimSpace(in.Text) != "" {
		if work, err = r.project().Support(ctx, work, in.Text); err != nil {
			return work, "", err
		}
		if where := work.Passages[len(work.Passages)-1].FoundIn; where != "" {
			said += "\nThe passage is in " + where + "."
		} else {
			said += "\nNeither its text nor its abstract can be read, so the passage is kept as not checked."
		}
	}
	if work.Retracted {
		said += "\nThis paper has been retracted."
	}
	if in.Old != "" {
		said += "\nSaved " + r.Workspace.Rel(f.Path) + "."
	}
	return work, said, err
}
