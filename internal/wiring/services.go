package wiring

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"tidings/configs"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/text"
	"tidings/service/upkeep"
)

// openServices creates the packages that hold the rules. Each registers its own tasks.
func (s *Stack) openServices(ctx context.Context) (err error) {
	cfg := s.Config
	if s.Types, err = inbox.LoadTypes(ctx, s.Store, typeRules(cfg)); err != nil {
		return err
	}
	routes, err := s.openChannels()
	if err != nil {
		return err
	}
	reviewWords, err := loadReviewWords(cfg.ReviewWords)
	if err != nil {
		return fmt.Errorf("TIDINGS_REVIEW_WORDS: %w", err)
	}
	zone, err := time.LoadLocation(cfg.TimeZone)
	if err != nil {
		return fmt.Errorf("TIDINGS_TIME_ZONE: %w", err)
	}
	links := forum.Links{Post: cfg.PostURL, User: cfg.UserURL}
	s.Tasks = task.NewRunner(s.Store)
	s.Forum = forum.New(forum.Options{
		Store: s.Store, Tasks: s.Tasks, Metrics: s.Metrics, Topics: s.Topics(), CheckEvent: s.Types.CheckEvent, Links: links,
		BackendComments: cfg.CommentWrites == configs.CommentWritesBackend, Review: forum.ReviewPolicy(cfg.CommentReview), ReviewWords: reviewWords,
	})
	s.Inbox = inbox.New(inbox.Options{
		Store: s.Store, Tasks: s.Tasks, Bus: s.Bus, Metrics: s.Metrics, Types: s.Types, Catalog: s.Catalog, Routes: routes,
		Locale: cfg.Locale, FanoutRate: cfg.FanoutRate, Retention: cfg.Retention, Links: links, Lookups: cfg.LookupURL != "",
		Push: s.push, TimeZone: zone,
	})
	s.Upkeep = upkeep.New(s.Store, s.backlog)
	return nil
}

// typeRules returns the declared types. The settings' other entries reword built-in types.
func typeRules(cfg configs.Config) (rules []inbox.TypeRule) {
	for _, t := range cfg.Types {
		if name := model.Type(t.Name); !slices.Contains(model.BuiltInTypes(), name) {
			rules = append(rules, inbox.TypeRule{Name: name, Grouped: t.Grouped, Undo: t.Undo})
		}
	}
	return rules
}

// loadCatalog reads the languages, and the words that the settings give to types.
func loadCatalog(cfg configs.Config) (*text.Catalog, error) {
	wording := map[string]text.Wording{}
	for _, t := range cfg.Types {
		wording[t.Name] = text.Wording{Label: t.Label, Text: t.Text, URL: t.URL}
	}
	catalog, err := text.NewCatalog(cfg.LocalesDir, wording)
	if err == nil && !catalog.Has(cfg.Locale) {
		err = fmt.Errorf("TIDINGS_LOCALE is %q, which has no language file: add one in TIDINGS_LOCALES_DIR", cfg.Locale)
	}
	return catalog, err
}

func loadReviewWords(path string) (*text.WordList, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return text.NewWordList(file)
}
