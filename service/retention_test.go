package service_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// settleLongAgo delivers what has been fired as if it had happened two days ago.
func (f *site) settleLongAgo() {
	events := f.take()
	for i := range events {
		events[i].Time = events[i].Time.Add(-48 * time.Hour)
	}
	copy(f.fired[len(f.fired)-len(events):], events)
	f.ok(nil, f.Receive(f.ctx, events))
}

func TestRetentionDeletesOldItemsForGood(t *testing.T) {
	f := newSite(t)
	f.atOnce(600, func(user model.ID) error {
		return failure(f.AddComment(f.ctx, as(user), 1, forum.CommentInput{CommentText: forum.CommentText{Content: "old"}}))
	})
	f.like(bob, firstPost, true)
	f.follow(bob, ann, true)
	f.settleLongAgo()
	f.like(cat, firstPost, true) // This keeps an old item alive.
	f.follow(bob, ann, false)    // These leave a recent notice on an old item.
	f.follow(bob, ann, true)
	f.settle()
	f.readThrough(ann, 300)

	require.NoError(t, f.ExpireNotifications(f.ctx))
	require.Empty(t, f.jobs(task.SweepQueue), "nothing expires by default")
	require.Equal(t, 602, f.count("notifications"))

	f.start(t, func(opts *settings) { opts.inbox.Retention = 240 * time.Minute })
	require.NoError(t, f.ExpireNotifications(f.ctx))
	f.runTasks()
	f.exact()
	left := f.items(ann)
	require.Len(t, left, 1)
	assert.Equal(t, []model.ID{cat, bob}, idsOf(left[0].Actors))
	assert.Equal(t, 1, f.count("notifications"))
	assert.Equal(t, 3, f.count("notices"), "the item's two, and the recent follow's")

	f.replay()
	assert.Equal(t, left, f.items(ann))
}

func TestOneWorkerAPeriodStartsTheWalk(t *testing.T) {
	f := emptySite(t, func(opts *settings) { opts.inbox.Retention = 90 * 24 * time.Hour })
	walks := 0
	for range 5 {
		require.NoError(t, f.ExpireNotifications(f.ctx))
		walks += len(f.jobs(task.SweepQueue))
		f.runTasks()
	}
	assert.Contains(t, []int{1, 2}, walks, "a period may end during the test")
}

func TestOnlyOldReceiptsExpire(t *testing.T) {
	f := newSite(t)
	for _, key := range []string{"old", "new"} {
		f.ok(f.db.ExecContext(f.ctx, "UPDATE receipts SET created_at = ?", model.Now().Add(-25*time.Hour)))
		f.ok(f.AddComment(f.ctx, service.Caller{UserID: bob, IdempotencyKey: key}, 1, forum.CommentInput{CommentText: forum.CommentText{Content: key}}))
	}
	require.NoError(t, f.ExpireIdempotencyKeys(f.ctx))
	assert.Equal(t, 1, f.count("receipts"))
	assert.Equal(t, 1, f.count("receipts WHERE created_at > ?", model.Now().Add(-time.Hour)))
}
