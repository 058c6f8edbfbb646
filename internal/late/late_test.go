package late

import (
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func postponedPackages(t *testing.T) (names []string) {
	t.Helper()
	source, err := os.ReadFile("tasks.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range regexp.MustCompile(`(?m)^//go:linkname \w+ (\S+)\.\.inittask$`).FindAllSubmatch(source, -1) {
		name, _ := url.PathUnescape(string(link[1]))
		names = append(names, name)
	}
	if len(names) == 0 {
		t.Fatal("tasks.go names no package")
	}
	return names
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	said, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, said)
	}
	return string(said)
}

func TestWhoeverImportsAPostponedPackageCanInitialiseIt(t *testing.T) {
	postponed, imports := postponedPackages(t), map[string][]string{}
	for line := range strings.Lines(output(t, exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "modus/cmd/..."))) {
		fields := strings.Fields(line)
		imports[fields[0]] = fields[1:]
	}
	for i, name := range postponed {
		if imports[name] == nil {
			t.Errorf("%s is postponed, but not linked", name)
		}
		for importer, imported := range imports {
			ours := slices.Contains(imported, "modus/internal/late") || slices.Contains(imported, "modus/internal/markdown")
			if slices.Contains(imported, name) && !ours && !slices.Contains(postponed[i:], importer) {
				t.Errorf("%s could use %s before that is initialised", importer, name)
			}
		}
	}
}
