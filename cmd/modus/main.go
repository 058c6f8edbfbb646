// Modus is an LLM agent harness whose plans are reviewed before they run.
package main

import (
	"os"

	"modus/internal/surface/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
