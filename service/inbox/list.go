package inbox

import (
	"context"
	"fmt"
	"slices"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// Filter narrows a list of notifications. No Types means all of them.
type Filter struct {
	Types  []model.Type
	Unread bool
	PostID model.ID
}

func (s *Service) hasType(f Filter, number model.TypeNumber) bool {
	name, known := s.types.byNumber[number]
	return known && (len(f.Types) == 0 || slices.Contains(f.Types, name))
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

// ranges returns where the filter's items lie, between two seqs that are excluded. It leaves out
// what the tallies show to be empty.
func (s *Service) ranges(f Filter, box *model.Inbox, above, below int64) (ranges []store.IndexRange) {
	for t, tally := range box.Tallies.All() {
		switch {
		case !s.hasType(f, t):
		case f.Unread && tally.Unread > 0:
			ranges = append(ranges, store.IndexRange{Type: t, Above: max(above, tally.ReadThrough), Below: below})
		case !f.Unread && tally.Total > 0:
			ranges = append(ranges, store.IndexRange{Type: t, Above: above, Below: below})
			if tally.Total > tally.Unread {
				ranges = append(ranges, store.IndexRange{Type: t, MarkedRead: true, Above: above, Below: below})
			}
		}
	}
	return ranges
}

// Notifications lists the caller's inbox, highest seq first.
func (s *Service) Notifications(ctx context.Context, caller service.Caller, filter Filter, p service.Paging) (service.Encoded[service.Page[Notification]], error) {
	if err := s.types.Check(filter.Types...); err != nil {
		return nil, err
	}
	question := fmt.Sprintf("list %v %v %d %q %d %d", filter.Types, filter.Unread, filter.PostID, p.Cursor, p.Limit, p.Number)
	return view(ctx, s, func(tx *store.Tx) (service.Encoded[service.Page[Notification]], error) {
		return cachedAnswer(tx, caller, question, func(box *model.Inbox) (service.Page[Notification], error) {
			return s.list(tx, caller, box, filter, p)
		})
	})
}

func (s *Service) list(tx *store.Tx, caller service.Caller, box *model.Inbox, filter Filter, p service.Paging) (service.Page[Notification], error) {
	fetch := func(after []int64, limit int) []store.IndexEntry {
		return tx.ListRanges(box.UserID, s.ranges(filter, box, 0, after[0]), true, limit)
	}
	count := func() int64 { return s.count(filter, box) }
	if filter.PostID != 0 {
		entries := s.entriesOnPost(tx, box, filter)
		count = func() int64 { return int64(len(entries)) }
		fetch = func(after []int64, _ int) []store.IndexEntry {
			return slices.DeleteFunc(slices.Clone(entries), func(entry store.IndexEntry) bool { return entry.Seq >= after[0] })
		}
	}
	page, err := service.Paginate(p, []int64{service.End}, fetch,
		func(entry store.IndexEntry) []int64 { return []int64{entry.Seq} },
		func(entries []store.IndexEntry) []Notification { return s.presentEntries(tx, caller, entries) },
	)
	page.Total = p.Total(count)
	return page, err
}

// count adds up the tallies of a filter that names no post.
func (s *Service) count(f Filter, box *model.Inbox) (total int64) {
	for t, tally := range box.Tallies.All() {
		switch {
		case !s.hasType(f, t):
		case f.Unread:
			total += tally.Unread
		default:
			total += tally.Total
		}
	}
	return total
}

// Summary counts the caller's inbox.
func (s *Service) Summary(ctx context.Context, caller service.Caller) (service.Encoded[Summary], error) {
	return view(ctx, s, func(tx *store.Tx) (service.Encoded[Summary], error) { return s.cachedSummary(tx, caller) })
}

func (s *Service) cachedSummary(tx *store.Tx, caller service.Caller) (service.Encoded[Summary], error) {
	return cachedAnswer(tx, caller, "summary", func(box *model.Inbox) (Summary, error) { return s.summarize(tx, caller, box), nil })
}

func (s *Service) summarize(tx *store.Tx, caller service.Caller, box *model.Inbox) Summary {
	latest := map[model.Type]*Notification{}
	for _, item := range s.presentEntries(tx, caller, tx.ListRanges(box.UserID, s.ranges(Filter{}, box, 0, service.End), true, 1)) {
		if latest[item.Type] == nil {
			latest[item.Type] = &item
		}
	}
	summary := Summary{Seq: box.Seq, Types: map[model.Type]TypeSummary{}}
	for _, t := range s.types.names {
		tally := box.Tallies.Get(s.types.numbers[t])
		summary.Unread += tally.Unread
		summary.Unseen += tally.Unseen
		summary.Types[t] = TypeSummary{Total: tally.Total, Unread: tally.Unread, Latest: latest[t]}
	}
	return summary
}

// Actors lists all the actors of one of the caller's items, newest first.
func (s *Service) Actors(ctx context.Context, caller service.Caller, id model.ID, p service.Paging) (service.Page[forum.Actor], error) {
	return viewInbox(ctx, s, caller, func(tx *store.Tx, box *model.Inbox) (service.Page[forum.Actor], error) {
		key := model.NotificationKey{UserID: box.UserID, ID: id}
		item := tx.Notifications.Get(key)
		if item == nil || item.Hidden || s.types.byNumber[item.Type] == "" || unavailable(tx, []*model.Notification{item})[item] {
			return service.Page[forum.Actor]{}, errNotificationNotFound
		}
		return service.Paginate(p, []int64{service.End},
			func(after []int64, limit int) []*model.Delivery {
				return tx.Actors([]model.NotificationKey{key}, after[0], limit)[key]
			},
			func(delivery *model.Delivery) []int64 { return []int64{delivery.Seq} },
			func(deliveries []*model.Delivery) []forum.Actor { return forum.Read(tx).Actors(actorsOf(deliveries)) },
		)
	})
}
