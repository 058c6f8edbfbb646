// Package chattest is the conformance suite that every chat adapter passes against a local fake of its service.
package chattest

import (
	"testing"
	"time"

	"modus/internal/chat"
)

// Subject is an adapter and its fake. What depends on edits, buttons or uploads follows the adapter's Limits.
type Subject struct {
	New func(chat.Settings) (chat.Adapter, error)
	// Start starts a fresh fake, which ends with the test. Tests run in parallel.
	Start func(t *testing.T) Service
	// Secrets are the credentials in the fake's Settings.
	Secrets []string
	// Hostile is text that would ping or make markup in this service, were it sent as it is. The suite adds its own.
	Hostile []string

	NoThreads bool // the service has none
	// NoRedelivery: an event that the receiver failed to take does not come again, because the
	// service never repeats one or because the adapter must acknowledge first.
	NoRedelivery bool
	NoRetryAfter bool // the service's refusal does not say how long to wait
	// NoLogin: Run shows the service no credentials, so that only sending finds out that they are bad.
	NoLogin bool
}

// Service is a fake. It refuses what the vendor's docs say is refused, above all a text that is too long.
type Service interface {
	// Settings reach the fake. The suite sets Warn.
	Settings() chat.Settings
	// Say delivers a message, in order: now, or once the adapter has connected.
	Say(Incoming) Delivery
	// Press delivers a person's press of a button of one of Posts.
	Press(post Post, button int) Delivery
	// Posts returns the messages and files that the service took, oldest first, as they now stand.
	Posts() []Post
	// Throttle has the next request that posts a message refused as over the rate limit.
	Throttle(wait time.Duration)
	// Drop cuts the adapter's connection with no goodbye. What is said afterwards waits for the next one.
	Drop()
	// Revoke makes every credential bad from now on. It is called before the adapter's first request.
	Revoke()
}

// Author is who wrote a message.
type Author int

// The authors. The person is always the same one.
const (
	Person Author = iota
	Self
	OtherBot
)

// Incoming is a message for the fake to put in its service's form. There is one direct chat, one
// group, and one thread in that group.
type Incoming struct {
	From    Author
	Group   bool
	Thread  bool   // only with Group
	Mention bool   // the fake puts a mention of the bot before Text
	Text    string // as typed: the fake escapes it as its service does
	File    *chat.File
}

// Delivery is what the adapter should make of an event.
type Delivery struct {
	Conversation chat.Conversation
	Sender       string
	// Again delivers the event once more, as the service's retry would.
	Again func()
}

// Post is a message or a file in the service.
type Post struct {
	ID           string // as Send returns it
	Conversation chat.Conversation
	// Text is what a reader sees: the service's escapes are undone. Zero-width characters may stay.
	Text string
	// Live lists what the service would act on: each ping, and each piece of its own markup that
	// Markdown cannot ask for.
	Live    []string
	Buttons []chat.Button
	File    *chat.File
}
