package service

import (
	"fmt"

	"golang.org/x/time/rate"

	"tidings/internal/store"
	"tidings/model"
)

// fanOut tells a crowd of a cause, in id order. It reaches those who joined before the cause and
// are still there at their turn.
type fanOut struct {
	Cause cause
	Crowd crowd
	// UserIDs holds those who are left of a listed crowd, and Part says which part of it this is.
	UserIDs []model.ID `json:",omitempty"`
	Part    int
	After   model.ID

	// reached is how many the last step took.
	reached int
}

// fanoutLimiter's burst is the size of a step: a tenth of a second's worth under a cap, to keep the
// flow even.
func fanoutLimiter(perSecond int) *rate.Limiter {
	if perSecond == 0 {
		return rate.NewLimiter(rate.Inf, chunk)
	}
	return rate.NewLimiter(rate.Limit(perSecond), min(chunk, max(perSecond/10, 1)))
}

func (f *fanOut) spec() spec {
	return spec{name: "fan-out", scope: fillsInboxes, origin: fmt.Sprintf("%s/%d", fanOutPath(f.Cause.Subject), f.Part)}
}

func fanOutPath(subject model.Subject) string {
	return fmt.Sprintf("fan-out/%d/%d", subject.Kind, subject.SubjectID)
}

func (f *fanOut) step(s *Service, tx *store.Tx) (bool, error) {
	tx.BeginDelivery()
	if wantFacts(tx, 0, &f.Cause); causeDeleted(tx, 0, &f.Cause) {
		return true, nil
	}
	size := s.fanout.Burst()
	members := f.next(tx, size)
	deliveries := f.deliveriesTo(members)
	if stored := len(s.deliver(tx, deliveries).joined); stored > 0 && f.Cause.Kind == model.KindAnnouncement {
		tx.AddStored(f.Cause.SubjectID, stored)
	}
	f.reached = len(deliveries)
	return len(members) < size, nil
}

// next returns the next members of the crowd, and moves past them.
func (f *fanOut) next(tx *store.Tx, limit int) (members []store.Member) {
	switch f.Crowd {
	case watchers:
		members = tx.WatchersOf(f.Cause.PostID, f.After, limit)
	case followers:
		members = tx.FollowersOf(f.Cause.ActorID, f.After, limit)
	case everyone:
		members = tx.Everyone(f.After, limit)
	default:
		limit = min(limit, len(f.UserIDs))
		members = each(f.UserIDs[:limit], func(id model.ID) store.Member { return store.Member{UserID: id, Since: f.Cause.Time} })
		f.UserIDs = f.UserIDs[limit:]
	}
	if len(members) > 0 {
		f.After = members[len(members)-1].UserID
	}
	return members
}

func (f *fanOut) deliveriesTo(members []store.Member) []delivery {
	as := model.TypeAnnouncement
	switch f.Crowd {
	case watchers:
		as = model.TypeComment
	case followers:
		as = model.TypePost
	default:
	}
	deliveries := make([]delivery, 0, len(members))
	for _, m := range members {
		if m.Since != 0 && m.Since <= f.Cause.Time && m.UserID != f.Cause.ActorID {
			deliveries = append(deliveries, delivery{cause: f.Cause, to: m.UserID, as: as})
		}
	}
	return deliveries
}
