package gateway

import (
	"encoding/json"
	"fmt"
	"strings"

	"modus/internal/chat"
	"modus/internal/core/event"
	"modus/internal/core/text"
	"modus/internal/core/transcript"
)

const (
	codeLength = 6
	// maxPreview is how much of a diff is shown. What an approval covers is always shown whole.
	maxPreview = 8 << 10
)

// codeOf names one review of one session. It covers the content too, since a deleted session's id can come back.
func codeOf(id string, sheet *transcript.Sheet) string {
	content, _ := json.Marshal(sheet.Review) // it was read from JSON, and holds its seq
	return text.Digest(id + string(content))[:codeLength]
}

// describe words a review. Invisible characters are shown, and only a long diff is cut.
func describe(sheet *transcript.Sheet) string {
	sections := []string{"**" + sheet.Heading + "**", sheet.Lead}
	if sheet.Kind == event.ToolReview {
		sections = append(sections, fenced("", sheet.Subject))
	}
	if p := sheet.Plan; p != nil {
		sections = append(sections, p.Markdown())
		for _, step := range p.Steps {
			if ran, ok := sheet.Today[step.ID]; ok {
				sections = append(sections, fmt.Sprintf("Today the check of step %s %s.", step.ID, transcript.DescribeToday(ran)))
			}
		}
	}
	for _, question := range sheet.Questions {
		lines := []string{question.Question}
		if question.MultiSelect {
			lines[0] += " (choose any, with commas)"
		}
		for n, option := range question.Options {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%d. %s: %s", n+1, option.Label, option.Description), ": "))
		}
		sections = append(sections, strings.Join(lines, "\n"))
	}
	var out strings.Builder
	for _, section := range append(sections, fenced("diff", text.Ends(sheet.Preview, maxPreview))) {
		if section = strings.TrimSpace(section); section != "" {
			out.WriteString(section + "\n\n")
		}
	}
	return text.Visible(out.String())
}

// fenced returns a code block that its content cannot close, or "" for no content.
func fenced(language, content string) string {
	if content == "" {
		return ""
	}
	return text.Fenced(language, content)
}

// prompt returns the message that says how to answer. It has buttons if all of them fit.
func (c *channel) prompt(id string, sheet *transcript.Sheet) chat.Message {
	code := codeOf(id, sheet)
	message := chat.Message{
		Text:    fmt.Sprintf("Answer with `!approve %s`, `!reject %[1]s WHY` or `!dismiss %[1]s`.", code),
		Buttons: []chat.Button{button(sheet.Yes, "/approve "+code), button(sheet.No, "/reject "+code)},
	}
	if questions := sheet.Questions; len(questions) > 0 {
		message = chat.Message{Text: fmt.Sprintf("Answer with `!answer %s ANSWER%s`: a number, a label or your own words.", code, strings.Repeat(" | ANSWER", len(questions)-1))}
		if len(questions) == 1 && !questions[0].MultiSelect {
			for n, option := range questions[0].Options {
				message.Buttons = append(message.Buttons, button(text.Redact(option.Label, c.secrets), fmt.Sprintf("%s %s %d", pickWord, code, n+1)))
			}
		}
	}
	if len(message.Buttons) > c.limits.MaxButtons {
		message.Buttons = nil
	}
	return message
}

func button(label, value string) chat.Button {
	runes := []rune(strings.Join(strings.Fields(text.Clean(label)), " "))
	if len(runes) > chat.MaxButtonLabel {
		runes = append(runes[:chat.MaxButtonLabel-1], '…')
	}
	return chat.Button{Label: string(runes), Value: value}
}
