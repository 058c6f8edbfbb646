package teammemory

import (
	"context"
	_ "embed"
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

//go:embed extract.md
var instructions string

const (
	forCode = "\nThe team works on software. Prefer its conventions, the commands that build and test it, and the traps in its code."
	// readTopic bookmarks the seq of the last deed that has been extracted or passed over.
	readTopic       = "team memory read"
	extractionLimit = time.Minute
	maxMessageBytes = 2 << 10
	maxRecordBytes  = 24 << 10
)

// extract has the model add to the memory from what members have done since the bookmark.
func extract(ctx context.Context, host agent.Host) []event.Body {
	s := host.State()
	read, _ := strconv.ParseInt(s.Marks[readTopic], 10, 64) // 0 before any
	f, deeds := fileOf(host, host.Mode().TeamName), s.Deeds(read)
	if len(deeds) == 0 || !f.Extracts() {
		return nil
	}
	mark := &event.Marked{Topic: readTopic, Key: strconv.FormatInt(deeds[len(deeds)-1].Seq, 10)}
	if host.Mode().Avatar != "" || host.State().InGroup() { // what a group said is kept nowhere
		return []event.Body{mark}
	}
	spent, err := f.learn(ctx, host, record(s, deeds))
	if err != nil && ctx.Err() == nil {
		host.Warn(f.path() + " was not brought up to date: " + text.Redact(err.Error(), f.store.Secrets))
	}
	if spent == nil {
		return nil // the next turn takes these deeds up
	}
	return []event.Body{spent, mark}
}

func (f file) learn(ctx context.Context, host agent.Host, work string) (*event.SideWork, error) {
	known, err := f.read()
	if err != nil {
		return nil, err
	}
	system := instructions
	if f.Coding {
		system += forCode
	}
	limited, cancel := context.WithTimeout(ctx, extractionLimit)
	defer cancel()
	reply, spent, err := host.Asker()(limited, "team memory", system,
		fmt.Sprintf("<memory>\n%s\n</memory>\n\n<record>\n%s\n</record>", quote(text.Head(known, maxBytes)), text.Ends(text.Redact(work, f.store.Secrets), maxRecordBytes)))
	if err != nil {
		return nil, err
	}
	found, err := parseFindings(reply)
	if err != nil || len(found.Decisions)+len(found.Lessons)+len(found.Strengths)+len(found.Outdated) == 0 {
		return spent, err
	}
	return spent, f.add(context.WithoutCancel(ctx), found)
}

// add reads the file again under its lock, so what a person or another session wrote meanwhile stays.
func (f file) add(ctx context.Context, found findings) error {
	return f.store.Update(ctx, noteName, func(now string) (string, error) { return merge(now, found, f.store.Secrets) })
}

// record words a round. Tools' results are left out, since they carry what pages and files say.
func record(s *session.State, deeds []session.Deed) string {
	parts := []string{"The team:\n" + s.Team.Roster()}
	for _, item := range slices.Backward(s.Request().Items) {
		if item.User != "" && !s.InBeat() {
			parts = append(parts, "The request:\n"+quote(text.Ends(item.User, maxMessageBytes)))
			break
		}
	}
	for _, deed := range deeds {
		parts = append(parts, quote(deed.Text))
	}
	return strings.Join(append(parts, "The leader's summary:\n"+quote(text.Ends(s.LastReply(), maxMessageBytes))), "\n\n")
}

func parseFindings(reply string) (found findings, err error) {
	if !text.FindJSON(reply, &found) {
		return findings{}, errors.New("the model's reply was not the JSON that it was asked for")
	}
	return found, nil
}
