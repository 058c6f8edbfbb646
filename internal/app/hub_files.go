package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"modus/internal/core/subpath"
	"modus/internal/workspace"
)

const (
	tokenFile = "server-token"
	// MinTokenBytes keeps a token from being guessed.
	MinTokenBytes = 16
)

// OpenFile opens a regular file by its path from the workspace. For anything that resolves to
// outside the workspace, or to Modus's own data or keys, the error is fs.ErrNotExist.
func (h *Hub) OpenFile(path string) (*os.File, fs.FileInfo, error) {
	cfg, err := h.Configuration()
	if err != nil {
		return nil, nil, err
	}
	space, err := workspace.Open(h.Workspace, h.reach(cfg, h.Workspace, "", nil).Hidden...)
	if err != nil {
		return nil, nil, err
	}
	resolved, err := workspace.RealPath(filepath.Join(space.Root, filepath.FromSlash(path)))
	if err != nil || !subpath.Within(space.Root, resolved) || space.Hides(resolved) {
		return nil, nil, fs.ErrNotExist
	}
	file, info, err := workspace.OpenFile(resolved)
	if err != nil {
		return nil, nil, fs.ErrNotExist
	}
	return file, info, nil
}

// Upload keeps a file that the person attaches, and returns its path from the workspace.
func (h *Hub) Upload(name string, data []byte) (string, error) {
	h.uploading.Lock() // every pasted picture has the same name
	defer h.uploading.Unlock()
	return h.space.SaveUpload(name, data)
}

// ServerToken returns the token of this user's servers, which it makes if there is none or if renew is set.
// It lasts, so that an open page outlives a restart.
func (a *App) ServerToken(renew bool) (string, error) {
	path := filepath.Join(a.Paths.DataDir, tokenFile)
	stored, err := os.ReadFile(path)
	if token := strings.TrimSpace(string(stored)); len(token) >= MinTokenBytes && !renew {
		return token, nil
	}
	if err == nil {
		err = os.Remove(path) // so that the new file has its own permissions
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(a.Paths.DataDir, 0o700)
	}
	token := strings.ToLower(rand.Text())
	if err == nil {
		err = os.WriteFile(path, []byte(token+"\n"), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("cannot keep the server's token (MODUS_HOME can move it): %w", err)
	}
	return token, nil
}
