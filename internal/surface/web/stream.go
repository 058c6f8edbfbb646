package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	g "maragu.dev/gomponents"

	"modus/internal/app"
	"modus/internal/markdown/passage"
	"modus/internal/surface/server"
	"modus/internal/surface/web/markup"
	"modus/internal/surface/web/page"
)

const (
	// frame gathers tokens into one update. A long unsettled tail is sent whole each time, so it earns a longer wait.
	frame       = 25 * time.Millisecond
	perTailByte = 5 * time.Microsecond
	// maxBehind is how many entries a page may have missed, and still be given each of them.
	maxBehind = 10 * page.Batch
	// maxHeld is how many streams stay open. A browser has six connections to a host for all its
	// windows, and with a stream on each of them no window could load or send anything.
	maxHeld = 4
)

// feed keeps one tab up to date. Its events are:
//
//	entries  finished entries to append; the id is the cursor after them
//	reset    the same, in place of all that the page has
//	draft    the reply that is being written, or null
//	region   an element, in place of the one with its id
//	gone     the session has been deleted
//	later    the page is up to date, and is to ask again: too many streams are open to hold this one
type feed struct {
	*site
	out    *server.Stream
	cursor string
	sent   map[string]string // each region's HTML
	drawn  stamp

	step    int64  // of the draft, or 0 for none
	text    string // as much of it as was sent
	settled int
}

// stamp changes whenever a region that is not restless may have.
type stamp struct {
	seq   int64
	turn  string
	notes int
}

// draft is an update of the reply that is being written.
type draft struct {
	// Shell begins it anew: the entry without its text.
	Shell string `json:"shell,omitempty"`
	// Settled follows what was settled before, and Tail replaces the last tail.
	Settled string `json:"settled"`
	Tail    string `json:"tail"`
}

func (s *site) stream(w http.ResponseWriter, r *http.Request) {
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	id := r.FormValue("session")
	var (
		live    *app.Live
		changed <-chan struct{}
	)
	if id != "" {
		opened, release, err := s.hub.Open(id)
		if errors.Is(err, app.ErrNoSession) {
			out := server.NewStream(w)
			out.Send("gone", "", id)
			out.Flush()
			return
		} else if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		defer release()
		live, changed = opened, opened.Changes(ctx)
	}
	held := s.streams.Add(1) <= maxHeld
	defer s.streams.Add(-1)
	listed, listChanged := latch(s.hub.Changes(ctx))
	f := &feed{site: s, out: server.NewStream(w), cursor: cmp.Or(r.Header.Get("Last-Event-ID"), r.FormValue("cursor")), sent: map[string]string{}, step: -1}
	for {
		if live != nil {
			f.session(live)
		}
		if listChanged.Swap(false) {
			f.region("sessions", s.list(r, "", id).Region())
		}
		if !f.flush(held) {
			return
		}
		time.Sleep(min(time.Second, frame+time.Duration(len(f.text)-f.settled)*perTailByte))
		if !f.out.Await(ctx, changed, listed) {
			return
		}
	}
}

// flush sends what is written, and reports whether the stream goes on.
func (f *feed) flush(held bool) bool {
	if !held {
		f.out.Send("later", "", "true")
	}
	return f.out.Flush() && held
}

// latch passes signals on, and raises a flag, which starts raised, before each.
func latch(in <-chan struct{}) (<-chan struct{}, *atomic.Bool) {
	out, raised := make(chan struct{}, 1), new(atomic.Bool)
	raised.Store(true)
	go func() {
		defer close(out)
		for range in {
			raised.Store(true)
			select {
			case out <- struct{}{}:
			default:
			}
		}
	}()
	return out, raised
}

func (f *feed) session(live *app.Live) {
	view := live.View()
	f.entries(view)
	f.draft(view)
	state, now := page.State{View: view, Config: live.Config()}, stamp{view.Seq, view.Turn, len(view.Notes)}
	moved := now != f.drawn
	if moved {
		state, f.drawn = f.state(live, view), now
	}
	for _, region := range page.Regions() {
		if moved || region.Restless {
			f.region(region.ID, region.Draw(state))
		}
	}
}

func (f *feed) entries(view app.View) {
	from, known := indexIn(view, f.cursor)
	end := len(view.Entries)
	f.cursor = page.Cursor(view)
	switch {
	case !known || end-from > maxBehind:
		f.out.Send("reset", f.cursor, page.HTML(page.Before(view, end)))
		f.step = -1
	case from < end:
		f.out.Send("entries", f.cursor, page.HTML(page.Entries(view, from, end)))
	}
}

func (f *feed) draft(view app.View) {
	var update draft
	switch {
	case view.Text == "":
		if f.step != 0 {
			f.out.Send("draft", "", "null")
		}
		f.step, f.text, f.settled = 0, "", 0
		return
	case view.Step != f.step || !strings.HasPrefix(view.Text, f.text): // a retry begins the same step again
		f.step, f.settled, update.Shell = view.Step, 0, page.HTML(page.Draft(view))
	case view.Text == f.text:
		return
	}
	end := f.settled + passage.Settled(view.Text[f.settled:])
	update.Settled, update.Tail = markup.Markdown(view.Text[f.settled:end], markup.Options{}), markup.Markdown(view.Text[end:], markup.Options{})
	f.text, f.settled = view.Text, end
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(update) // strings always encode
	f.out.Send("draft", "", strings.TrimSpace(data.String()))
}

func (f *feed) region(id string, node g.Node) {
	if html := page.HTML(node); html != f.sent[id] {
		f.sent[id] = html
		f.out.Send("region", "", html)
	}
}
