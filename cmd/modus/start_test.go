//go:build !go1.27

package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestAStartInitialisesNoLibraryThatCanWait(t *testing.T) {
	version := exec.Command(binary, "version")
	version.Env = append(version.Environ(), "GODEBUG=inittrace=1")
	trace, err := version.CombinedOutput()
	if err != nil || !strings.Contains(string(trace), "init os @") {
		t.Fatalf("no trace of the initialisation: %v\n%s", err, trace)
	}
	for _, line := range regexp.MustCompile(`init \S*(goldmark|huma/v2 |nats-io|ledongthuc|go-readability/v2 |zstd).*`).FindAll(trace, -1) {
		t.Errorf("every start pays for %s", line)
	}
}
