package passage

import (
	"slices"
	"strings"
)

const maxColumns = 64 // a wider table stays text

// Table is one of GitHub's tables. A row may have fewer cells than the head.
type Table struct {
	Rules []string   // each column's part of the row of dashes, which aligns it
	Rows  [][]string // the head first
}

// CutTable splits a paragraph where a row of dashes shows that a table begins.
func CutTable(paragraph string) (before string, found *Table) {
	if !strings.Contains(paragraph, "|") {
		return paragraph, nil
	}
	lines := strings.Split(strings.TrimRight(paragraph, "\n"), "\n")
	for i := 1; i < len(lines); i++ {
		if strings.Trim(lines[i], "|:- \t") != "" {
			continue
		}
		rules, head := splitRow(lines[i]), splitRow(lines[i-1])
		if len(rules) != len(head) || len(rules) > maxColumns || slices.ContainsFunc(rules, notDashes) {
			continue
		}
		found = &Table{rules, [][]string{head}}
		for _, line := range lines[i+1:] {
			row := splitRow(line)
			if last := len(head) - 1; len(row) > len(head) { // a stray bar loses no text
				row = append(row[:last], strings.Join(row[last:], " | "))
			}
			found.Rows = append(found.Rows, row)
		}
		return strings.Join(lines[:i-1], "\n"), found
	}
	return paragraph, nil
}

func notDashes(rule string) bool {
	rule = strings.TrimSuffix(strings.TrimPrefix(rule, ":"), ":")
	return rule == "" || strings.Trim(rule, "-") != ""
}

func splitRow(line string) []string {
	const escapedBar = "\x00" // clean text has none
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, escapedBar)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, c := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(c), escapedBar, "|")
	}
	return cells
}
