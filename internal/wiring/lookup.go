package wiring

import (
	"tidings/internal/jobs"
	"tidings/internal/signed"
	"tidings/service/inbox"
	"tidings/service/lookup"
)

// addLookups has the worker ask the forum about what events name.
func (a *App) addLookups(runner *jobs.Runner) error {
	client, err := signed.New(a.Config.LookupURL, a.Config.Webhook.Secret, a.Config.Webhook.Timeout, 1)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, func() error {
		client.Close()
		return nil
	})
	return runner.Add(jobs.Queue{Name: inbox.LookupQueue, Handle: lookup.New(a.Store, client, a.Logger).Handle})
}
