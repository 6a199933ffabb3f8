package inbox

import (
	"cmp"
	"context"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/internal/commit"
	"tidings/service/internal/validate"
)

// ReadInput names the items to mark read: either by id, or all through a seq or on a post. A type narrows the
// last two, and they can go together.
type ReadInput struct {
	IDs     []model.ID  `json:"ids"`
	Through *int64      `json:"through"`
	Type    *model.Type `json:"type"`
	PostID  model.ID    `json:"postId"`
}

// SeenInput is the highest seq that the user has been shown.
type SeenInput struct {
	Through *int64 `json:"through"`
}

// MarkRead marks items read. Whatever came or grew after Through stays unread.
func (s *Service) MarkRead(ctx context.Context, caller service.Caller, in ReadInput) (service.Encoded[Summary], error) {
	if in.Type != nil {
		if err := s.types.Check(*in.Type); err != nil {
			return nil, err
		}
	}
	switch {
	case in.IDs == nil && in.PostID != 0:
		err := s.changeInbox(ctx, caller, func(tx *store.Tx, box *model.Inbox) error {
			reading := &readPost{UserID: box.UserID, PostID: in.PostID, Through: *cmp.Or(in.Through, &box.Seq), Before: service.End}
			if in.Type != nil {
				reading.Type = new(s.types.numbers[*in.Type])
			}
			return task.Start(tx, reading)
		})
		if err != nil {
			return nil, err
		}
		return s.Summary(ctx, caller)
	case in.IDs != nil && in.Through == nil && in.Type == nil && in.PostID == 0:
		if err := validate.IDs("ids", in.IDs, validate.MaxIDsPerRequest); err != nil {
			return nil, err
		}
		return s.mark(ctx, caller, itemKeys(caller.UserID, in.IDs), func(_ *store.Tx, box *model.Inbox, items []*model.Notification) {
			for _, item := range items {
				box.MarkRead(item)
			}
		})
	case in.IDs == nil && in.Through != nil:
		return s.moveMarks(ctx, caller, *in.Through, func(box *model.Inbox, through int64) {
			for name, number := range s.types.numbers {
				if tally := box.Tallies.Get(number); through > tally.ReadThrough && (in.Type == nil || *in.Type == name) {
					tally.ReadThrough = through
					box.Tallies.Set(number, tally)
				}
			}
		})
	}
	return nil, model.Errorf(model.Invalid, "invalid_field", "give either ids alone, or through or postId with or without a type")
}

// MarkSeen clears the badge through a seq, and leaves the items unread.
func (s *Service) MarkSeen(ctx context.Context, caller service.Caller, in SeenInput) (service.Encoded[Summary], error) {
	if in.Through == nil {
		return nil, validate.Missing("through")
	}
	return s.moveMarks(ctx, caller, *in.Through, func(box *model.Inbox, through int64) {
		box.SeenThrough = max(box.SeenThrough, through)
	})
}

// Dismiss removes an item from the caller's inbox for good.
func (s *Service) Dismiss(ctx context.Context, caller service.Caller, id model.ID) error {
	return s.changeInbox(ctx, caller, func(tx *store.Tx, box *model.Inbox) error {
		item := tx.Notifications.Get(model.NotificationKey{UserID: box.UserID, ID: id})
		if item == nil {
			return errNotificationNotFound
		}
		box.Dismiss(item)
		return nil
	})
}

func itemKeys(user model.ID, ids []model.ID) []model.NotificationKey {
	return slicesx.Map(ids, func(id model.ID) model.NotificationKey { return model.NotificationKey{UserID: user, ID: id} })
}

// mark changes the caller's inbox and some of its items, in a commit that it shares with other users' marks.
func (s *Service) mark(ctx context.Context, caller service.Caller, keys []model.NotificationKey, change func(*store.Tx, *model.Inbox, []*model.Notification)) (service.Encoded[Summary], error) {
	preload := func(tx *store.Tx) {
		tx.Inboxes.Preload(caller.UserID)
		forum.PreloadUser(tx, caller.UserID)
		for _, key := range keys {
			tx.Notifications.Preload(key)
		}
	}
	_, err := commit.Do(ctx, s.marks, preload, func(tx *store.Tx) (struct{}, error) {
		if err := forum.Read(tx).CheckCaller(caller); err != nil {
			return struct{}{}, err
		}
		items := tx.Notifications.GetAll(keys)
		if len(items) < len(keys) {
			return struct{}{}, errNotificationNotFound
		}
		change(tx, tx.Inbox(caller.UserID), items)
		return struct{}{}, nil
	})
	if err != nil {
		return nil, err
	}
	return s.Summary(ctx, caller)
}

// moveMarks moves watermarks, never past the last seq, and then counts what lies above them. No item is
// rewritten, so marking a vast inbox costs no more than marking a small one.
func (s *Service) moveMarks(ctx context.Context, caller service.Caller, through int64, move func(box *model.Inbox, through int64)) (service.Encoded[Summary], error) {
	if through < 0 {
		return nil, model.Errorf(model.Invalid, "invalid_field", "through cannot be negative")
	}
	moved := func(tx *store.Tx, before model.Inbox) model.Inbox {
		after := before
		move(&after, min(through, after.Seq))
		if after != before {
			after.Version++
			recount(tx, &after, &before)
		}
		return after
	}
	// The counting is done ahead, under no lock. Pages send the same marks again and again, and those
	// turn out to need no write.
	var before, after model.Inbox
	summary, err := view(ctx, s, func(tx *store.Tx) (service.Encoded[Summary], error) {
		before = *tx.Inbox(caller.UserID)
		after = moved(tx, before)
		if after != before {
			return nil, nil
		}
		return s.cachedSummary(tx, caller)
	})
	if err != nil || after == before {
		return summary, err
	}
	return s.mark(ctx, caller, nil, func(tx *store.Tx, box *model.Inbox, _ []*model.Notification) {
		if *box == before { // Every change to an item raises the version.
			*box = after
		} else {
			*box = moved(tx, *box)
		}
	})
}

// recount counts again what lies above each watermark that has moved.
func recount(tx *store.Tx, box, before *model.Inbox) {
	tallies := make([]model.Tally, box.Tallies.Len())
	var marks []store.Watermark
	var counters []*int64
	ask := func(t model.TypeNumber, counter *int64, from, to int64) {
		if *counter > 0 && to > from {
			marks, counters = append(marks, store.Watermark{Type: t, Seq: to}), append(counters, counter)
		}
	}
	for t, tally := range box.Tallies.All() {
		tallies[t] = tally
		wasThrough := before.Tallies.Get(t).ReadThrough
		ask(t, &tallies[t].Unread, wasThrough, tally.ReadThrough)
		ask(t, &tallies[t].Unseen, max(wasThrough, before.SeenThrough), max(tally.ReadThrough, box.SeenThrough))
	}
	for i, count := range tx.CountAbove(box, marks) {
		*counters[i] = count
	}
	for t, tally := range tallies {
		box.Tallies.Set(model.TypeNumber(t), tally)
	}
}
