package gateway

import (
	"context"
	"strings"
	"time"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/clock"
)

// draft is the reply that is streaming in, as far as it has been posted.
type draft struct {
	step  int64
	posts []posted
	last  time.Time // of its last post or edit
}

type posted struct{ id, text string }

// stream shows the reply so far, or says when it may.
func (k *courier) stream(ctx context.Context, view app.View) (due <-chan time.Time, err error) {
	// The last word waits, since it may be half of a secret.
	whole := strings.TrimRightFunc(k.live.Redact(view.Text), func(r rune) bool { return r > ' ' && r <= '~' })
	if !k.limits.CanEdit || whole == "" || view.Quiet {
		return nil, nil
	}
	if view.Step != k.draft.step {
		k.draft.step, k.draft.posts = view.Step, nil
	}
	for i, part := range k.parts(whole) {
		if i < len(k.draft.posts) && k.draft.posts[i].text == part {
			continue
		}
		if wait := time.Until(k.draft.last.Add(k.limits.EditEvery)); wait > 0 {
			return time.After(wait), nil
		}
		if err := k.show(ctx, i, part); err != nil && !isRefusal(err) { // the whole part may yet be taken
			return nil, err
		}
	}
	return nil, nil
}

// show makes the reply's message at an index say this, by an edit if it has been posted. It returns a refusal too.
func (k *courier) show(ctx context.Context, i int, part string) error {
	d := &k.draft
	if i < len(d.posts) && d.posts[i].id != "" {
		if d.posts[i].text == part {
			return nil
		}
		if err := k.edit(ctx, d.posts[i].id, part); !isRefusal(err) { // else it was deleted, and is posted anew
			d.posts[i].text = part
			return err
		}
	}
	id, err := k.offer(ctx, k.to, chat.Message{Text: part})
	for len(d.posts) <= i {
		d.posts = append(d.posts, posted{})
	}
	d.posts[i], d.last = posted{id, part}, time.Now()
	return err
}

// finishDraft blanks the messages past a reply's end, which a request that was tried again can leave.
func (k *courier) finishDraft(ctx context.Context, parts int) error {
	posts := k.draft.posts
	k.draft.posts = nil
	for _, extra := range posts[min(parts, len(posts)):] {
		if extra.id == "" {
			continue
		}
		if err := k.edit(ctx, extra.id, "(withdrawn)"); err != nil && !isRefusal(err) {
			return err
		}
	}
	return nil
}

func (k *courier) edit(ctx context.Context, id, text string) error {
	if err := clock.Sleep(ctx, time.Until(k.draft.last.Add(k.limits.EditEvery))); err != nil {
		return err
	}
	err := k.try(ctx, func() error { return k.adapter.Edit(ctx, k.to, id, chat.Message{Text: text}) })
	k.draft.last = time.Now()
	return err
}
