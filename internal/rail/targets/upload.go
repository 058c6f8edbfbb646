package targets

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/subpath"
	"modus/internal/core/text"
	"modus/internal/core/tool"
	"modus/internal/sandbox/target"
	"modus/internal/workspace"
)

// The limits of one transfer, either way.
const (
	maxBytes = 1 << 30
	maxFiles = 20_000
)

var errTooMuch = fmt.Errorf("it is past the limit of %d GiB and %d files; take a part of it", maxBytes>>30, maxFiles)

// there returns a path in a sandbox in its clean form.
func there(typed string) (string, error) {
	name := path.Clean(typed)
	if path.IsAbs(name) || name == ".." || strings.HasPrefix(name, "../") || strings.HasPrefix(name, "~") || strings.Contains(name, "\x00") {
		return "", fmt.Errorf("%q is outside the sandbox; give a path relative to its folder", typed)
	}
	return name, nil
}

// here returns a path in the workspace, resolved.
func (r *rail) here(typed string) (string, error) {
	resolved, err := r.Workspace.Resolve(typed)
	switch {
	case err != nil:
		return "", err
	case !subpath.Within(r.Workspace.Root, resolved):
		return "", fmt.Errorf("%s is outside the workspace, and only files in it travel", typed)
	case r.Workspace.Hides(resolved):
		return "", fmt.Errorf("%s holds Modus's own data or keys, which tools cannot reach", typed)
	}
	return resolved, nil
}

// destination returns where a file or a folder goes. As with cp, a final slash means into that folder.
func destination(from, to string) string {
	if strings.HasSuffix(to, "/") && !strings.HasSuffix(from, "/") {
		return to + path.Base(from)
	}
	return cmp.Or(to, from)
}

func (r *rail) upload(in args) (tool.Action, error) {
	box, place, err := r.sandbox(in)
	if err != nil {
		return tool.Action{}, err
	}
	if in.Path == "" {
		return tool.Action{}, errors.New("upload needs a path; . is the whole workspace")
	}
	source, err := r.here(in.Path)
	if err != nil {
		return tool.Action{}, err
	}
	from := r.Workspace.Rel(source)
	if strings.HasSuffix(in.Path, "/") {
		from += "/"
	}
	to, err := there(destination(from, in.To))
	return tool.Action{Intent: r.on(box.Target, fmt.Sprintf("upload %s to %s:%s", from, box.Target, to)),
		Run: orGone(box.ID, func(ctx context.Context) (tool.Result, error) { return r.send(ctx, place, source, to) })}, err
}

// parcel is what an upload sends, and what it leaves behind.
type parcel struct {
	files, withheld []string
	bytes           int64
}

func (r *rail) send(ctx context.Context, place target.Place, source, to string) (tool.Result, error) {
	p, err := r.choose(ctx, source)
	if err != nil {
		return tool.Result{}, err
	}
	box, err := place.Target.Attach(ctx, place.ID)
	if err != nil {
		return tool.Result{}, err
	}
	archive, feed := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := r.pack(feed, &p, source, to)
		feed.CloseWithError(err)
		packed <- err
	}()
	err = box.Upload(ctx, archive)
	_ = archive.Close()
	if failure := <-packed; failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		err = failure
	}
	if err != nil {
		return tool.Result{}, err
	}
	report := "Uploaded " + tally(len(p.files), p.bytes) + "."
	if len(p.withheld) > 0 {
		report += " Left behind: " + text.Line(text.List(p.withheld), 2000)
	}
	return tool.Result{Text: report, Error: len(p.files) == 0}, nil
}

func tally(files int, size int64) string {
	if files == 1 {
		return fmt.Sprintf("1 file of %d bytes", size)
	}
	return fmt.Sprintf("%d files of %d bytes in all", files, size)
}

// choose lists the files to send, before anything is sent.
func (r *rail) choose(ctx context.Context, source string) (p parcel, err error) {
	info, err := os.Lstat(source)
	if err != nil {
		return p, err
	}
	listing := workspace.Listing{Entries: []workspace.Entry{{Path: source, Type: info.Mode().Type()}}}
	if info.IsDir() {
		if listing, err = r.Workspace.Walk(ctx, source, workspace.Filter{}); err != nil {
			return p, err
		}
	}
	if listing.Cut || len(listing.Entries) > maxFiles {
		return p, cmp.Or(ctx.Err(), errTooMuch)
	}
	if listing.Unreadable > 0 {
		p.withheld = append(p.withheld, fmt.Sprint(listing.Unreadable, " folders that cannot be read"))
	}
	var size int64
	for _, entry := range listing.Entries {
		if !entry.Type.IsRegular() {
			p.withheld = append(p.withheld, fmt.Sprintf("%s (%s)", r.Workspace.Rel(entry.Path), workspace.Kind(entry.Type)))
		} else if info, err := os.Lstat(entry.Path); err == nil {
			p.files, size = append(p.files, entry.Path), size+info.Size()
		}
	}
	if size > maxBytes {
		return p, errTooMuch
	}
	return p, nil
}

// pack writes the parcel, and takes from it the files that hold a secret.
func (r *rail) pack(out io.Writer, p *parcel, source, to string) error {
	archive := tar.NewWriter(out)
	var sent []string
	for _, file := range p.files {
		name := path.Join(to, filepath.ToSlash(strings.TrimPrefix(file, source)))
		if name == "." {
			name = filepath.Base(file)
		}
		switch size, err := r.packFile(archive, file, name); {
		case errors.Is(err, errSecret):
			p.withheld = append(p.withheld, fmt.Sprintf("%s (%v)", r.Workspace.Rel(file), err))
		case err != nil:
			return fmt.Errorf("%s: %w", r.Workspace.Rel(file), err)
		default:
			sent, p.bytes = append(sent, file), p.bytes+size
		}
	}
	p.files = sent
	return archive.Close()
}

func (r *rail) packFile(archive *tar.Writer, source, name string) (int64, error) {
	file, info, err := workspace.OpenFile(source)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if err := scan(io.NewSectionReader(file, 0, info.Size()), r.secrets); err != nil {
		return 0, err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(permissions(info.Mode())), ModTime: info.ModTime()}); err != nil {
		return 0, err
	}
	return io.CopyN(archive, file, info.Size())
}

// permissions keeps of a mode only whether it is executable.
func permissions(mode os.FileMode) os.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

var errSecret = errors.New("it holds one of Modus's keys")

// scan returns errSecret if the content holds what would be redacted from a result.
func scan(content io.Reader, secrets []string) error {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return text.Redact(secret, []string{secret}) == secret })
	overlap := 0
	for _, secret := range secrets {
		overlap = max(overlap, len(secret))
	}
	for window, kept := make([]byte, overlap+32<<10), 0; overlap > 0; kept = copy(window, window[len(window)-overlap:]) {
		n, err := io.ReadFull(content, window[kept:])
		switch {
		case slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(window[:kept+n], []byte(secret)) }):
			return errSecret
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil
		case err != nil:
			return err
		}
	}
	return nil
}
