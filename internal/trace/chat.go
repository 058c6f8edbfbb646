package trace

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"modus/internal/core/event"
	"modus/internal/core/text"
)

const (
	maxContentBytes = 16 << 10 // of one text
	maxParts        = 32       // of a request's input, and of a reply
)

// chatMessage and chatPart are as the conventions' JSON schemas have them.
type chatMessage struct {
	Role         string     `json:"role"`
	Parts        []chatPart `json:"parts"`
	FinishReason string     `json:"finish_reason,omitempty"`
}

type chatPart struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Response  string `json:"response,omitempty"`
}

func (r *Recorder) withModel(operation string, with attributes) attributes {
	provider, model, _ := strings.Cut(r.State().Settings.Model, "/")
	conventional := map[string]string{"gemini": "gcp.gemini"}[provider]
	with["gen_ai.operation.name"], with["gen_ai.provider.name"], with["gen_ai.request.model"] = operation, cmp.Or(conventional, provider), model
	return with
}

func (r *Recorder) chatSpan() (name string, with attributes) {
	with = r.withModel("chat", attributes{})
	return "chat " + with["gen_ai.request.model"].(string), with
}

func (r *Recorder) startChat(at time.Time) *span {
	name, with := r.chatSpan()
	return r.start(name, clientKind, at, with)
}

func (r *Recorder) endChat(reply *event.Reply) {
	output := chatMessage{Role: "assistant", Parts: []chatPart{}, FinishReason: "stop"}
	clear(r.asked)
	for _, part := range reply.Parts {
		switch part.Kind {
		case event.TextPart, event.ReasoningPart:
			output.Parts = append(output.Parts, chatPart{Type: string(part.Kind), Content: r.content(part.Text)})
		case event.CallPart:
			r.asked[part.ID], output.FinishReason = part, "tool_call"
			output.Parts = append(output.Parts, chatPart{Type: "tool_call", ID: part.ID, Name: part.Name, Arguments: r.content(part.Text)})
		}
	}
	if reply.Cut {
		output.FinishReason = "length"
	}
	r.chat.attributes["gen_ai.response.finish_reasons"] = []string{output.FinishReason}
	output.Parts = output.Parts[:min(len(output.Parts), maxParts)]
	r.addMessages("gen_ai.input.messages", r.input)
	r.addMessages("gen_ai.output.messages", []chatMessage{output})
	r.input = nil
	addUsage(r.chat.attributes, reply.Usage)
	r.spent.Add(reply.Usage)
	r.end(&r.chat)
}

// sideChat records a request that is no step. One that comes between turns is put under the last, and opens none.
func (r *Recorder) sideChat(began time.Time, purpose string, usage *event.Usage) {
	if usage == nil {
		return
	}
	var side *span
	switch name, with := r.chatSpan(); {
	case r.turn != nil || r.State().Turn.Active:
		side = r.start(name, clientKind, began, with)
	case r.lastTurn != nil:
		side = r.under(*r.lastTurn, name, clientKind, began, with)
	default:
		side = r.under(r.parent(), name, clientKind, began, with)
	}
	side.attributes["modus.purpose"] = purpose
	addUsage(side.attributes, usage)
	r.spent.Add(usage)
	r.end(&side)
}

func addUsage(to attributes, usage *event.Usage) {
	if usage == nil {
		return
	}
	to["gen_ai.usage.input_tokens"], to["gen_ai.usage.output_tokens"] = usage.InputTokens, usage.OutputTokens
	to["gen_ai.usage.cache_read.input_tokens"], to["gen_ai.usage.cache_creation.input_tokens"] = usage.CachedTokens, usage.CacheWriteTokens
	if usage.Unpriced == 0 {
		to["modus.cost_usd"] = usage.Cost
	}
}

// content returns as much of a text as may be sent, which unless the config asks for it is none.
func (r *Recorder) content(whole string) string {
	if !r.to.settings.Content {
		return ""
	}
	return text.Ends(r.Redact(whole), maxContentBytes)
}

func (r *Recorder) addContent(to *span, key, whole string) {
	if content := r.content(whole); content != "" {
		to.attributes[key] = content
	}
}

// hear notes what the next request adds to the last.
func (r *Recorder) hear(role string, part chatPart) {
	if r.to.settings.Content && len(r.input) < maxParts {
		part.Content, part.Response = r.content(part.Content), r.content(part.Response)
		r.input = append(r.input, chatMessage{Role: role, Parts: []chatPart{part}})
	}
}

func (r *Recorder) addMessages(key string, messages []chatMessage) {
	if r.to.settings.Content && len(messages) > 0 {
		encoded, _ := json.Marshal(messages) // they hold only strings
		r.chat.attributes[key] = string(encoded)
	}
}
