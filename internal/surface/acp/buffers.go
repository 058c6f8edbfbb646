package acp

import (
	"context"
	"path/filepath"
	"time"

	"modus/internal/core/subpath"

	sdk "github.com/coder/acp-go-sdk"
)

const bufferTimeout = 10 * time.Second

// buffers are the editor's, for the files of the workspace.
type buffers struct {
	*session
	writable bool
}

func (b buffers) Read(ctx context.Context, path string) (string, bool) {
	if !subpath.Within(b.app.Workspace, path) {
		return "", false
	}
	ctx, cancel := context.WithTimeout(ctx, bufferTimeout)
	defer cancel()
	file, err := b.conn.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: b.id, Path: b.editorPath(path)})
	return file.Content, err == nil
}

func (b buffers) Write(ctx context.Context, path, text string) error {
	if !b.writable || !subpath.Within(b.app.Workspace, path) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, bufferTimeout)
	defer cancel()
	_, err := b.conn.WriteTextFile(ctx, sdk.WriteTextFileRequest{SessionId: b.id, Path: b.editorPath(path), Content: text})
	return err
}

// editorPath makes a path absolute, under the name by which the editor knows the workspace.
func (s *session) editorPath(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Join(s.cwd, filepath.FromSlash(path))
	}
	if rel, err := filepath.Rel(s.app.Workspace, path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join(s.cwd, rel)
	}
	return path
}
