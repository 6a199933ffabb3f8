package inbox

import (
	"cmp"
	"context"
	"slices"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/internal/idempotency"
	"tidings/service/internal/validate"
)

const maxRecipients = 100_000

// The audiences of an announcement.
const (
	AudienceAll    = "all"
	AudienceListed = "listed"
)

// recipientsPerTask splits a long list, because a task saves what is left of it at every step.
const recipientsPerTask = 10 * task.RowsPerStep

// AnnouncementInput is a message for the listed users, or for all who are registered.
type AnnouncementInput struct {
	Title   string     `json:"title"`
	Body    string     `json:"body"`
	URL     string     `json:"url"`
	UserIDs []model.ID `json:"userIds"`
	All     bool       `json:"all"`
}

// CheckText refuses a title, body or URL that is missing, too long or unsafe.
func (in AnnouncementInput) CheckText() error {
	return cmp.Or(
		validate.Required("title", in.Title), validate.Text("title", in.Title, validate.MaxTitle),
		validate.Text("body", in.Body, validate.MaxContent), validate.URL("url", in.URL),
	)
}

// Announcement is a message and how far sending it has come. Once it is Done, Stored falls short of
// Total by those who turned announcements off or were erased.
type Announcement struct {
	ID    model.ID   `json:"id"`
	Title string     `json:"title"`
	Body  model.Text `json:"body"`
	URL   model.Text `json:"url"`
	// Audience is AudienceAll or AudienceListed, and empty for one from before that was kept.
	Audience model.Text `json:"audience"`
	Total    int64      `json:"total"`
	// Unregistered counts the listed ids that were no registered user's. They get it too, but may be mistakes.
	Unregistered int64 `json:"unregistered"`
	Stored       int64 `json:"stored"`
	Done         bool  `json:"done"`
	// Failed is true while some part of the sending is a dead letter.
	Failed    bool       `json:"failed"`
	CreatedAt model.Time `json:"createdAt"`
}

// Created names what a request made.
type Created struct {
	ID model.ID `json:"id"`
}

var errAnnouncementNotFound = model.Errorf(model.NotFound, "announcement_not_found", "there is no such announcement")

// Announce stores an announcement and returns at once. It reaches the inboxes in the background.
func (s *Service) Announce(ctx context.Context, caller service.Caller, in AnnouncementInput) (Created, error) {
	request, err := idempotency.NewRequest(caller, "announcement", in)
	err = cmp.Or(err, in.CheckText(), validate.IDs("userIds", in.UserIDs, maxRecipients))
	if err == nil && in.All == (len(in.UserIDs) > 0) {
		err = model.Errorf(model.Invalid, "invalid_audience", "give either userIds, with at least one id, or all: true")
	}
	if err != nil {
		return Created{}, err
	}
	ids := slices.Compact(slices.Sorted(slices.Values(in.UserIDs)))

	// A long list takes a while to look up, so this comes before the lock that every action waits for.
	var unregistered int64
	err = s.store.Read(ctx, func(tx *store.Tx) error {
		unregistered = int64(len(ids)) - tx.CountRegistered(ids)
		return nil
	})
	if err != nil {
		return Created{}, err
	}

	var created Created
	err = s.store.Act(ctx, func(tx *store.Tx) (err error) {
		created, err = idempotency.Once(tx, request, func() (Created, error) { return announce(tx, in, ids, unregistered), nil })
		return err
	})
	return created, err
}

func announce(tx *store.Tx, in AnnouncementInput, ids []model.ID, unregistered int64) Created {
	head := tx.Head()
	head.AnnouncementID++
	a := tx.Announcements.Add(model.Announcement{
		ID: head.AnnouncementID, Title: in.Title, Body: in.Body, URL: in.URL, CreatedAt: tx.Tick(),
		Audience: AudienceListed, TotalCount: int64(len(ids)), UnregisteredCount: unregistered,
	})
	sent := activity{Subject: announcementSubject(a.ID), Time: a.CreatedAt}
	if in.All {
		a.Audience, a.TotalCount = AudienceAll, head.UserCount
		task.Enqueue(tx, &fanOut{Activity: sent, Recipients: everyone})
	}
	for part, some := range slices.Collect(slices.Chunk(ids, recipientsPerTask)) {
		task.Enqueue(tx, &fanOut{Activity: sent, Recipients: listed, UserIDs: some, Part: part})
	}
	return Created{ID: a.ID}
}

// Announcement returns an announcement that has not been withdrawn.
func (s *Service) Announcement(ctx context.Context, _ service.Caller, id model.ID) (Announcement, error) {
	return view(ctx, s, func(tx *store.Tx) (Announcement, error) {
		a := tx.Announcements.Get(id)
		if a == nil {
			return Announcement{}, errAnnouncementNotFound
		}
		return showAnnouncement(tx, a), nil
	})
}

// Announcements lists those that have not been withdrawn, newest first.
func (s *Service) Announcements(ctx context.Context, _ service.Caller, p service.Paging) (service.Page[Announcement], error) {
	return view(ctx, s, func(tx *store.Tx) (service.Page[Announcement], error) {
		return service.Paginate(p, []int64{service.End},
			func(after []int64, limit int) []*model.Announcement {
				return tx.AnnouncementsBefore(model.ID(after[0]), limit)
			},
			func(a *model.Announcement) []int64 { return []int64{int64(a.ID)} },
			func(list []*model.Announcement) []Announcement {
				return slicesx.Map(list, func(a *model.Announcement) Announcement { return showAnnouncement(tx, a) })
			},
		)
	})
}

// Withdraw stops an announcement, and removes it from the inboxes that it has reached.
func (s *Service) Withdraw(ctx context.Context, _ service.Caller, id model.ID) error {
	return s.store.Act(ctx, func(tx *store.Tx) error {
		entity := model.EntityAnnouncement.Of(id)
		if tx.Announcements.Get(id) == nil && !forum.IsDeleted(tx, entity) {
			return errAnnouncementNotFound
		}
		tx.Announcements.Delete(id)
		forum.MarkDeleted(tx, entity)
		return nil
	})
}

func announcementSubject(id model.ID) model.Subject {
	return model.Subject{Kind: model.KindAnnouncement, SubjectID: id}
}

func showAnnouncement(tx *store.Tx, a *model.Announcement) Announcement {
	unfinished := tx.JobStatesFrom(task.FanoutQueue, fanOutPath(announcementSubject(a.ID)))
	return Announcement{
		ID: a.ID, Title: a.Title, Body: model.Text(a.Body), URL: model.Text(a.URL), CreatedAt: a.CreatedAt,
		Audience: model.Text(a.Audience), Total: a.TotalCount, Unregistered: a.UnregisteredCount, Stored: a.StoredCount,
		Done: len(unfinished) == 0, Failed: slices.Contains(unfinished, model.JobDead),
	}
}
