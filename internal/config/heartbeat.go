package config

import (
	"cmp"
	"strings"
	"time"

	"modus/internal/core/mode"
)

const (
	defaultBeatInterval = time.Hour
	minBeatInterval     = time.Second
	minutesInDay        = 24 * 60
)

// Heartbeat says when an agent works through HEARTBEAT.md, and which.
type Heartbeat struct {
	// Member gets the beats of a team in place of its leader, unless it is "".
	Member string
	// Channel gets the results, in Conversation or else where its reviews go.
	Channel, Conversation string
	// Start and End bound the active hours, in minutes after midnight. Equal ones are the whole day.
	Start, End int

	enabled *bool
	every   time.Duration
	mode    string
	zone    *time.Location
}

// On reports whether there are beats. An interval turns them on, unless enabled says otherwise.
func (h Heartbeat) On() bool { return *cmp.Or(h.enabled, new(h.every > 0)) }

// Every is the time between two beats.
func (h Heartbeat) Every() time.Duration { return cmp.Or(h.every, defaultBeatInterval) }

// Mode is that of the server's heartbeat session, as Modes.Resolve takes it.
func (h Heartbeat) Mode() string { return cmp.Or(h.mode, mode.AgentFast) }

// Zone is that of the active hours.
func (h Heartbeat) Zone() *time.Location { return cmp.Or(h.zone, time.Local) }

func (b *builder) setHeartbeat(n *node) error {
	h := &b.Heartbeat
	return fields{
		"enabled":      into(&h.enabled, optional(boolean)),
		"every":        into(&h.every, beatInterval),
		"active_hours": h.setHours,
		"member":       into(&h.Member, memberName),
		"mode": func(n *node) (err error) {
			b.defaultModes = append(b.defaultModes, n)
			h.mode, err = oneLine(n)
			return err
		},
		"target": func(n *node) error {
			target, err := oneLine(n)
			channel, conversation, _ := strings.Cut(target, ":")
			h.Channel, h.Conversation = strings.ToLower(strings.TrimSpace(channel)), strings.TrimSpace(conversation)
			if h.Channel != "" && h.Channel != "web" && b.chats[h.Channel] == nil {
				b.warn(n.place, "%s has no effect: it takes web, or one of %s", n.title(), strings.Join(b.ChatChannels(), ", "))
			}
			return err
		},
	}.read(n)
}

func beatInterval(n *node) (time.Duration, error) {
	return timeWithin(n, minBeatInterval, maxRoundTime, "seconds, or a time such as 30m, from 1 second to 30 days; for no beats, write enabled: false")
}

func (h *Heartbeat) setHours(n *node) error {
	return fields{"start": into(&h.Start, timeOfDay), "end": into(&h.End, timeOfDay), "timezone": into(&h.zone, timeZone)}.read(n)
}

// timeOfDay returns the minutes after midnight.
func timeOfDay(n *node) (int, error) {
	typed, err := oneLine(n)
	if typed == "24:00" || err != nil {
		return 0, err
	}
	for _, layout := range []string{"15:04", "15:04:05", "3:04PM", "3PM"} {
		if at, err := time.Parse(layout, strings.ToUpper(strings.ReplaceAll(typed, " ", ""))); err == nil {
			return (at.Hour()*60 + at.Minute()) % minutesInDay, nil
		}
	}
	return 0, n.errorf("%s takes a time of day, such as 08:00 or 22:30", n.title())
}

func timeZone(n *node) (*time.Location, error) {
	typed, err := filled(n)
	if err != nil || strings.EqualFold(typed, "local") {
		return nil, err
	}
	if at, err := time.Parse("-07:00", typed); err == nil {
		_, offset := at.Zone()
		return time.FixedZone(typed, offset), nil
	}
	for _, name := range []string{typed, strings.ToUpper(typed)} {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, n.errorf("%s: this machine knows no zone %.60q; write one such as Europe/Berlin, in that case, or an offset such as +08:00", n.title(), typed)
}
