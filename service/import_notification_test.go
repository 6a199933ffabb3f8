package service_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/transfer"
)

var longAgo = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)

// The parts of a notification line that say what happened.
const (
	likedPost    = `"type":"like","entityType":1,"entityId":1,"postId":1`
	followed     = `"type":"follow","entityType":3,"entityId":1,"postId":0`
	commented    = `"type":"comment","entityType":1,"entityId":1,"postId":1`
	unread, read = 0, 1
)

// past returns the line of a notification to ann, which is dated as many minutes after longAgo as its id.
func past(id int, actor model.ID, what string, read int) string {
	at := longAgo.Add(time.Duration(id) * time.Minute)
	return fmt.Sprintf(`{"kind":"notification","id":%d,"userId":1,"actorId":%d,%s,"read":%d,"createdAt":%d}`, id, actor, what, read, at.Unix())
}

func shuffled(lines []string) []string {
	rand.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return lines
}

func TestPastNotificationsKeepTheirOrderDatesAndReadState(t *testing.T) {
	f := newSite(t, withWebhooks)
	lines := shuffled([]string{
		past(1, bob, likedPost, read),
		past(2, cat, likedPost, unread),
		past(3, dan, likedPost, read),
		past(4, 5, likedPost, unread),
		past(5, bob, likedPost, unread), // The forum tells of a like again after an unlike.
		past(6, bob, followed, read),
		past(7, bob, commented, read),
		past(8, bob, commented, unread),
		past(9, cat, `"type":"comment","entityType":2,"entityId":30,"postId":1,"commentId":31`, unread),
		past(10, ann, likedPost, unread),
	})
	assert.Equal(t, transfer.ImportResult{Added: 8, Present: 1, LeftOut: 1}, f.loadAll(lines...))
	f.expect(ann,
		"reply p1 c31 by [3]", "comment p1 by [2]", "comment p1 by [2] read", "follow by [2] read", "like p1 by [5 3]", "like p1 by [4 2] read")
	items := f.items(ann)
	assert.Equal(t, longAgo.Add(2*time.Minute), items[4].CreatedAt.Std())
	assert.Equal(t, longAgo.Add(4*time.Minute), items[4].UpdatedAt.Std())
	assert.EqualValues(t, 3, f.summary(ann).Unseen, "the badge goes on where the forum's stopped")
	assert.Empty(t, f.take())
	assert.Empty(t, f.jobs(channel.WebhookName))

	f.ok(nil, f.Dismiss(f.ctx, as(ann), items[1].ID))
	f.readThrough(ann, items[3].Seq)
	before := f.export()
	assert.Equal(t, transfer.ImportResult{Present: 9, LeftOut: 1}, f.loadAll(shuffled(lines)...))
	assert.Equal(t, before, f.export())
}

func TestLiveEventsContinuePastNotifications(t *testing.T) {
	f := newSite(t, withWebhooks)
	lines := []string{
		past(1, bob, likedPost, unread), past(2, cat, likedPost, read), past(3, bob, followed, unread), past(4, bob, commented+`,"commentId":9`, read),
	}
	f.loadAll(lines...)
	f.receive(f.foreign(
		`{"topic":"like","userId":2,"entityType":1,"entityId":1,"entityUserId":1}`,
		`{"topic":"follow","userId":2,"entityType":3,"entityId":1,"entityUserId":1}`,
		`{"topic":"comment","userId":2,"entityType":1,"entityId":1,"entityUserId":1,"data":{"commentId":9}}`,
	)...)
	f.expect(ann, "comment p1 c9 by [2] read", "follow by [2]", "like p1 by [3] read", "like p1 by [2]")
	assert.Empty(t, f.jobs(channel.WebhookName))

	f.like(dan, firstPost, true)
	f.settle()
	f.receive(f.foreign(
		`{"topic":"unlike","userId":3,"entityType":1,"entityId":1,"entityUserId":1}`,
		`{"topic":"unfollow","userId":2,"entityType":3,"entityId":1,"entityUserId":1}`,
		`{"topic":"delete","entityType":2,"entityId":9}`,
	)...)
	f.runTasks()
	f.expect(ann, "like p1 by [4 2]")
	assert.Equal(t, transfer.ImportResult{Present: 3, Deleted: 1}, f.loadAll(lines...))
	f.expect(ann, "like p1 by [4 2]")
}

func TestPastNotificationsGoAboveLiveItemsAndLeaveTheirMarks(t *testing.T) {
	f := newSite(t)
	f.like(bob, firstPost, true)
	f.follow(bob, ann, true)
	f.settle()
	f.ok(f.MarkRead(f.ctx, as(ann), inbox.ReadInput{Through: new(int64(2)), Type: new(model.TypeFollow)}))

	result := f.loadAll(past(1, bob, likedPost, read), past(2, cat, likedPost, read), past(3, cat, followed, read), past(4, dan, followed, unread))
	assert.Equal(t, transfer.ImportResult{Added: 3, Present: 1}, result)
	f.expect(ann, "follow by [4]", "follow by [3 2] read", "like p1 by [3] read", "like p1 by [2]")
	assert.EqualValues(t, 2, f.summary(ann).Unseen)
}

func TestAPastNotificationNamesTheForumsCommentUnlessItSaysOtherwise(t *testing.T) {
	f := newSite(t)
	f.loadAll(
		`{"kind":"comment","id":7,"postId":1,"authorId":2,"content":"ours"}`,
		past(1, bob, commented+`,"commentId":7`, unread),
		past(2, bob, commented+`,"commentId":7,"commentSource":"tidings"`, unread),
	)
	items := f.items(ann)
	require.Len(t, items, 2)
	assert.Equal(t, []model.Text{"ours", ""}, []model.Text{items[0].Excerpt, items[1].Excerpt})
}

func TestPastNotificationsArePutAwayWhileTheyMayNotBeShown(t *testing.T) {
	f := newSite(t)
	f.restrict(1, "staff")
	f.suspend(cat, true)
	f.ok(f.Mute(f.ctx, as(ann), dan, true))
	f.prefer(ann, model.TypeFollow, inbox.Switches{"inbox": new(false)})
	f.settle()
	toStranger := strings.Replace(past(5, bob, commented, unread), `"userId":1`, `"userId":9`, 1)
	f.loadAll(past(1, bob, likedPost, read), past(2, bob, followed, unread), past(3, cat, followed, unread), past(4, dan, followed, unread), toStranger)
	f.expect(ann, "follow by [2]")
	f.expect(9)

	f.admit(ann, "staff")
	f.suspend(cat, false)
	f.ok(f.Mute(f.ctx, as(ann), dan, false))
	f.loadAll(`{"kind":"user","id":9,"username":"eve","audiences":["staff"]}`)
	f.settle()
	f.expect(ann, "follow by [4 3 2]", "like p1 by [2] read")
	f.expect(9, "comment p1 by [2]")

	f.loadAll(strings.Replace(toStranger, `"userId":9`, `"userId":10`, 1))
	f.ok(f.PutUser(f.ctx, backend, 10, forum.UserInput{Username: model.Some("fay"), Audiences: model.Some([]string{"staff"})}))
	f.settle()
	f.expect(10, "comment p1 by [2]")
}

// declaredTypes returns the types that withDeclaredTypes declares.
func (f *site) declaredTypes() *inbox.Types {
	var opts settings
	withDeclaredTypes(&opts)
	return must(inbox.LoadTypes(f.ctx, f.store, opts.types))
}

func TestPastNotificationsOfDeclaredTypesKeepTheirData(t *testing.T) {
	f := newSite(t, withDeclaredTypes)
	message := func(words string) string {
		return `"type":"message","entityType":9,"entityId":5,"data":{"words":"` + words + `"}`
	}
	file := strings.Join([]string{
		past(3, bob, message("new"), unread), past(2, bob, message("old"), read), past(1, 0, `"type":"badge","data":{"badge":"gold"}`, read),
	}, "\n")
	for _, want := range []transfer.ImportResult{{Added: 3}, {Present: 3}} {
		result, _ := f.loadWith(transfer.ImportOptions{Types: f.declaredTypes()}, file)
		assert.Equal(t, want, result)
		f.expect(ann, "message by [2]", "badge read")
	}
	items := f.items(ann)
	assert.Equal(t, []string{"bob wrote: new", "You earned the gold badge"}, []string{items[0].Text, items[1].Text})

	f.receive(f.foreign(messageFrom(bob, "unmessage", ""))...)
	f.expect(ann, "badge read")
}

func TestNotificationsPastTheRetentionAreLeftOut(t *testing.T) {
	f := newSite(t)
	retention := time.Since(longAgo.Add(time.Hour))
	result, _ := f.loadWith(transfer.ImportOptions{Retention: retention}, past(1, bob, followed, read)+"\n"+past(600, cat, followed, read))
	assert.Equal(t, transfer.ImportResult{Added: 1, LeftOut: 1}, result)
	f.expect(ann, "follow by [3] read")
}

// loadHalf imports a file, and stops after so many commits.
func (f *site) loadHalf(file string, commits int) {
	ctx, stop := context.WithCancel(f.ctx)
	defer stop()
	_, err := transfer.Import(ctx, f.store, strings.NewReader(file), transfer.ImportOptions{Progress: func(int64, int64) {
		if commits--; commits == 0 {
			stop()
		}
	}})
	require.ErrorIs(f.t, err, context.Canceled)
	f.exact()
}

func TestAStoppedImportOfNotificationsEndsTheSame(t *testing.T) {
	var lines []string
	for id := 1; id <= 4500; id++ {
		lines = append(lines, past(id, model.ID(100+id), []string{likedPost, followed, commented}[id%3], id%7%2))
	}
	file := strings.Join(shuffled(lines), "\n")
	whole, stopped := emptySite(t), emptySite(t)
	whole.ok(transfer.Import(whole.ctx, whole.store, strings.NewReader(file), transfer.ImportOptions{}))
	assert.Equal(t, 1500+4, whole.count("notifications"))

	stopped.loadHalf(file, 1)
	assert.Equal(t, transfer.ImportResult{Added: 500, Present: 4000}, stopped.loadAll(file))
	assert.Equal(t, whole.export(), stopped.export())
}
