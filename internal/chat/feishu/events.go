package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"modus/internal/chat"
	"modus/internal/chat/link"
)

const maxKnownChats = 4096

type person struct {
	OpenID string `json:"open_id"`
}

// notice is an event in version 2 of the schema: a message, or the press of a button.
type notice struct {
	Header struct {
		ID   string `json:"event_id"`
		Type string `json:"event_type"`
	}
	Event struct {
		Sender struct {
			ID   person `json:"sender_id"`
			Type string `json:"sender_type"`
		}
		Message  message
		Operator person
		Action   struct{ Value press }
		Context  struct {
			Chat string `json:"open_chat_id"`
		}
	}
}

type message struct {
	ID       string `json:"message_id"`
	Root     string `json:"root_id"`
	Topic    string `json:"thread_id"`
	Chat     string `json:"chat_id"`
	ChatType string `json:"chat_type"`
	Content  string
	Mentions []mention
}

type mention struct {
	Key, Name string
	ID        person
}

// part is the content of a message, or one element in that of a rich one.
type part struct {
	Tag, Text, Title, Href, Language string
	Mention                          string `json:"user_id"`
	Image                            string `json:"image_key"`
	File                             string `json:"file_key"`
	FileName                         string `json:"file_name"`
	Content                          [][]part
}

func (c *connection) said(n notice) (chat.Event, bool) {
	m, sender := n.Event.Message, n.Event.Sender
	// The message's id and not the event's, which may differ when it comes again.
	event := chat.Event{ID: m.ID, Conversation: chat.Conversation{ID: m.Chat}, Sender: sender.ID.OpenID, Group: m.ChatType != "p2p"}
	if m.Topic != "" {
		event.Conversation.Thread = cmp.Or(m.Root, m.ID)
	}
	c.remember(m.Chat, !event.Group)
	var content part
	if json.Unmarshal([]byte(m.Content), &content) != nil || sender.Type != "user" || event.Sender == "" {
		return event, false
	}
	text := c.flatten(content, &event)
	// The longest first, or @_user_1 would match in @_user_10.
	slices.SortFunc(m.Mentions, func(a, b mention) int { return len(b.Key) - len(a.Key) })
	var names []string
	for _, who := range m.Mentions {
		name := "@" + who.Name
		if who.ID.OpenID == c.self {
			event.Mentioned, name = true, ""
		}
		names = append(names, who.Key, name)
	}
	event.Text = strings.TrimSpace(strings.NewReplacer(names...).Replace(text))
	return event, true
}

// flatten returns a part's text, and adds its files to the event.
func (c *connection) flatten(p part, event *chat.Event) string {
	switch {
	case p.File != "":
		event.Attachments = append(event.Attachments, c.attachment(event.ID, cmp.Or(p.FileName, "file"), p.File, "file"))
	case p.Image != "":
		name := fmt.Sprintf("image-%d.png", len(event.Attachments)+1)
		event.Attachments = append(event.Attachments, c.attachment(event.ID, name, p.Image, "image"))
	case p.Tag == "at":
		return p.Mention
	case p.Tag == "a" && p.Href != p.Text:
		return "[" + p.Text + "](" + p.Href + ")"
	case p.Tag == "code_block":
		return "```" + strings.ToLower(p.Language) + "\n" + strings.TrimSuffix(p.Text, "\n") + "\n```"
	}
	var text strings.Builder
	text.WriteString(p.Title + p.Text)
	for _, line := range p.Content {
		text.WriteByte('\n')
		for _, element := range line {
			text.WriteString(c.flatten(element, event))
		}
	}
	return text.String()
}

func (a *adapter) attachment(message, name, key, kind string) chat.Attachment {
	route := messages + "/" + url.PathEscape(message) + "/resources/" + url.PathEscape(key) + "?type=" + kind
	return chat.Attachment{Name: name, Open: func(ctx context.Context) (body io.ReadCloser, err error) {
		err = a.token.Use(ctx, func(token string) error {
			var reply link.Reply
			if body, reply, err = link.Open(ctx, a.request(http.MethodGet, route, token, nil)); body != nil || err != nil {
				return err
			}
			return a.failure(reply, token)
		})
		return body, err
	}}
}

// pressed ignores a card that found its way into another chat.
func (c *connection) pressed(ctx context.Context, n notice) (chat.Event, bool) {
	value, sender := n.Event.Action.Value, n.Event.Operator.OpenID
	if value.Pressed == "" || sender == "" || value.Chat != n.Event.Context.Chat {
		return chat.Event{}, false
	}
	direct, err := c.isDirect(ctx, value.Chat)
	if err != nil { // either guess does harm: a group would get private notes, or a direct chat lose its session
		c.warn("dropped a press, since its chat could not be looked up: " + err.Error())
		return chat.Event{}, false
	}
	where := chat.Conversation{ID: value.Chat, Thread: value.Thread}
	return chat.Event{ID: n.Header.ID, Conversation: where, Sender: sender, Group: !direct, Pressed: value.Pressed}, true
}

// isDirect asks about a chat that has not spoken since we started.
func (c *connection) isDirect(ctx context.Context, id string) (bool, error) {
	if direct, known := c.direct[id]; known {
		return direct, nil
	}
	var about struct {
		Data struct {
			Mode string `json:"chat_mode"`
		}
	}
	if err := c.call(ctx, http.MethodGet, "/open-apis/im/v1/chats/"+url.PathEscape(id), nil, &about); err != nil {
		return false, err
	}
	c.remember(id, about.Data.Mode == "p2p")
	return c.direct[id], nil
}

func (c *connection) remember(id string, direct bool) {
	if len(c.direct) >= maxKnownChats {
		clear(c.direct)
	}
	c.direct[id] = direct
}
