// Package lookup asks the forum about the users, posts and comments that events name and Tidings does not
// know. Deliveries only note the questions, so a forum that is slow or down holds up no inbox.
package lookup

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"

	"tidings/internal/jobs"
	"tidings/internal/outage"
	"tidings/internal/signed"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/inbox"
)

// idsPerRequest keeps a request and the forum's queries small.
const idsPerRequest = 200

// request is the body that the forum gets.
type request struct {
	UserIDs    []model.ID `json:"userIds"`
	PostIDs    []model.ID `json:"postIds"`
	CommentIDs []model.ID `json:"commentIds"`
}

// Service runs the jobs of inbox.LookupQueue, one at a time.
type Service struct {
	store   *store.Store
	client  *signed.Client
	logger  *slog.Logger
	outages *outage.Log
	// size is how many ids the next request holds.
	size int
	// answered is an id that the forum has lately answered about, if there is one.
	answered []model.Lookup
}

// New returns a Service that posts its questions with the client.
func New(s *store.Store, client *signed.Client, logger *slog.Logger) *Service {
	return &Service{store: s, client: client, logger: logger, outages: outage.New(logger, "asking the forum for a lookup"), size: idsPerRequest}
}

// Handle asks about everything that is pending, whichever delivery wanted it, so many small jobs still
// make few requests. When the forum fails, the job waits for it and never becomes a dead letter.
func (s *Service) Handle(ctx context.Context, job model.Job) error {
	var payload inbox.LookupJob
	if err := json.Unmarshal(job.Payload, &payload); err != nil {
		return jobs.Permanent(err)
	}
	// What is requested from now on has a job of its own, and must not keep this one's recipients waiting. The
	// limit comes from the queue, since its times are from other workers' clocks.
	var last model.Time
	err := s.store.Read(ctx, func(tx *store.Tx) error {
		last = tx.LastPendingRequest()
		return nil
	})
	if err != nil {
		return err
	}
	for {
		pending, err := s.next(ctx)
		if err != nil {
			return err
		}
		if len(pending) == 0 || pending[0].RequestedAt > last {
			break
		}
		if err := s.lookUp(ctx, pending); err != nil {
			return err
		}
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		inbox.Refresh(tx, payload.Recipients)
		return nil
	})
}

func (s *Service) next(ctx context.Context) (pending []model.Lookup, err error) {
	err = s.store.Read(ctx, func(tx *store.Tx) error {
		pending = tx.PendingLookups(s.size)
		return nil
	})
	return pending, err
}

func (s *Service) lookUp(ctx context.Context, pending []model.Lookup) error {
	answer, err := s.ask(ctx, pending)
	if err != nil && len(pending) == 1 && s.answersOthers(ctx, pending[0]) {
		// The forum is up, so a second failure is the id's own.
		answer, err = s.ask(ctx, pending)
		if err != nil && s.answersOthers(ctx, pending[0]) {
			return s.giveUp(ctx, pending[0], err)
		}
	}
	s.outages.ReportContext(ctx, err)
	if err != nil {
		failed := &model.Error{Kind: model.Unavailable, Code: "lookup_failed", Message: "the forum did not answer a lookup", Cause: err}
		return cmp.Or(s.postpone(ctx, pending), error(failed))
	}
	s.size, s.answered = min(2*s.size, idsPerRequest), pending[:1]

	var refused map[model.Entity]error
	err = s.store.Act(ctx, func(tx *store.Tx) error {
		refused = answer.store(tx, pending)
		return nil
	})
	for entity, reason := range refused {
		s.logger.Warn("a row of the forum's answer to a lookup is not valid, so its id counts as unknown",
			"list", listOf(entity), "id", entity.EntityID, "error", reason)
	}
	return err
}

// answersOthers reports whether the forum answers, just now, about another id than the one that has failed.
func (s *Service) answersOthers(ctx context.Context, failed model.Lookup) bool {
	if len(s.answered) == 0 || s.answered[0].Entity == failed.Entity {
		return false
	}
	_, err := s.ask(ctx, s.answered)
	return err == nil
}

// giveUp ends a lookup with no answer, so that nothing waits for it. The last answer stays as it is.
func (s *Service) giveUp(ctx context.Context, failed model.Lookup, reason error) error {
	s.logger.Warn("the forum fails on one id of a lookup and answers about others, so that id goes unanswered",
		"list", listOf(failed.Entity), "id", failed.EntityID, "error", reason)
	return s.store.Write(ctx, func(tx *store.Tx) error {
		tx.FinishLookups([]model.Lookup{failed})
		return nil
	})
}

// postpone keeps an id that the forum always fails on from holding up the rest. The failed ids go to the
// end of the queue, and the next request is half as large, so that id is soon asked about alone.
func (s *Service) postpone(ctx context.Context, failed []model.Lookup) error {
	s.size = max(len(failed)/2, 1)
	return s.store.Write(ctx, func(tx *store.Tx) error {
		tx.RequestLookups(slicesx.Map(failed, model.Lookup.Key))
		return nil
	})
}

func (s *Service) ask(ctx context.Context, pending []model.Lookup) (answer, error) {
	idsOf := func(kind model.EntityType) []model.ID {
		ids := []model.ID{}
		for _, l := range pending {
			if l.EntityType == kind {
				ids = append(ids, l.EntityID)
			}
		}
		return ids
	}
	body, err := json.Marshal(request{idsOf(model.EntityUser), idsOf(model.EntityPost), idsOf(model.EntityForeignComment)})
	if err != nil {
		return answer{}, err
	}
	reply, err := s.client.Post(ctx, "lookup_"+rand.Text(), body, maxAnswer)
	if err != nil {
		return answer{}, err
	}
	if reply.Status/100 != 2 {
		return answer{}, fmt.Errorf("it answered %d", reply.Status)
	}
	return parseAnswer(reply.Body)
}
