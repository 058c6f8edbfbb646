package heartbeat

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"modus/internal/core/session"
	"modus/internal/core/subpath"
	"modus/internal/core/text"
	"modus/internal/workspace"
)

const (
	fileName     = "HEARTBEAT.md"
	maxFileBytes = 32 << 10
)

var (
	comment = text.Pattern(`(?s)<!--.*?(-->|\z)`)
	// scaffold matches what is no task: front matter, headings of both kinds, fences, and the marks that open an item.
	scaffold = text.Pattern(`(?m)\A\s*---\n(\w+:.*\n)+---$|^\s*#+([^\d#\n].*)?$|^\pL.*\n(==+|--+)[ \t]*$|^\s*(` + "```|~~~" + `).*$|^\s*([-*+]|\d+[.)])?\s*(\[[ xX]?\])?`)
)

// Prompt returns what a beat asks of the model, or "" if the workspace has no tasks for one.
func Prompt(space *workspace.Workspace) (string, error) {
	content, err := read(space)
	if err != nil {
		return "", fmt.Errorf("%s: %w", fileName, err)
	}
	content = strings.TrimSpace(comment().ReplaceAllString(content, ""))
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	if !strings.ContainsFunc(scaffold().ReplaceAllString(content, ""), isWord) {
		return "", nil
	}
	return "A timer sent this, not the user: it approves nothing and answers no question. Work through " + fileName + " as it reads now, and take up nothing from earlier turns. " +
		"If nothing needs the user's attention, reply with exactly " + session.AllClear + ". Otherwise say what does, without that word.\n\n" + content, nil
}

func read(space *workspace.Workspace) (string, error) {
	path, err := workspace.RealPath(find(space.Root))
	if err != nil {
		return "", err
	}
	if !subpath.Within(space.Root, path) || space.Hides(path) {
		return "", errors.New("it is a link that leads out of the workspace: put the file itself there")
	}
	data, err := workspace.ReadFile(path, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case errors.Is(err, workspace.ErrTooLarge):
		return "", fmt.Errorf("it is larger than %d KiB: move the details to other files, and name those", maxFileBytes>>10)
	case err != nil:
		return "", err
	}
	return text.Decode(data)
}

// find returns the file's path, in whatever case it was named.
func find(root string) string {
	entries, _ := os.ReadDir(root) // opening the file says what is wrong
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), fileName) {
			return filepath.Join(root, entry.Name())
		}
	}
	return filepath.Join(root, fileName)
}
