package gateway

import (
	"strings"
	"unicode/utf16"

	"modus/internal/markdown/passage"
)

// defuser is a zero-width space, which keeps a line from being read as a fence.
const defuser = "\u200b"

// split cuts Markdown into messages of at most limit UTF-16 code units, between lines where it can.
// A code block that fits in one message stays whole. A longer one is closed and opened again.
func split(markdown string, limit int) (parts []string) {
	var units []string
	lines := strings.Split(markdown, "\n")
	for i := 0; i < len(lines); i++ {
		opening := lines[i]
		fence := passage.OpeningFence(opening)
		if fence == "" || length(opening) > limit/4 {
			units = append(units, cut(opening, limit, true)...)
			continue
		}
		indent, _, _ := strings.Cut(opening, fence)
		closing := indent + fence
		room := limit - length(opening) - length(closing) - 2
		var code []string
		for i++; i < len(lines) && !closes(lines[i], fence); i++ {
			code = append(code, cut(lines[i], room, false)...)
		}
		for _, chunk := range pack(code, room) {
			units = append(units, opening+"\n"+chunk+"\n"+closing)
		}
	}
	for _, part := range pack(units, limit) {
		if strings.TrimSpace(part) != "" {
			parts = append(parts, strings.Trim(part, "\n"))
		}
	}
	return parts
}

func closes(line, fence string) bool {
	line = strings.Trim(line, " \t")
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}

// pack joins lines into as few texts as fit.
func pack(lines []string, limit int) (packed []string) {
	start, used := 0, -1
	for i, line := range lines {
		if used += 1 + length(line); used > limit && i > start {
			packed, start, used = append(packed, strings.Join(lines[start:i], "\n")), i, length(line)
		}
	}
	if start < len(lines) {
		packed = append(packed, strings.Join(lines[start:], "\n"))
	}
	return packed
}

// cut returns a line in pieces that fit, after a space where there is one. No piece can be taken for a fence.
func cut(line string, limit int, prose bool) (pieces []string) {
	if length(line) <= limit && (!prose || passage.OpeningFence(line) == "") {
		return []string{line}
	}
	for line != "" {
		end, used := len(line), length(defuser)
		for i, r := range line {
			if used += utf16.RuneLen(r); used > limit && i > 0 {
				if end = i; strings.LastIndexByte(line[:i], ' ') > i/2 {
					end = strings.LastIndexByte(line[:i], ' ') + 1
				}
				break
			}
		}
		piece := line[:end]
		if line = line[end:]; passage.OpeningFence(piece) != "" {
			piece = defuser + piece
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

func length(s string) (units int) {
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}
