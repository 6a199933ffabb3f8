package wiring

import (
	"fmt"
	"slices"

	"tidings/internal/jobs"
	"tidings/model"
	"tidings/service/channel"
	"tidings/service/inbox"
)

// builtInChannel is a channel that ships with Tidings, and whether the settings turn it on.
type builtInChannel struct {
	name  string
	style channel.Style
	on    bool
	open  func() (channel.Channel, error)
}

func (s *Stack) builtInChannels() []builtInChannel {
	cfg := s.Config
	return []builtInChannel{
		{channel.WebhookName, channel.StyleEverything, cfg.Webhook.URL != "", func() (channel.Channel, error) { return channel.Webhook(cfg.Webhook) }},
		{model.ChannelEmail, channel.StyleDigest, cfg.SMTPURL != "", s.openMail},
		{model.ChannelPush, channel.StylePush, cfg.VAPIDKey != "", s.openPush},
	}
}

// openChannels puts the built-in channels before the program's own, and returns the inbox's routes to them.
func (s *Stack) openChannels() ([]inbox.Route, error) {
	var routes []inbox.Route
	var opened []channel.Channel
	for _, builtIn := range s.builtInChannels() {
		// A program may send mail in its own way.
		replaced := builtIn.name == model.ChannelEmail && slices.ContainsFunc(s.channels, func(c channel.Channel) bool { return c.Name == builtIn.name })
		switch {
		case builtIn.on:
			c, err := builtIn.open()
			if err != nil {
				return nil, err
			}
			opened = append(opened, c)
		case !replaced:
			// Users can set its switches before the forum turns it on.
			routes = append(routes, inbox.Route{Channel: builtIn.name, Style: builtIn.style, Off: true})
		}
	}
	s.channels = append(opened, s.channels...)

	for _, c := range s.channels {
		if slices.ContainsFunc(routes, func(r inbox.Route) bool { return r.Channel == c.Name }) {
			return nil, fmt.Errorf("channel %q: another channel has that Name", c.Name)
		}
		if err := c.Validate(); err != nil {
			return nil, err
		}
		if err := s.Types.Check(c.Types...); err != nil {
			return nil, fmt.Errorf("channel %q: %w", c.Name, err)
		}
		routes = append(routes, c.Route())
	}
	return routes, nil
}

// addChannel has the worker send a channel's messages.
func (a *App) addChannel(runner *jobs.Runner, c channel.Channel) error {
	sender := channel.NewSender(c, a.Inbox, a.channelObserver(c.Name))
	a.core = append(a.core, sender.Run)
	return runner.Add(jobs.Queue{Name: c.Name, Handle: sender.Handle, Concurrency: c.Concurrency, Rate: c.Rate, Retry: jobs.Retry(c.Retry)})
}

// channelObserver returns a function that counts a channel's outcomes.
func (a *App) channelObserver(name string) func(channel.Outcome) {
	// A counter that first appears at 1 shows no increase, and would set off no alert.
	for _, outcome := range []channel.Outcome{channel.Sent, channel.Skipped, channel.Refused, channel.Failed} {
		a.Metrics.ChannelAttempts.WithLabelValues(name, string(outcome))
	}
	return func(outcome channel.Outcome) { a.Metrics.ChannelAttempts.WithLabelValues(name, string(outcome)).Inc() }
}
