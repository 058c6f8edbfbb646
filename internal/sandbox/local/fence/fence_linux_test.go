//go:build amd64 || arm64

package fence

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"modus/internal/core/mode"
	"modus/internal/core/subpath"
	"modus/internal/sandbox"
)

var (
	working   = sandbox.Command{Level: mode.WorkspaceWrite}
	rehearsal = sandbox.Command{Level: mode.Full, Rehearse: true}
)

// plainCopy stands in for a clone where the file system has none.
func plainCopy(from, to string) error {
	content, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, content, 0o600))
}

func noCopy(_, _ string) error { return errors.ErrUnsupported }

// newBox runs setup, unconfined, in a new workspace.
func newBox(t testing.TB, copier copier, setup string) *box {
	needFence(t)
	b := &box{bounds: sandbox.Bounds{Workspace: resolved([]string{t.TempDir()})[0]}, paths: Paths{Temp: t.TempDir()}, copier: copier}
	b.expect(t, sandbox.Command{Level: mode.Full}, setup, "")
	return b
}

func (b *box) path(name string) string { return filepath.Join(b.bounds.Workspace, name) }

func (b *box) expect(t testing.TB, command sandbox.Command, script, want string) {
	t.Helper()
	var output strings.Builder
	command.Script, command.Output = "exec 2>/dev/null; "+script, &output
	if _, err := sandbox.Run(t.Context(), b, command, time.Minute); err != nil || output.String() != want {
		t.Fatalf("%s\nprinted %q (%v), want %q", script, &output, err, want)
	}
}

func TestRehearsalInAClone(t *testing.T) {
	for name, copier := range map[string]copier{"copied": plainCopy, "reflinked": cloneFile} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t, copier, `mkdir d; echo a | tee same edited d/gone secret >/dev/null; ln -s same link; mkfifo pipe
				echo 'echo ran' > run; chmod +x run; touch -t 200001010000 same edited`)
			if err := copier(b.path("same"), filepath.Join(t.TempDir(), "probe")); err != nil {
				if b.expect(t, rehearsal, `echo b > same; cat same`, "a\n"); !b.last.ReadOnly {
					t.Errorf("on a file system with no reflinks, the report is %+v", b.last)
				}
				return
			}
			b.bounds.Hidden = []string{b.path("secret")}
			b.expect(t, rehearsal, `./run; cat link secret; date -r same +%Y; echo b > edited; rm d/gone; echo n > d/new; mkdir -m 0 locked
				cat edited; echo b > `+b.path("same"), "ran\na\n2000\nb\n")
			if want := []string{"d/gone", "d/new", "edited"}; !slices.Equal(b.last.Touched, want) || b.last.ReadOnly {
				t.Errorf("the report is %+v, want %q touched", b.last, want)
			}
			b.expect(t, working, `cat same edited d/*; ls "$TMPDIR"`, "a\na\na\n")
		})
	}
}

func TestRehearsalWithoutClonesIsReadOnly(t *testing.T) {
	b := newBox(t, noCopy, `echo a > file`)
	b.expect(t, rehearsal, `echo b > file; cat file`, "a\n")
	if !b.last.ReadOnly || len(b.last.Touched) > 0 {
		t.Errorf("the report is %+v", b.last)
	}
}

func TestCloneFallsBackToTheSessionFolder(t *testing.T) {
	data := t.TempDir()
	b := newBox(t, func(from, to string) error {
		if !subpath.Within(data, to) {
			return unix.EXDEV
		}
		return plainCopy(from, to)
	}, `echo a > file; mkdir `+data+`/own`)
	b.bounds.Hidden, b.bounds.Own = []string{data}, data+"/own"
	b.expect(t, rehearsal, `echo b > file; cat file`, "b\n")
	b.expect(t, working, `cat file; ls `+data+`/own`, "a\n")
}

func TestKeysAreHiddenFromARehearsalOnly(t *testing.T) {
	home := t.TempDir()
	b := newBox(t, noCopy, `cd `+home+`; mkdir real; echo key > real/id; ln -s real .ssh`)
	b.paths.Keys = []string{home + "/.ssh"}
	b.expect(t, rehearsal, `cat `+home+`/{.ssh,real}/id`, "")
	b.expect(t, working, `cat `+home+`/.ssh/id`, "key\n")
}

func TestHiddenInsideTheWorkspace(t *testing.T) {
	const odd = "k\xff= y" // neither UTF-8 nor one word
	b := newBox(t, noCopy, `mkdir src; echo key > '`+odd+`'; echo a > old`)
	b.bounds.Hidden = []string{b.path(odd), b.path("src/absent")}
	b.expect(t, working, `cat k*; echo x > k*; mv k* src; ln k* src/k; rm k*; echo b > old; echo c | tee src/absent > src/new; cat old src/new`, "b\nc\n")
	b.expect(t, sandbox.Command{Level: mode.Full}, `cat k*; ls src`, "key\nnew\n")
}

func TestRestoring(t *testing.T) {
	for _, script := range []string{`echo x > a/p/file`, `rm -r a`, `chmod 0 a/p a .`, `mkdir a/p/d; touch a/p/d/f; chmod 0 a/p/d`,
		`ln -sf x a/p/link`, `rm -r a; echo x > a`, `rm a/p/file; mkfifo a/p/file`, `truncate -s 1T a/p/file`} {
		b := newBox(t, noCopy, `mkdir -p a/p; echo kept > a/p/file; chmod 751 a/p/file; ln -s file a/p/link; echo b > same`)
		b.bounds.Protected = []string{b.path("a/p"), b.path("same"), b.path("absent")}
		b.expect(t, working, script, "")
		if !slices.Contains(b.last.Restored, b.path("a/p")) || os.Getuid() == 0 && len(b.last.Restored) > 1 {
			t.Errorf("%s: restored %q", script, b.last.Restored)
		}
		b.expect(t, working, `cat a/p/link; stat -c %a a/p/file; ls a/p`, "kept\n751\nfile\nlink\n")
		if len(b.last.Restored) > 0 {
			t.Errorf("reading restored %q", b.last.Restored)
		}
	}
}

func TestTooMuchToProtectIsRefused(t *testing.T) {
	b := newBox(t, noCopy, fmt.Sprintf(`truncate -s %d big`, maxRecordBytes+1))
	b.bounds.Protected = []string{b.path("big")}
	if _, err := Prepare(b.bounds, working, b.paths); err == nil || !strings.Contains(err.Error(), "move the bulk") {
		t.Errorf("got %v", err)
	}
}

func TestALinkInTheWorkspaceOpensNothing(t *testing.T) {
	outside := t.TempDir()
	b := newBox(t, noCopy, `ln -s `+outside+` cache`)
	b.paths.Caches = []string{b.path("cache")}
	b.expect(t, working, `echo x > cache/file; ls cache/`, "")
}

func TestCallsThatAreDenied(t *testing.T) {
	if _, err := exec.LookPath("perl"); err != nil {
		t.Skip("perl is not installed")
	}
	b := newBox(t, noCopy, `true`)
	for call, want := range map[int]unix.Errno{
		unix.SYS_FCHMODAT2: unix.EPERM, unix.SYS_FCHOWNAT: unix.EPERM, unix.SYS_SETXATTRAT: unix.EOPNOTSUPP, unix.SYS_FILE_SETATTR: unix.EOPNOTSUPP,
		unix.SYS_IO_URING_SETUP: unix.ENOSYS, unix.SYS_MQ_OPEN: unix.EPERM, newestCall + 1: unix.ENOSYS,
	} {
		b.expect(t, rehearsal, fmt.Sprintf(`perl -e 'syscall(%d, 0, 0, 0, 0, 0, 0); print $! + 0'`, call), fmt.Sprint(int(want)))
	}
	b.expect(t, rehearsal, fmt.Sprintf(`perl -e 'open F, "."; ioctl(F, %d, 0); print $! + 0'`, unix.FS_IOC_SETFLAGS), fmt.Sprint(int(unix.EOPNOTSUPP)))
	b.expect(t, working, `cat /proc/$PPID/environ; echo $(( 0x$(awk '/CapEff/ {print $2}' /proc/self/status) >> 11 ))`, "0\n")
}

func TestOldKernelsAreRefused(t *testing.T) {
	for want, err := range map[string]error{"6.2": checkLandlock(2, 0), "lsm=": checkLandlock(-1, unix.EOPNOTSUPP), "no Landlock": checkLandlock(-1, unix.ENOSYS)} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestABadPolicyRunsNothing(t *testing.T) {
	output, err := exec.Command(self, confineFlag, "hidden=relative", "--", "/bin/echo", "it ran").CombinedOutput()
	if err == nil || !strings.HasPrefix(string(output), "modus: cannot confine") {
		t.Errorf("got %q, %v", output, err)
	}
}

func BenchmarkCommand(b *testing.B) {
	for name, command := range map[string]sandbox.Command{"unconfined": {Level: mode.Full}, "workspace-write": working, "rehearsal": rehearsal} {
		b.Run(name, func(b *testing.B) {
			box := newBox(b, cloneFile, `echo a > file`)
			for b.Loop() {
				box.expect(b, command, `true`, "")
			}
		})
	}
}
