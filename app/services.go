package app

import (
	"slices"

	"tidings/configs"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/upkeep"
)

// openServices creates the packages that hold the rules. Each registers its own tasks.
func (s *Stack) openServices() {
	cfg := s.Config
	s.Tasks = task.NewRunner(s.Store)
	s.Forum = forum.New(forum.Options{
		Store: s.Store, Tasks: s.Tasks, Metrics: s.Metrics, Topics: s.Topics(),
		BackendComments: cfg.CommentWrites == configs.CommentWritesBackend,
	})
	s.Inbox = inbox.New(inbox.Options{
		Store: s.Store, Tasks: s.Tasks, Bus: s.Bus, Metrics: s.Metrics,
		Locale: cfg.Locale, FanoutRate: cfg.FanoutRate, Retention: cfg.Retention, WebhookTypes: webhookTypes(cfg.Webhook),
	})
	s.Upkeep = upkeep.New(s.Store, s.backlog)
}

func webhookTypes(cfg configs.Webhook) (set model.TypeSet) {
	for _, t := range model.Types() {
		set = set.With(t, cfg.URL != "" && (len(cfg.Types) == 0 || slices.Contains(cfg.Types, t.String())))
	}
	return set
}
