package model

import (
	"strings"
)

// The names of the switches whose meaning Tidings knows. ChannelInbox stands for the inbox itself.
const (
	ChannelInbox = "inbox"
	ChannelEmail = "email"
	ChannelPush  = "push"
)

// Preferences holds what a user has chosen for each type and channel, as in ";like/inbox=0;post/sms=1".
// Names hold none of that punctuation. It is a string so that rows can be compared.
type Preferences string

func preferenceKey(t Type, channel string) string { return ";" + string(t) + "/" + channel + "=" }

// Allows reports whether the user takes a type on a channel.
func (p Preferences) Allows(t Type, channel string) bool {
	if p == "" {
		return allowedByDefault(t, channel)
	}
	if _, choice, chosen := strings.Cut(string(p), preferenceKey(t, channel)); chosen {
		return !strings.HasPrefix(choice, "0")
	}
	return allowedByDefault(t, channel)
}

// allowedByDefault keeps mail and push, which interrupt people, to what somebody has written to them.
func allowedByDefault(t Type, channel string) bool {
	if channel == ChannelEmail || channel == ChannelPush {
		return t == TypeReply || t == TypeMention || t == TypeComment
	}
	return true
}

// Choices returns what the user has chosen, by type and channel.
func (p Preferences) Choices() map[Type]map[string]bool {
	choices := map[Type]map[string]bool{}
	for choice := range strings.FieldsFuncSeq(string(p), func(r rune) bool { return r == ';' }) {
		name, rest, _ := strings.Cut(choice, "/")
		channel, value, _ := strings.Cut(rest, "=")
		if choices[Type(name)] == nil {
			choices[Type(name)] = map[string]bool{}
		}
		choices[Type(name)][channel] = value != "0"
	}
	return choices
}

// Set records a choice.
func (p *Preferences) Set(t Type, channel string, on bool) {
	key, value := preferenceKey(t, channel), "0"
	if on {
		value = "1"
	}
	before, after, found := strings.Cut(string(*p), key)
	if found {
		after = after[len(value):]
	}
	*p = Preferences(before + key + value + after)
}
