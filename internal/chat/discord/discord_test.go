package discord

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"modus/internal/chat"
	"modus/internal/chat/chattest"
	"modus/internal/chat/link/linktest"
)

var subject = chattest.Subject{New: New, Start: start, Secrets: []string{token}, Hostile: []string{"<@!200>"}}

func TestConformance(t *testing.T) { chattest.Run(t, subject) }

func open(t *testing.T) (*chattest.Harness, *fake) {
	t.Parallel()
	h := chattest.Open(t, subject)
	return h, h.Service.(*fake)
}

func TestResumesOrIdentifiesAsTold(t *testing.T) {
	closing := func(code websocket.StatusCode) func(*websocket.Conn) {
		return func(conn *websocket.Conn) { _ = conn.Close(code, "") }
	}
	saying := func(frame object) func(*websocket.Conn) {
		return func(conn *websocket.Conn) { linktest.Write(conn, frame) }
	}
	for name, c := range map[string]struct {
		end  func(*websocket.Conn)
		want int
	}{
		"reconnect":       {saying(object{"op": 7}), opResume},
		"resumable":       {saying(object{"op": 9, "d": true}), opResume},
		"invalid session": {saying(object{"op": 9, "d": false}), opIdentify},
		"unknown error":   {closing(4000), opResume},
		"invalid seq":     {closing(4007), opIdentify},
		"timed out":       {closing(4009), opIdentify},
	} {
		t.Run(name, func(t *testing.T) {
			h, f := open(t)
			h.Hear(chattest.Incoming{Text: "before"})
			var conn *websocket.Conn
			f.Do(func() { conn = f.Conn })
			c.end(conn)
			f.Await(t, "a new connection", func() bool { return f.Conn != conn })
			got := h.Hear(chattest.Incoming{Text: "after"})
			f.Do(func() {
				if got.Text != "after" || !slices.Equal(f.greetings, []int{opIdentify, c.want}) {
					t.Errorf("got %q after the opcodes %v", got.Text, f.greetings)
				}
			})
		})
	}
}

func TestFatalCloseCodesNameTheCure(t *testing.T) {
	for code, cure := range map[websocket.StatusCode]string{4004: "bot_token", 4011: "2,500", 4013: "update", 4014: "Message Content Intent"} {
		t.Run(cure, func(t *testing.T) {
			h, f := open(t)
			f.Do(func() { f.closeWith = code })
			if err := h.Ended(); !errors.As(err, new(*chat.FatalError)) || !strings.Contains(err.Error(), cure) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestHeartbeatsCarryTheSeqAndFindADeadConnection(t *testing.T) {
	h, f := open(t)
	f.Do(func() { f.beatMillis = 100 })
	h.Hear(chattest.Incoming{Text: "hello"})
	f.Await(t, "a heartbeat with the message's seq", func() bool { return len(f.beats) > 0 && slices.Max(f.beats) >= 2 })
	var before int
	f.Do(func() { f.deaf, before = true, len(f.greetings) })
	f.Await(t, "a resume", func() bool { return slices.Contains(f.greetings[before:], opResume) })
}

func TestAPressIsAcknowledgedWhileTheReceiverIsBusy(t *testing.T) {
	h, f := open(t)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- h.Run(ctx, func(ctx context.Context, _ chat.Event) error { <-ctx.Done(); return ctx.Err() })
	}()
	to := f.Say(chattest.Incoming{Text: "slow"}).Conversation
	f.Await(t, "a connection", func() bool { return f.Conn != nil })
	f.Press(h.Post(to, chat.Message{Text: "Approve?", Buttons: []chat.Button{{Label: "Yes", Value: "yes"}}}), 0)
	f.Await(t, "the acknowledgement", func() bool { return f.acknowledged == 1 })
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestDoesNotIdentifyWithNoLoginsLeft(t *testing.T) {
	h, f := open(t)
	f.Do(func() { f.logins = 0 })
	_, _, err := (&session{adapter: h.Adapter.(*adapter)}).entrance(t.Context())
	if limit, ok := errors.AsType[*chat.RateLimitError](err); !ok || limit.RetryAfter != 4*time.Hour {
		t.Errorf("got %v", err)
	}
}

func TestAReplyToUsIsAMentionAndNoticesAreDropped(t *testing.T) {
	h, f := open(t)
	h.Hear(chattest.Incoming{Text: "hello"})
	f.Do(func() {
		for _, kind := range []int{6, 19} { // a pin, then a reply
			f.dispatch("MESSAGE_CREATE", object{
				"id": f.NewID("7"), "type": kind, "channel_id": groupID, "guild_id": "400", "author": object{"id": personID},
				"content": map[int]string{19: "ask <@201>"}[kind], "mentions": []object{{"id": "201", "username": "bo"}},
				"referenced_message": object{"author": object{"id": botID}},
			})
		}
	})
	if got := h.Next(); !got.Mentioned || got.Text != "ask @bo" {
		t.Errorf("got %+v", got.Event)
	}
}

func TestMarkupIsBrokenButCodeIsLeftAlone(t *testing.T) {
	if got, want := escape("<@1> @here </x y:2> a<b `<@1>`"), "<\u200b@1> @\u200bhere <\u200b/x y:2> a<b `<@1>`"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
