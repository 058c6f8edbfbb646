package gateway

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"modus/internal/app"
	"modus/internal/chat"
	"modus/internal/core/event"
	"modus/internal/core/text"
	"modus/internal/core/transcript"
)

const beatOpening = "Heartbeat."

// place is a point in what a session has to say: so many messages into the entries up to a seq.
type place struct {
	seq   int64
	count int
}

func (p place) after(other place) bool {
	return p.seq > other.seq || p.seq == other.seq && p.count > other.count
}

// courier takes one session's news to one conversation. It sends first and bookmarks then, so
// a crash between the two repeats a message, and none is lost.
type courier struct {
	*channel
	route
	live *app.Live

	sent  place // as the log has it
	at    place // of the entries read so far
	read  int
	epoch int64
	draft draft
}

func (c *channel) deliver(ctx context.Context, r route) error {
	live, release, err := r.hub.Open(r.id)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	k, changes := &courier{channel: c, route: r, live: live}, live.Changes(ctx)
	beats := r.replies && r.hub == c.server
	if err := k.findPlace(beats); err != nil {
		return err
	}
	for {
		view := live.View()
		due, err := k.update(ctx, view)
		if err != nil || !beats && !view.Busy() && view.Sheet == nil {
			return err
		}
		select {
		case _, open := <-changes:
			if !open {
				return nil
			}
		case <-due:
		}
	}
}

func (k *courier) topic(what string) string {
	return fmt.Sprintf("%s %s:%s", what, k.name, formatConversation(k.to))
}

func (k *courier) findPlace(beats bool) error {
	mark, err := k.live.Bookmark(k.topic("delivered"))
	if mark != "" {
		_, err = fmt.Sscan(mark, &k.sent.seq, &k.sent.count)
	} else if beats { // a new target gets the last result, and not all that there ever were
		for _, entry := range k.live.View().Entries {
			if entry.Kind == transcript.Status && entry.Text == beatOpening {
				k.sent.seq = entry.Seq
			}
		}
	}
	return err
}

// update brings the conversation up to a view. If an edit has to wait, it returns when that is due.
func (k *courier) update(ctx context.Context, view app.View) (due <-chan time.Time, err error) {
	if k.replies {
		if view.Epoch != k.epoch {
			k.epoch, k.read, k.at = view.Epoch, 0, place{}
		}
		for ; k.read < len(view.Entries); k.read++ {
			if err := k.tellEntry(ctx, view.Entries[k.read]); err != nil {
				return nil, err
			}
		}
		if due, err = k.stream(ctx, view); err != nil {
			return nil, err
		}
	}
	return due, k.tellReview(ctx, view)
}

// wording returns what a chat is told of an entry. Calls and their results are for the other surfaces.
func wording(entry transcript.Entry) string {
	news := func(opening string) bool { return strings.HasPrefix(entry.Text, opening) }
	switch entry.Kind {
	case transcript.Reply, transcript.Problem, transcript.Ending:
		return entry.Text
	case transcript.Mail:
		if entry.To == event.FromPerson {
			return "**" + entry.From + "**\n" + entry.Text
		}
	case transcript.Status:
		if entry.Review != nil || slices.ContainsFunc([]string{beatOpening, "The plan is ", "Compacted", "Rewound"}, news) {
			return entry.Text
		}
	}
	return ""
}

func (k *courier) tellEntry(ctx context.Context, entry transcript.Entry) error {
	if entry.Seq > k.at.seq { // an entry that was held back has an earlier seq than those before it
		k.at = place{seq: entry.Seq}
	}
	if k.at.seq < k.sent.seq {
		return nil
	}
	if entry.File != nil {
		return k.once(func() error { return k.upload(ctx, entry.File.Path) })
	}
	if entry.Kind == transcript.Ending { // a reply that was cut short stays as far as it got
		k.draft.posts = nil
	}
	parts := k.parts(k.live.Redact(wording(entry)))
	for i, part := range parts {
		err := k.once(func() (err error) {
			if entry.Kind == transcript.Reply {
				err = k.show(ctx, i, part)
			} else {
				_, err = k.offer(ctx, k.to, chat.Message{Text: part})
			}
			if isRefusal(err) {
				return k.postAll(ctx, k.to, "A message is missing, since the service refused it: read it in the browser or a terminal.")
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if entry.Kind == transcript.Reply {
		return k.finishDraft(ctx, len(parts))
	}
	return nil
}

// once sends the next message, unless the bookmark is past it.
func (k *courier) once(send func() error) error {
	if k.at.count++; !k.at.after(k.sent) {
		return nil
	}
	if err := send(); err != nil {
		return err
	}
	k.sent = k.at
	return k.live.SetBookmark(k.topic("delivered"), fmt.Sprint(k.sent.seq, k.sent.count))
}

func (k *courier) upload(ctx context.Context, name string) error {
	content, why := k.readFile(name)
	if why == "" {
		err := k.try(ctx, func() error { return k.adapter.Upload(ctx, k.to, chat.File{Name: path.Base(name), Content: content}) })
		if !isRefusal(err) {
			return err
		}
		why = err.Error()
	}
	return k.postAll(ctx, k.to, fmt.Sprintf("The file `%s` is not sent: %s.", name, why))
}

func (k *courier) readFile(name string) (content []byte, whyNot string) {
	limit := min(k.limits.MaxFileBytes, maxFileBytes)
	if limit == 0 {
		return nil, "this channel takes no files, so fetch it from the workspace"
	}
	file, _, err := k.route.hub.OpenFile(name)
	if err != nil {
		return nil, "it is no longer in the workspace"
	}
	defer file.Close()
	if content, err = io.ReadAll(io.LimitReader(file, limit+1)); err != nil {
		return nil, err.Error()
	}
	if int64(len(content)) > limit {
		return nil, fmt.Sprintf("it is past the limit of %d bytes, so fetch it from the workspace", limit)
	}
	if whole := string(content); text.Redact(k.live.Redact(whole), k.secrets) != whole {
		return nil, "it holds a secret of the config, so fetch it from the workspace"
	}
	return content, ""
}

// tellReview posts the pending review once, and takes the buttons off the last. The bookmark holds its seq and its message's id.
func (k *courier) tellReview(ctx context.Context, view app.View) error {
	topic, pending := k.topic("review"), ""
	if view.Sheet != nil {
		pending = strconv.FormatInt(view.Sheet.Seq, 10)
	}
	mark, err := k.live.Bookmark(topic)
	posted, id, _ := strings.Cut(mark, " ")
	if err != nil || posted == pending {
		return err
	}
	if id != "" && k.limits.CanEdit {
		if err := k.edit(ctx, id, "This review is closed."); err != nil && !isRefusal(err) {
			return err
		}
	}
	if view.Sheet == nil {
		return k.live.SetBookmark(topic, "")
	}
	description := describe(view.Sheet)
	if k.route.hub == k.server {
		description = fmt.Sprintf("From the session `%s`, %q:\n\n%s", view.ID, view.Title, description)
	}
	message := k.prompt(view.ID, view.Sheet)
	for _, part := range k.parts(k.live.Redact(description)) {
		_, err := k.offer(ctx, k.to, chat.Message{Text: part})
		if isRefusal(err) { // nobody should approve what they could not read
			message = chat.Message{Text: "A review waits, but the service refused to show it: answer it in the browser or a terminal."}
			break
		} else if err != nil {
			return err
		}
	}
	if id, err = k.post(ctx, k.to, message); err != nil {
		return err
	}
	return k.live.SetBookmark(topic, pending+" "+id)
}
