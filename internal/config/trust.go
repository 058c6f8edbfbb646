package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// project is the files that trust covers. Each is read once, so that what is
// checked against the record is what gets used.
type project struct{ settings, servers projectFile }

type projectFile struct {
	path    string
	content []byte
	found   bool
	err     error
}

func readProject(workspace string) project {
	read := func(path string) projectFile {
		content, found, err := readFile(path)
		return projectFile{path, content, found, err}
	}
	return project{read(ProjectFile(workspace)), read(filepath.Join(workspace, ".mcp.json"))}
}

func (p project) digest() string {
	if !p.servers.found {
		return digest(p.settings.content)
	}
	return digest(p.settings.content) + digest(p.servers.content)
}

// Trust lets a project's .modus/config.yaml and .mcp.json, in this workspace and
// as they are now, present or not, set any key. It returns the files that are
// there and the keys that this unlocks.
func Trust(paths Paths, workspace string, parts Parts) (files, keys []string, err error) {
	p := readProject(workspace)
	if keys, err = p.lockedKeys(stack{paths: paths, workspace: workspace, getenv: os.Getenv, parts: parts}); err != nil {
		return nil, nil, err
	}
	record, err := recordPath(paths, workspace)
	if err != nil {
		return nil, nil, err
	}
	// A torn record matches no content, so a crash here trusts nothing.
	if err = os.MkdirAll(filepath.Dir(record), 0o700); err == nil {
		err = os.WriteFile(record, []byte(p.digest()), 0o600)
	}
	if err != nil {
		return nil, nil, fileError(record, "write", err)
	}
	for _, file := range []projectFile{p.settings, p.servers} {
		if file.found {
			files = append(files, file.path)
		}
	}
	return files, keys, nil
}

// lockedKeys checks the files, and returns their keys that need trust.
func (p project) lockedKeys(s stack) (keys []string, err error) {
	if err := cmp.Or(p.settings.err, p.servers.err, s.pushBase(readFile)); err != nil {
		return nil, err
	}
	if p.servers.found {
		layer, err := parseServers(p.servers.path, p.servers.content)
		if err != nil {
			return nil, err
		}
		s.layers = append(s.layers, layer)
		for _, server := range layer.items[0].items {
			keys = append(keys, server.title())
		}
	}
	untrusted, err := s.pushRestricted(p.settings.path, p.settings.content)
	for _, n := range untrusted.ignored {
		keys = append(keys, n.title())
	}
	return keys, err
}

// Untrust takes back Trust, if it was given.
func Untrust(paths Paths, workspace string) error {
	record, err := recordPath(paths, workspace)
	if err != nil {
		return err
	}
	if err := os.Remove(record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fileError(record, "remove", err)
	}
	return nil
}

func (p project) trusted(paths Paths, workspace string) bool {
	record, err := recordPath(paths, workspace)
	if cmp.Or(err, p.settings.err, p.servers.err) != nil {
		return false
	}
	recorded, _, err := readFile(record)
	return err == nil && string(recorded) == p.digest()
}

// recordPath names a workspace's record of trust. Each has a file of its own,
// so that two processes never lose each other's.
func recordPath(paths Paths, workspace string) (string, error) {
	dir, err := filepath.Abs(workspace)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fileError(workspace, "find", err)
	}
	return filepath.Join(paths.DataDir, "trusted", digest([]byte(dir))), nil
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
