package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"modus/internal/core/text"
	"modus/internal/workspace"
)

const (
	maxFileBytes = 8 << 20
	maxOpen      = 64
	// maxNewOpened new files are opened at a refresh, since pyright is slow to find them itself.
	maxNewOpened = 16
)

// How a watched file changed.
const created, changed, deleted = 1, 2, 3

// document is a file whose text the server has from us, and no longer reads itself.
type document struct {
	text     string
	version  int
	reported bool // on this version
}

type stamp struct{ size, modified int64 }

func read(path string) (string, error) {
	data, err := workspace.ReadFile(path, maxFileBytes)
	if errors.Is(err, workspace.ErrTooLarge) {
		return "", fmt.Errorf("%s is over %d MB, too large for a language server", path, maxFileBytes>>20)
	} else if err != nil {
		return "", err
	}
	return text.Decode(data)
}

// survey stamps the files that matter to the server, and reports whether it saw them all.
func (s *server) survey(ctx context.Context) (stamps map[string]stamp, whole bool) {
	listing, err := s.host.Workspace.Walk(ctx, s.host.Workspace.Root, workspace.Filter{Keep: func(rel string, isDir bool) bool {
		return isDir || s.serves(rel) || slices.Contains(s.manifests, filepath.Base(rel))
	}})
	stamps = map[string]stamp{}
	for _, entry := range listing.Entries {
		if ctx.Err() != nil {
			return stamps, false
		}
		if info, err := os.Lstat(entry.Path); err == nil {
			stamps[entry.Path] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	return stamps, err == nil && !listing.Cut
}

// compare returns what has changed since the last survey, and the new source files among that.
func (c *client) compare(ctx context.Context) (events []object, sources []string) {
	now, whole := c.server.survey(ctx)
	for path, is := range now {
		if was, known := c.stamps[path]; !known {
			events = append(events, object{"uri": uriOf(path), "type": created})
			if c.server.serves(path) {
				sources = append(sources, path)
			}
		} else if was != is {
			events = append(events, object{"uri": uriOf(path), "type": changed})
		}
	}
	for path := range c.stamps {
		if _, still := now[path]; whole && !still {
			events = append(events, object{"uri": uriOf(path), "type": deleted})
			delete(c.stamps, path)
		}
	}
	maps.Copy(c.stamps, now)
	return events, sources
}

// refresh tells the server what has changed on disk.
func (c *client) refresh(ctx context.Context) error {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	events, sources := c.compare(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if events != nil {
		c.changes++
		c.notify("workspace/didChangeWatchedFiles", object{"changes": events})
	}
	for path, open := range c.documents {
		if content, err := read(path); err != nil {
			c.forget(path)
		} else if content != open.text {
			c.send(path, content)
		}
	}
	for _, path := range sources[:min(len(sources), maxNewOpened)] {
		if content, err := read(path); err == nil && c.documents[path] == nil {
			c.send(path, content)
		}
	}
	return ctx.Err()
}

// open gives the server a file, and returns its text. It does so again if
// anything has changed since, so that the next report on the file is a fresh one.
func (c *client) open(path string) (string, error) {
	content, err := read(path)
	if err != nil {
		return "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if open := c.documents[path]; open == nil || open.text != content || open.version != c.changes {
		c.send(path, content)
	}
	return content, nil
}

// send and forget need c.mu.
func (c *client) send(path, content string) {
	c.changes++
	versioned := object{"uri": uriOf(path), "version": c.changes}
	if c.documents[path] == nil {
		versioned["languageId"], versioned["text"] = languageOf(path), content
		c.notify("textDocument/didOpen", object{"textDocument": versioned})
	} else {
		c.notify("textDocument/didChange", object{"textDocument": versioned, "contentChanges": []object{{"text": content}}})
		c.notify("textDocument/didSave", object{"textDocument": identify(path)})
	}
	c.documents[path] = &document{text: content, version: c.changes}
	if len(c.documents) > maxOpen {
		c.forget(slices.MinFunc(slices.Collect(maps.Keys(c.documents)), func(a, b string) int {
			return c.documents[a].version - c.documents[b].version
		}))
	}
}

func (c *client) forget(path string) {
	delete(c.documents, path)
	c.notify("textDocument/didClose", object{"textDocument": identify(path)})
}
