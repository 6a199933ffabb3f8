package inbox

import (
	"context"
	"fmt"

	"golang.org/x/time/rate"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
)

// fanOut tells many users of an activity, in id order. It reaches those who joined before the activity
// and are still there at their turn.
type fanOut struct {
	Activity   activity     `json:"Cause"`
	Recipients recipientSet `json:"Crowd"`
	// UserIDs holds the listed recipients who are left, and Part says which part of the list this is.
	UserIDs []model.ID `json:",omitempty"`
	Part    int
	After   model.ID
	// Passed counts the recipients up to After.
	Passed int64 `json:",omitempty"`

	service *Service
	// reached is how many the last step took.
	reached int
}

// fanoutLimiter's burst is the size of a step: a tenth of a second's worth under a cap, to keep the
// flow even.
func fanoutLimiter(perSecond int) *rate.Limiter {
	if perSecond == 0 {
		return rate.NewLimiter(rate.Inf, task.RowsPerStep)
	}
	return rate.NewLimiter(rate.Limit(perSecond), min(task.RowsPerStep, max(perSecond/10, 1)))
}

func (f *fanOut) Spec() task.Spec {
	return task.Spec{Name: "fan-out", Kind: task.FillsInboxes, Origin: fmt.Sprintf("%s/%d", fanOutPath(f.Activity.Subject), f.Part)}
}

func fanOutPath(subject model.Subject) string {
	return fmt.Sprintf("fan-out/%d/%d", subject.Kind, subject.SubjectID)
}

func (f *fanOut) Step(tx *store.Tx) (bool, error) {
	tx.BeginDelivery()
	forum.Read(tx).Preload(f.Activity.ref(0))
	f.service.preloadLookupOfPost(tx, f.Activity.PostID)
	if isRemoved(tx, f.Activity.ref(0), f.Activity.Time) {
		return true, nil
	}
	size := f.service.fanout.Burst()
	next := f.nextRecipients(tx, size)
	deliveries := f.deliveriesTo(next)
	stored := len(f.service.deliver(tx, deliveries).joined)
	if stored > 0 && f.Activity.Kind == model.KindAnnouncement {
		tx.AddStored(f.Activity.SubjectID, stored)
	}
	f.reached = len(deliveries)
	return len(next) < size, nil
}

// AfterStep keeps to the fan-out rate.
func (f *fanOut) AfterStep(ctx context.Context) error {
	f.service.opts.Metrics.FanoutReached.Add(float64(f.reached))
	return f.service.fanout.WaitN(ctx, f.reached)
}

// nextRecipients returns the next recipients, and moves past them.
func (f *fanOut) nextRecipients(tx *store.Tx, limit int) (next []store.Recipient) {
	switch f.Recipients {
	case watchers:
		next = tx.WatchersOf(f.Activity.PostID, f.After, limit)
	case followers:
		next = tx.FollowersOf(f.Activity.ActorID, f.After, limit)
	case everyone:
		next = tx.Everyone(f.After, limit)
	default:
		limit = min(limit, len(f.UserIDs))
		next = slicesx.Map(f.UserIDs[:limit], func(id model.ID) store.Recipient { return store.Recipient{UserID: id, Since: f.Activity.Time} })
		f.UserIDs = f.UserIDs[limit:]
	}
	if len(next) > 0 {
		f.After = next[len(next)-1].UserID
		f.Passed += int64(len(next))
	}
	return next
}

func (f *fanOut) deliveriesTo(next []store.Recipient) []plannedDelivery {
	as := model.TypeAnnouncement
	switch f.Recipients {
	case watchers:
		as = model.TypeComment
	case followers:
		as = model.TypePost
	default:
	}
	deliveries := make([]plannedDelivery, 0, len(next))
	for _, m := range next {
		if m.Since != 0 && m.Since <= f.Activity.Time && m.UserID != f.Activity.ActorID {
			deliveries = append(deliveries, plannedDelivery{activity: f.Activity, to: m.UserID, as: as})
		}
	}
	return deliveries
}
