package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"modus/internal/core/text"
	"modus/internal/core/tool"
)

const (
	maxURLBytes = 8 << 10
	maxRecent   = 8
)

type fetchArgs struct {
	URL  string `json:"url"`
	Page int    `json:"page,omitempty"`
}

func (r *rail) prepareFetch(in fetchArgs) (tool.Action, error) {
	target, err := r.parseURL(in.URL)
	if err != nil {
		return tool.Action{}, err
	}
	if in.Page < 0 {
		return tool.Action{}, errors.New("pages count from 1")
	}
	number, size := max(in.Page, 1), text.PageSize(r.window())
	intent := tool.Intent{Summary: text.Line(target.Redacted(), maxSummaryLength)}
	return tool.Action{Intent: intent, Run: func(ctx context.Context) (tool.Result, error) {
		doc, found := r.recent.find(target.String())
		if !found || number == 1 {
			var err error
			if doc, err = r.fetch(ctx, target.String()); err != nil {
				return tool.Result{}, err
			}
			r.recent.add(doc)
		}
		page, err := text.Page(doc.text, number, size)
		return tool.Result{Text: page}, err
	}}, nil
}

func (r *rail) parseURL(address string) (*url.URL, error) {
	if len(address) > maxURLBytes {
		return nil, fmt.Errorf("the URL is longer than %d bytes", maxURLBytes)
	}
	if r.holdsSecret(address) {
		return nil, errors.New("refused: the URL holds a secret; leave it out")
	}
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !isWeb(target) {
		return nil, errors.New("the URL must be a web address that starts with http:// or https://")
	}
	target.Fragment = ""
	return target, nil
}

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }

func (r *rail) fetch(ctx context.Context, address string) (fetched, error) {
	ctx, cancel := withTimeLimit(ctx)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return fetched{}, err
	}
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	got, err := transfer(r.pages(), request)
	if err != nil {
		return fetched{}, err
	}
	if err := got.failure(); err != nil {
		return fetched{}, err
	}
	content, err := readable(ctx, got)
	if err != nil {
		return fetched{}, err
	}
	if strings.TrimSpace(content) == "" {
		return fetched{}, errors.New("the page has no text; it may need JavaScript, so try another source")
	}
	if final := got.url.Redacted(); got.url.String() != address {
		content = "[Redirected to " + final + "]\n\n" + content
	}
	// Redacted now, since a secret that two pages share would not be seen in either.
	return fetched{address, r.redact(text.Clean(content))}, nil
}

// fetched is the whole text that an address gave.
type fetched struct{ address, text string }

// recent keeps the last few texts, for their later pages.
type recent struct {
	mu    sync.Mutex
	texts []fetched // oldest first
}

func (r *recent) find(address string) (fetched, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.texts {
		if f.address == address {
			return f, true
		}
	}
	return fetched{}, false
}

func (r *recent) add(f fetched) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.texts = append(slices.DeleteFunc(r.texts, func(old fetched) bool { return old.address == f.address }), f)
	r.texts = slices.Delete(r.texts, 0, max(len(r.texts)-maxRecent, 0))
}
