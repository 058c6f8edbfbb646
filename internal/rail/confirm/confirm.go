// Package confirm puts listed tools, and commands that discard work, to a
// person under any approval policy. It guards against accidents: a command can
// hide what it does in a script, which only the sandbox contains.
package confirm

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"modus/internal/agent"
	"modus/internal/core/tool"
)

// maxNesting bounds how deep a script is looked for inside an argument, as in sh -c '...'.
const maxNesting = 4

// New returns the rail.
func New(host agent.Host) agent.Rail {
	listed := host.Config.Confirm
	return agent.Rail{Confirm: func(call tool.Intent) string {
		if slices.Contains(listed.Tools, call.Tool) {
			return "confirm.tools lists " + call.Tool
		}
		if call.Command == "" || len(listed.Commands) == 0 {
			return ""
		}
		return inspect(call.Command, listed.Commands, 0)
	}}
}

func inspect(script string, patterns []string, depth int) (reason string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		// Bash runs what comes before a fault, so the bare words are judged.
		return match(strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()`'\"", r) }), patterns)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && reason == "" {
			reason = inspectCall(call, patterns, depth)
		}
		return reason == ""
	})
	return reason
}

func inspectCall(call *syntax.CallExpr, patterns []string, depth int) string {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = literal(word.Parts)
		isScript := i > 0 && (words[i-1] == "eval" || hasFlag(words[i-1], "-c"))
		if isScript && depth < maxNesting {
			if reason := inspect(words[i], patterns, depth+1); reason != "" {
				return reason
			}
		}
	}
	return match(words, patterns)
}

// match finds a pattern's program anywhere among the words, which sees through sudo, env and xargs.
func match(words, patterns []string) string {
	for _, pattern := range patterns {
		wanted := strings.Fields(pattern)
		at := slices.IndexFunc(words, func(word string) bool { return len(wanted) > 0 && path.Base(word) == wanted[0] })
		if at < 0 {
			continue
		}
		given := words[at+1:]
		if wanted[0] == "git" {
			given = slices.Concat(given, impliedByPush(given))
		}
		missing := func(want string) bool {
			return !slices.ContainsFunc(given, func(word string) bool {
				return word == want || hasFlag(word, want) || strings.HasPrefix(want, "--") && strings.HasPrefix(word, want+"=")
			})
		}
		if !slices.ContainsFunc(wanted[1:], missing) {
			return fmt.Sprintf("`%s` can discard work", pattern)
		}
	}
	return ""
}

// impliedByPush returns the flags that git's arguments amount to, since a push can force or delete without them.
func impliedByPush(arguments []string) (flags []string) {
	at := slices.Index(arguments, "push")
	if at < 0 || slices.Contains(arguments[:at], "stash") {
		return nil
	}
	for _, word := range arguments[at+1:] {
		switch {
		case strings.HasPrefix(word, "+"):
			flags = append(flags, "--force")
		case strings.HasPrefix(word, ":"), word == "--prune":
			flags = append(flags, "--delete")
		}
	}
	return flags
}

// hasFlag reports whether word is a cluster of short flags, such as -fd, that holds flag.
func hasFlag(word, flag string) bool {
	short := func(s string) bool { return len(s) > 1 && s[0] == '-' && s[1] != '-' }
	return short(word) && short(flag) && len(flag) == 2 && strings.Contains(word[1:], flag[1:])
}

// literal returns a word without its quotes and expansions.
func literal(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(literal(part.Parts))
		}
	}
	return word.String()
}
