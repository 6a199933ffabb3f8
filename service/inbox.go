package service

import (
	"context"
	"slices"

	"tidings/internal/store"
	"tidings/model"
)

// Filter narrows a list of notifications. No Types means all of them.
type Filter struct {
	Types  []model.Type
	Unread bool
}

// Summary counts an inbox's items. Unseen is the badge: the unread items that came or grew since the
// user last looked.
type Summary struct {
	Seq    int64                      `json:"seq"`
	Unread int64                      `json:"unread"`
	Unseen int64                      `json:"unseen"`
	Types  map[model.Type]TypeSummary `json:"types"`
}

// TypeSummary counts the items of one type, and shows the newest.
type TypeSummary struct {
	Total  int64         `json:"total"`
	Unread int64         `json:"unread"`
	Latest *Notification `json:"latest"`
}

var errNotificationNotFound = model.Errorf(model.NotFound, "notification_not_found", "there is no such notification")

// shelves returns where the filter's items lie, between two seqs that are excluded. It leaves out
// what the tallies show to be empty.
func (f Filter) shelves(box *model.Inbox, above, below int64) (shelves []store.Shelf) {
	for _, t := range model.Types() {
		tally := box.Tallies[t]
		switch {
		case len(f.Types) > 0 && !slices.Contains(f.Types, t):
		case f.Unread && tally.Unread > 0:
			shelves = append(shelves, store.Shelf{Type: t, Above: max(above, tally.ReadThrough), Below: below})
		case !f.Unread && tally.Total > 0:
			shelves = append(shelves, store.Shelf{Type: t, Above: above, Below: below})
			if tally.Total > tally.Unread {
				shelves = append(shelves, store.Shelf{Type: t, MarkedRead: true, Above: above, Below: below})
			}
		}
	}
	return shelves
}

// viewInbox is view with the caller's inbox.
func viewInbox[R any](ctx context.Context, s *Service, caller Caller, read func(tx *store.Tx, box *model.Inbox) (R, error)) (R, error) {
	var result R
	err := s.store.View(ctx, func(tx *store.Tx) error {
		box, err := inboxOf(tx, caller)
		if err == nil {
			result, err = read(tx, box)
		}
		return err
	})
	return result, err
}

// changeInbox runs change with the caller's inbox locked. It counts as a delivery, so that an erasure
// waits for it, and finds any inbox or mute that it adds.
func (s *Service) changeInbox(ctx context.Context, caller Caller, change func(tx *store.Tx, box *model.Inbox) error) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		tx.BeginDelivery()
		box, err := inboxOf(tx, caller)
		if err != nil {
			return err
		}
		return change(tx, box)
	})
}

func inboxOf(tx *store.Tx, caller Caller) (*model.Inbox, error) {
	tx.Inboxes.Want(caller.UserID)
	if _, err := identify(tx, caller); err != nil {
		return nil, err
	}
	return tx.Inbox(caller.UserID), nil
}

// Notifications lists the caller's inbox, highest seq first.
func (s *Service) Notifications(ctx context.Context, caller Caller, filter Filter, p Paging) (Page[Notification], error) {
	return viewInbox(ctx, s, caller, func(tx *store.Tx, box *model.Inbox) (Page[Notification], error) {
		return paginate(p, []int64{end},
			func(after []int64, limit int) []store.Listed {
				return tx.ListShelves(box.UserID, filter.shelves(box, 0, after[0]), true, limit)
			},
			func(entry store.Listed) []int64 { return []int64{entry.Seq} },
			func(entries []store.Listed) []Notification { return s.showListed(tx, caller, entries) },
		)
	})
}

// Summary counts the caller's inbox.
func (s *Service) Summary(ctx context.Context, caller Caller) (Summary, error) {
	return viewInbox(ctx, s, caller, func(tx *store.Tx, box *model.Inbox) (Summary, error) {
		return s.summarize(tx, caller, box), nil
	})
}

func (s *Service) summarize(tx *store.Tx, caller Caller, box *model.Inbox) Summary {
	latest := map[model.Type]*Notification{}
	for _, item := range s.showListed(tx, caller, tx.ListShelves(box.UserID, Filter{}.shelves(box, 0, end), true, 1)) {
		if latest[item.Type] == nil {
			latest[item.Type] = &item
		}
	}
	summary := Summary{Seq: box.Seq, Types: map[model.Type]TypeSummary{}}
	for _, t := range model.Types() {
		tally := box.Tallies[t]
		summary.Unread += tally.Unread
		summary.Unseen += tally.Unseen
		summary.Types[t] = TypeSummary{Total: tally.Total, Unread: tally.Unread, Latest: latest[t]}
	}
	return summary
}

// Actors lists all the actors of one of the caller's items, newest first.
func (s *Service) Actors(ctx context.Context, caller Caller, id model.ID, p Paging) (Page[Actor], error) {
	return viewInbox(ctx, s, caller, func(tx *store.Tx, box *model.Inbox) (Page[Actor], error) {
		key := model.NotificationKey{UserID: box.UserID, ID: id}
		item := tx.Notifications.Get(key)
		if item == nil || item.Hidden || fallen(tx, []*model.Notification{item})[item] {
			return Page[Actor]{}, errNotificationNotFound
		}
		return paginate(p, []int64{end},
			func(after []int64, limit int) []*model.Notice {
				return tx.Actors([]model.NotificationKey{key}, after[0], limit)[key]
			},
			func(notice *model.Notice) []int64 { return []int64{notice.Seq} },
			func(notices []*model.Notice) []Actor { return showActors(tx, actorsOf(notices)) },
		)
	})
}
