package wiring

import (
	"fmt"
	"slices"

	"tidings/internal/jobs"
	"tidings/model"
	"tidings/service/channel"
	"tidings/service/inbox"
)

// openChannels puts the webhook before the program's own channels, and returns the inbox's routes to them.
func (s *Stack) openChannels() ([]inbox.Route, error) {
	var routes []inbox.Route
	if s.Config.Webhook.URL == "" {
		// Users can set the webhook's switch before the forum has a webhook.
		routes = append(routes, inbox.Route{Channel: channel.WebhookName, Takes: func(model.Type) bool { return false }})
	} else {
		webhook, err := channel.Webhook(s.Config.Webhook)
		if err != nil {
			return nil, err
		}
		s.channels = slices.Insert(s.channels, 0, webhook)
	}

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
	sender := channel.NewSender(c, a.Inbox)
	a.core = append(a.core, sender.Run)
	return runner.Add(jobs.Queue{Name: c.Name, Handle: sender.Handle, Concurrency: c.Concurrency, Rate: c.Rate, Retry: jobs.Retry(c.Retry)})
}
