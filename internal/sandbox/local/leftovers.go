package local

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"modus/internal/workspace"
)

const (
	ownerLength = 12
	namePrefix  = "modus-"
	claimSuffix = ".running"
)

// owner is the random name of one sandbox, which its processes and files carry.
// From its first command until it closes, it locks a file in the session's
// folder, so such a file with no lock names a sandbox whose process has died.
type owner string

func newOwner() owner { return owner(rand.Text()[:ownerLength]) }

// marker begins the entry that tags a command's descendants. Its name is
// unique, so that it survives a Modus that runs inside this one.
func (o owner) marker() string { return "MODUS_COMMAND_" + string(o) + "=" }

// name begins the names of its files.
func (o owner) name() string { return namePrefix + string(o) }

func (o owner) temp(parent string) string { return filepath.Join(parent, o.name()) }

// claim makes the locked file, which says where temp folders are. It returns what removes it, or nil.
func (o owner) claim(options Options) (release func()) {
	if options.Dir == "" {
		return nil
	}
	release, err := claim(filepath.Join(options.Dir, o.name()+claimSuffix), os.TempDir())
	if err != nil {
		options.warn(fmt.Sprintf("if Modus is killed, the daemons that commands start may go on: %v", err))
	}
	return release
}

// EndLeftovers ends the processes, and removes the temporary files, of the
// sandboxes that had dir as their Dir and whose process died. It knows processes
// by their tag, never by a stored pid. With nothing to do, it only lists dir.
func EndLeftovers(dir string) {
	entries, _ := os.ReadDir(dir) // most sessions have none
	for _, entry := range entries {
		id := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), namePrefix), claimSuffix)
		dead, file := owner(id), filepath.Join(dir, entry.Name())
		if len(id) != ownerLength || entry.Name() != dead.name()+claimSuffix || !abandoned(file) {
			continue
		}
		endStrays(dead.marker())
		// What cannot be removed does no harm, beyond the room that it takes.
		if parent, _ := os.ReadFile(file); filepath.IsAbs(string(parent)) {
			_ = workspace.RemoveAll(dead.temp(string(parent)))
		}
		for _, other := range entries {
			if strings.HasPrefix(other.Name(), dead.name()+"-") {
				_ = workspace.RemoveAll(filepath.Join(dir, other.Name()))
			}
		}
		remove(file)
	}
}
