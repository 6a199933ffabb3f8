package service

import (
	"cmp"
	"context"
	"slices"

	"tidings/internal/store"
	"tidings/model"
)

// recipientsPerTask splits a long list, because a task saves what is left of it at every step.
const recipientsPerTask = 10 * chunk

// AnnouncementInput is a message for the listed users, or for all who are registered.
type AnnouncementInput struct {
	Title   string     `json:"title"`
	Body    string     `json:"body"`
	URL     string     `json:"url"`
	UserIDs []model.ID `json:"userIds"`
	All     bool       `json:"all"`
}

// Announcement is a message and how far sending it has come. Once it is Done, Stored falls short of
// Total by those who turned announcements off or were erased.
type Announcement struct {
	ID        model.ID   `json:"id"`
	Title     string     `json:"title"`
	Body      model.Text `json:"body"`
	URL       model.Text `json:"url"`
	Total     int64      `json:"total"`
	Stored    int64      `json:"stored"`
	Done      bool       `json:"done"`
	CreatedAt model.Time `json:"createdAt"`
}

// Created names what a request made.
type Created struct {
	ID model.ID `json:"id"`
}

var errAnnouncementNotFound = model.Errorf(model.NotFound, "announcement_not_found", "there is no such announcement")

// Announce stores an announcement and returns at once. It reaches the inboxes in the background.
func (s *Service) Announce(ctx context.Context, caller Caller, in AnnouncementInput) (Created, error) {
	claim, err := claimOf(caller, "announcement", in)
	err = cmp.Or(err,
		required("title", in.Title), checkText("title", in.Title, maxTitle), checkText("body", in.Body, maxContent),
		checkURL("url", in.URL), checkIDs("userIds", in.UserIDs, maxRecipients),
	)
	if err == nil && in.All == (len(in.UserIDs) > 0) {
		err = model.Errorf(model.Invalid, "invalid_audience", "give either userIds, with at least one id, or all: true")
	}
	if err != nil {
		return Created{}, err
	}
	ids := slices.Compact(slices.Sorted(slices.Values(in.UserIDs)))

	return act(ctx, s, caller, nil, func(tx *store.Tx, _ viewer) (Created, error) {
		return once(tx, claim, func() (Created, error) {
			head := tx.Head()
			head.AnnouncementID++
			a := tx.Announcements.Add(model.Announcement{
				ID: head.AnnouncementID, Title: in.Title, Body: in.Body, URL: in.URL, TotalCount: int64(len(ids)), CreatedAt: tx.Tick(),
			})
			c := cause{Subject: announcementSubject(a.ID), Time: a.CreatedAt}
			if in.All {
				a.TotalCount = head.UserCount
				enqueue(tx, &fanOut{Cause: c, Crowd: everyone})
			}
			for part, some := range slices.Collect(slices.Chunk(ids, recipientsPerTask)) {
				enqueue(tx, &fanOut{Cause: c, Crowd: listed, UserIDs: some, Part: part})
			}
			return Created{ID: a.ID}, nil
		})
	})
}

// Announcement returns an announcement that has not been withdrawn.
func (s *Service) Announcement(ctx context.Context, caller Caller, id model.ID) (Announcement, error) {
	return view(ctx, s, caller, func(tx *store.Tx, _ viewer) (Announcement, error) {
		a := tx.Announcements.Get(id)
		if a == nil {
			return Announcement{}, errAnnouncementNotFound
		}
		return showAnnouncement(tx, a), nil
	})
}

// Announcements lists those that have not been withdrawn, newest first.
func (s *Service) Announcements(ctx context.Context, caller Caller, p Paging) (Page[Announcement], error) {
	return view(ctx, s, caller, func(tx *store.Tx, _ viewer) (Page[Announcement], error) {
		return paginate(p, []int64{end},
			func(after []int64, limit int) []*model.Announcement {
				return tx.AnnouncementsBefore(model.ID(after[0]), limit)
			},
			func(a *model.Announcement) []int64 { return []int64{int64(a.ID)} },
			func(list []*model.Announcement) []Announcement {
				return each(list, func(a *model.Announcement) Announcement { return showAnnouncement(tx, a) })
			},
		)
	})
}

// Withdraw stops an announcement, and removes it from the inboxes that it has reached.
func (s *Service) Withdraw(ctx context.Context, caller Caller, id model.ID) error {
	return s.do(ctx, caller, func(tx *store.Tx, _ viewer) error {
		entity := model.EntityAnnouncement.Of(id)
		if !tx.Announcements.Delete(id) && !deleted(tx, entity) {
			return errAnnouncementNotFound
		}
		bury(tx, entity)
		return nil
	})
}

func announcementSubject(id model.ID) model.Subject {
	return model.Subject{Kind: model.KindAnnouncement, SubjectID: id}
}

func showAnnouncement(tx *store.Tx, a *model.Announcement) Announcement {
	return Announcement{
		ID: a.ID, Title: a.Title, Body: model.Text(a.Body), URL: model.Text(a.URL), CreatedAt: a.CreatedAt,
		Total: a.TotalCount, Stored: a.StoredCount, Done: !tx.HasJobsFrom(FanoutQueue, fanOutPath(announcementSubject(a.ID))),
	}
}
