package text

import (
	"fmt"
	"strings"
)

const (
	maxPageBytes = 20_000
	minPageBytes = 1_000
)

// PageSize keeps a page, and its footer, under a quarter of a window of so many tokens.
func PageSize(window int) int {
	if window == 0 {
		return maxPageBytes
	}
	return min(max(window*3/4, minPageBytes), maxPageBytes)
}

// Pages cuts at the end of a line where there is one in a page's second half.
func Pages(rest string, size int) (pages []string) {
	for rest != "" {
		page := Head(rest, size)
		if end := strings.LastIndexByte(page, '\n'); len(page) < len(rest) && end >= size/2 {
			page = page[:end+1]
		}
		pages, rest = append(pages, page), rest[len(page):]
	}
	return pages
}

// Page returns one of the Pages, counted from 1, with its footer.
func Page(whole string, number, size int) (string, error) {
	pages := Pages(whole, size)
	if number > len(pages) {
		return "", fmt.Errorf("there is no page %d; the last is %d", number, len(pages))
	}
	return pages[number-1] + PageFooter(number, len(pages)), nil
}

// PageFooter ends one page of so many.
func PageFooter(number, count int) string {
	switch {
	case count < 2:
		return ""
	case number == count:
		return fmt.Sprintf("\n[Page %d of %[1]d.]", number)
	}
	return fmt.Sprintf("\n[Page %d of %d. For more, call again with page: %d.]", number, count, number+1)
}
