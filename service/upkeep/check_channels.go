package upkeep

import (
	"context"
	"slices"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/inbox"
)

// checkChannels finds what would keep mail from a user, or keep a browser's address for nobody.
func (c *checker) checkChannels(ctx context.Context) (err error) {
	for users := (store.Range{}); users.Through < service.End && err == nil; {
		before := c.Drifted
		err = c.store.View(ctx, func(tx *store.Tx) error {
			users = store.NextRange(&tx.Inboxes, users.Through, task.RowsPerStep)
			auditChannels(tx, users, &c.CheckResult)
			return nil
		})
		if err == nil && c.repair && c.Drifted > before {
			err = c.store.Write(ctx, func(tx *store.Tx) error {
				auditChannels(tx, users, &CheckResult{Checked: map[string]int64{}})
				return nil
			})
		}
	}
	return err
}

// auditChannels sets things right in the Tx's rows, which checks them in a View and repairs them in a Write.
func auditChannels(tx *store.Tx, users store.Range, r *CheckResult) {
	boxes := store.RowsIn(&tx.Inboxes, users)
	auditDigests(tx, boxes, r)
	for _, subscription := range store.RowsIn(&tx.PushSubscriptions, users) {
		expect := r.row("push", subscription.ID, subscription.UserID)
		// An erasure deletes a user's subscriptions before their inbox.
		if tx.Inboxes.Get(subscription.UserID) == nil {
			expect("withoutUser", new(int64(1)), 0)
			tx.PushSubscriptions.Delete(subscription.Key())
		}
	}
}

// auditDigests drops each open digest that has no job to send it, since no other can start while it is open.
func auditDigests(tx *store.Tx, boxes []*model.Inbox, r *CheckResult) {
	open := slices.DeleteFunc(boxes, func(box *model.Inbox) bool { return box.DigestSince == 0 })
	if len(open) == 0 {
		return
	}
	origins := slicesx.Map(open, func(box *model.Inbox) string { return inbox.DigestOrigin(box.UserID, box.DigestSince) })
	live := tx.LiveOrigins(model.ChannelEmail, origins)
	for i, box := range open {
		expect := r.row("digest", box.UserID, 0)
		if !slices.Contains(live, origins[i]) {
			expect("withoutJob", new(int64(1)), 0)
			box.DigestSince = 0
		}
	}
}
