package upkeep

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// inboxesPerView keeps a snapshot short, since an inbox may hold many items.
const inboxesPerView = 100

// itemsPerRepair is low because recounting an item costs a statement, under its inbox's lock.
const itemsPerRepair = 100

func (c *checker) checkInboxes(ctx context.Context) (err error) {
	for users := (store.Range{}); users.Through < service.End && err == nil; {
		var found inboxAudit
		err = c.store.View(ctx, func(tx *store.Tx) error {
			users = store.NextRange(&tx.Inboxes, users.Through, inboxesPerView)
			found = auditInboxes(tx, users, &c.CheckResult)
			return nil
		})
		if err == nil && c.repair {
			err = c.repairInboxes(ctx, users, found)
		}
	}
	return err
}

// inboxAudit is what must be repaired in some inboxes.
type inboxAudit struct {
	// seqs holds the highest seq of each inbox that has drift.
	seqs map[model.ID]int64
	// items holds the wrong items, or so many of them as memory allows.
	items []model.NotificationKey
}

const maxWrongItems = 100_000

func auditInboxes(tx *store.Tx, users store.Range, r *CheckResult) inboxAudit {
	found := inboxAudit{seqs: map[model.ID]int64{}}
	recounted := map[model.ID]*model.Inbox{}
	for _, box := range store.RowsIn(&tx.Inboxes, users) {
		fresh := *box
		for t, tally := range box.Tallies.All() {
			fresh.Tallies.Set(t, model.Tally{ReadThrough: tally.ReadThrough})
		}
		recounted[box.UserID] = &fresh
	}
	// An erased user's inbox is taken apart with no regard for its counters.
	erased := tx.ErasedIn(users)
	tx.RecountItems(users, func(item model.Notification, actors int64) {
		if erased[item.UserID] > 0 {
			return
		}
		box := cmp.Or(recounted[item.UserID], &model.Inbox{UserID: item.UserID})
		recounted[item.UserID] = box
		if auditItem(&item, actors, r) && len(found.items) < maxWrongItems {
			found.items = append(found.items, item.NotificationKey)
		}
		box.Count(&item, +1)
		box.Seq = max(box.Seq, item.Seq)
	})
	for _, key := range found.items {
		found.seqs[key.UserID] = recounted[key.UserID].Seq
	}

	types := tx.NotificationTypes()
	wrongSubtotals := tx.RepairSubtotals(users)
	for _, user := range slices.Sorted(maps.Keys(recounted)) {
		if erased[user] > 0 {
			continue
		}
		before, box, actual, expect := r.Drifted, tx.Inbox(user), recounted[user], r.row("inbox", user, 0)
		expect("seq", &box.Seq, actual.Seq)
		expect("wrongSubtotals", new(wrongSubtotals[user]), 0)
		for _, t := range types {
			if tally, want := box.Tallies.Get(t.Number), actual.Tallies.Get(t.Number); tally != want {
				expect(t.Name.String()+".total", &tally.Total, want.Total)
				expect(t.Name.String()+".unread", &tally.Unread, want.Unread)
				expect(t.Name.String()+".unseen", &tally.Unseen, want.Unseen)
			}
		}
		if r.Drifted > before {
			found.seqs[user] = actual.Seq
		}
	}
	return found
}

// auditItem sets an item right, and reports whether it was wrong.
func auditItem(item *model.Notification, actors int64, r *CheckResult) bool {
	before, hidden, expect := r.Drifted, flag(item.Hidden), r.row("notification", item.ID, item.UserID)
	item.Hidden = item.Dismissed || item.Away || actors == 0
	expect("actorCount", &item.ActorCount, actors)
	expect("hidden", &hidden, flag(item.Hidden))
	return r.Drifted > before
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// repairInboxes repairs the items first, since the tallies count the ones that are not hidden.
func (c *checker) repairInboxes(ctx context.Context, users store.Range, found inboxAudit) error {
	unreported := &CheckResult{Checked: map[string]int64{}}
	for keys := range slices.Chunk(found.items, itemsPerRepair) {
		err := c.store.Write(ctx, func(tx *store.Tx) error {
			for _, item := range tx.LockItems(keys) {
				auditItem(item, tx.RecountActors(item.NotificationKey), unreported)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for user, seq := range found.seqs {
		if err := c.store.Write(ctx, func(tx *store.Tx) error { return repairInbox(tx, user, seq) }); err != nil {
			return err
		}
	}
	if len(found.items) < maxWrongItems {
		return nil
	}
	err := c.store.View(ctx, func(tx *store.Tx) error {
		found = auditInboxes(tx, users, unreported)
		return nil
	})
	if err != nil {
		return err
	}
	return c.repairInboxes(ctx, users, found)
}

// repairInbox counts on the index alone, so it holds the lock briefly even for a vast inbox.
func repairInbox(tx *store.Tx, user model.ID, seq int64) error {
	tx.BeginDelivery()
	tx.Inboxes.Preload(user)
	if forum.IsDeleted(tx, model.EntityUser.Of(user)) {
		return nil
	}
	box := tx.Inbox(user)
	box.Seq = max(box.Seq, seq)
	box.Version++
	tx.RepairSubtotals(store.Range{After: user - 1, Through: user})
	for _, stored := range tx.NotificationTypes() {
		t, tally := stored.Number, box.Tallies.Get(stored.Number)
		counts := tx.RecountRanges(user, []store.IndexRange{
			{Type: t, Below: service.End},
			{Type: t, Below: service.End, MarkedRead: true},
			{Type: t, Below: service.End, Above: tally.ReadThrough},
			{Type: t, Below: service.End, Above: max(tally.ReadThrough, box.SeenThrough)},
		})
		tally.Total, tally.Unread, tally.Unseen = counts[0]+counts[1], counts[2], counts[3]
		box.Tallies.Set(t, tally)
	}
	return nil
}
