package memory

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"modus/internal/agent"
	"modus/internal/core/event"
	"modus/internal/core/session"
	"modus/internal/core/text"
)

//go:embed consolidate.md
var instructions string

const (
	consolidationLimit = 30 * time.Second
	maxChanges         = 16
	relatedPassages    = 20
	// What the model is shown of one message, of the conversation and of the notes.
	maxMessageBytes      = 4 << 10
	maxConversationBytes = 16 << 10
	maxNotesBytes        = 12 << 10
)

// readTopic bookmarks the seq of the last message that has been consolidated or passed over.
const readTopic = "memory read"

// unread returns the person's messages and the model's conclusions after the
// bookmark, and the event that moves it. Calls, results and notices are left
// out: they carry what pages and files say, and what was recalled.
func unread(s *session.State) (items []event.Item, marks []event.Body) {
	read, _ := strconv.ParseInt(s.Marks[readTopic], 10, 64)
	for _, item := range s.Request().Items {
		if item.Seq > read && (item.Reply == nil || len(item.Reply.Calls()) == 0) {
			items = append(items, item)
			marks = []event.Body{&event.Marked{Topic: readTopic, Key: strconv.FormatInt(item.Seq, 10)}}
		}
	}
	return items, marks
}

// changedMode reports whether the last step was made in another mode, or by a stand-in.
func changedMode(s *session.State) bool {
	return s.Prompt != nil && s.Prompt.Mode != s.Settings.Mode || s.Marks[session.AvatarTopic] != ""
}

// passOver keeps what was said in another mode, whose memory may be off, from being consolidated in this one.
func passOver(s *session.State) (marks []event.Body) {
	if changedMode(s) {
		_, marks = unread(s)
	}
	return marks
}

// consolidate has the model fold what is new in the conversation into the notes.
func (sh shelf) consolidate(ctx context.Context) []event.Body {
	s := sh.host.State()
	if !sh.proactive() || changedMode(s) {
		return nil
	}
	items, events := unread(s)
	if len(items) == 0 || s.InBeat() && !slices.ContainsFunc(items, func(item event.Item) bool { return item.User != "" }) {
		return events // a heartbeat says nothing of the person
	}
	limited, cancel := context.WithTimeout(ctx, consolidationLimit)
	defer cancel()
	conversation := sh.render(items)
	shown := sh.related(limited, conversation)
	notes, _ := json.Marshal(shown) // strings cannot fail
	reply, spent, err := sh.host.Asker()(limited, "memory", instructions,
		fmt.Sprintf("<notes>\n%s\n</notes>\n\n<conversation>\n%s</conversation>", notes, conversation))
	if err != nil && ctx.Err() != nil {
		return nil // the next turn takes these messages up
	}
	if err == nil {
		events = append(events, spent)
		err = sh.apply(context.WithoutCancel(ctx), parseChanges(reply), shown)
	}
	if err != nil {
		sh.host.Warn("memory was not brought up to date: " + text.Redact(err.Error(), sh.store().Secrets))
	}
	return events
}

func (sh shelf) render(items []event.Item) string {
	var out strings.Builder
	for i := range items {
		out.WriteString(text.Ends(text.Redact(agent.Render(items[i:i+1]), sh.store().Secrets), maxMessageBytes))
	}
	return text.Ends(out.String(), maxConversationBytes)
}

// related returns as many whole notes as fit, by name, with a preference for those that bear on the conversation.
func (sh shelf) related(ctx context.Context, conversation string) map[string]string {
	shown, room := map[string]string{}, maxNotesBytes
	add := func(name, content string) bool {
		if _, have := shown[name]; !have && len(name)+len(content) <= room {
			shown[name], room = content, room-len(name)-len(content)
		}
		return room > summaryLength
	}
	// A note that is not shown cannot be changed, so an error here loses nothing.
	found, _ := sh.store().Search(ctx, conversation, relatedPassages, recallPatience)
	for _, passage := range found {
		if content, err := sh.store().Read(passage.Note); err == nil {
			add(passage.Note, content)
		}
	}
	_ = sh.store().Each(add)
	return shown
}

type changes struct {
	Write  []writeArguments
	Remove []string
}

// parseChanges finds the JSON in a reply. Anything else asks for no change.
func parseChanges(reply string) (c changes) {
	if !text.FindJSON(reply, &c) {
		return changes{}
	}
	return c
}

// apply replaces or removes only what the model was shown, and only if no one has changed it since.
func (sh shelf) apply(ctx context.Context, c changes, shown map[string]string) error {
	if len(c.Write)+len(c.Remove) > maxChanges {
		return fmt.Errorf("the model asked for more than %d changes at once", maxChanges)
	}
	written := map[string]bool{}
	var failures []error
	for _, note := range c.Write {
		if strings.TrimSpace(note.Content) == "" {
			return errors.New("the model wrote an empty note")
		}
		name := sh.store().Name(note.Name)
		written[name] = true
		failures = append(failures, sh.store().Update(ctx, note.Name, func(old string) (string, error) {
			switch {
			case old == shown[name]:
				return note.Content, nil
			case strings.Contains(old, note.Content):
				return old, nil
			}
			return old + "\n\n" + note.Content, nil
		}))
	}
	if err := errors.Join(failures...); err != nil {
		return err // a removal may be half of a merge
	}
	for _, name := range c.Remove {
		stored := sh.store().Name(name)
		if content, err := sh.store().Read(name); err == nil && content == shown[stored] && !written[stored] {
			failures = append(failures, sh.store().Forget(ctx, name))
		}
	}
	return errors.Join(failures...)
}
