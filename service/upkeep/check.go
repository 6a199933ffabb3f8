package upkeep

import (
	"context"
	"maps"
	"slices"

	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// maxListed bounds the drift that a CheckResult lists. All of it is counted, and repaired.
const maxListed = 1000

// Drift is a stored counter that differs from what it counts. A flag is 0 or 1, and a time is in
// microseconds since 1970.
type Drift struct {
	// Of is head, user, post, comment, inbox, notification, digest or push.
	Of string   `json:"of"`
	ID model.ID `json:"id"`
	// UserID is the owner of a notification or a push subscription.
	UserID  model.ID `json:"userId,omitzero"`
	Counter string   `json:"counter"`
	Stored  int64    `json:"stored"`
	Actual  int64    `json:"actual"`
}

// CheckResult is what Check found.
type CheckResult struct {
	// Checked counts the rows by their kind, as in Drift.Of.
	Checked map[string]int64 `json:"checked"`
	// Drifted counts the wrong counters, and Drift lists the first thousand.
	Drifted  int64   `json:"drifted"`
	Drift    []Drift `json:"drift"`
	Repaired bool    `json:"repaired"`
}

// Check recomputes every counter, and with repair repairs those that are wrong.
//
// Each counter is read in one snapshot with the rows that it counts, so a running server raises no
// false alarm. A repair counts again under the lock that guards the counter.
func (s *Service) Check(ctx context.Context, repair bool) (CheckResult, error) {
	c := checker{store: s.store, repair: repair, CheckResult: CheckResult{Checked: map[string]int64{}, Drift: []Drift{}}}
	for _, part := range []audited{
		{func(*store.Tx, model.ID) store.Range { return store.Range{Through: service.End} }, auditHead},
		{func(tx *store.Tx, after model.ID) store.Range {
			return store.NextRange(&tx.Users, after, task.RowsPerStep)
		}, auditUsers},
		{func(tx *store.Tx, after model.ID) store.Range {
			return store.NextRange(&tx.Posts, after, task.RowsPerStep)
		}, auditPosts},
		{func(tx *store.Tx, after model.ID) store.Range {
			return store.NextRange(&tx.Comments, after, task.RowsPerStep)
		}, auditComments},
	} {
		if err := c.checkForum(ctx, part); err != nil {
			return c.CheckResult, err
		}
	}
	err := c.checkInboxes(ctx)
	if err == nil {
		err = c.checkChannels(ctx)
	}
	if err == nil && repair {
		// Whatever damaged the rows did not tell the caches either.
		err = s.store.Write(ctx, func(tx *store.Tx) error {
			tx.EmptyCaches()
			return nil
		})
	}
	c.Repaired = repair && c.Drifted > 0 && err == nil
	return c.CheckResult, err
}

type checker struct {
	CheckResult
	store  *store.Store
	repair bool
}

// audited is a table whose counters the head's lock guards. Its audit sets them right in the Tx's
// rows, which checks them in a View and repairs them under Act.
type audited struct {
	next  func(tx *store.Tx, after model.ID) store.Range
	audit func(tx *store.Tx, ids store.Range, r *CheckResult)
}

func (c *checker) checkForum(ctx context.Context, part audited) (err error) {
	for ids := (store.Range{}); ids.Through < service.End && err == nil; {
		before := c.Drifted
		err = c.store.View(ctx, func(tx *store.Tx) error {
			ids = part.next(tx, ids.Through)
			part.audit(tx, ids, &c.CheckResult)
			return nil
		})
		if err == nil && c.repair && c.Drifted > before {
			err = c.store.Act(ctx, func(tx *store.Tx) error {
				part.audit(tx, ids, &CheckResult{Checked: map[string]int64{}})
				return nil
			})
		}
	}
	return err
}

// row counts a row as checked, and returns a function that sets one of its counters right.
func (r *CheckResult) row(of string, id, owner model.ID) func(counter string, stored *int64, actual int64) {
	r.Checked[of]++
	return func(counter string, stored *int64, actual int64) {
		if *stored == actual {
			return
		}
		r.Drifted++
		if len(r.Drift) < maxListed {
			r.Drift = append(r.Drift, Drift{Of: of, ID: id, UserID: owner, Counter: counter, Stored: *stored, Actual: actual})
		}
		*stored = actual
	}
}

// auditHead leaves alone a counter that is ahead of what is in use, since ids are never given twice.
func auditHead(tx *store.Tx, _ store.Range, r *CheckResult) {
	head, actual := tx.Head(), tx.RecountHead()
	expect := r.row("head", head.ID, 0)
	expect("userCount", &head.UserCount, actual.UserCount)
	expect("commentId", (*int64)(&head.CommentID), int64(max(head.CommentID, actual.CommentID)))
	expect("announcementId", (*int64)(&head.AnnouncementID), int64(max(head.AnnouncementID, actual.AnnouncementID)))
	expect("position", &head.Position, max(head.Position, actual.Position))
	expect("changePosition", &head.ChangePosition, max(head.ChangePosition, actual.ChangePosition))
}

func auditUsers(tx *store.Tx, ids store.Range, r *CheckResult) {
	followers, following := tx.RecountFollows(ids)
	likes := tx.RecountLikesReceived(ids)
	maps.DeleteFunc(likes, func(_ model.ID, n int64) bool { return n == 0 })

	// One who has counts and no row is either erased, or has lost the row.
	users := store.Keys(store.RowsIn(&tx.Users, ids))
	for _, counts := range []store.Counts{followers, following, likes} {
		users = slices.AppendSeq(users, maps.Keys(counts))
	}
	slices.Sort(users)
	users = slices.Compact(users)
	for _, id := range users {
		forum.PreloadUser(tx, id)
	}
	for _, id := range users {
		if forum.IsDeleted(tx, model.EntityUser.Of(id)) {
			continue
		}
		user, expect := forum.UserRow(tx, id), r.row("user", id, 0)
		expect("followerCount", &user.FollowerCount, followers[id])
		expect("followingCount", &user.FollowingCount, following[id])
		expect("likesReceived", &user.LikesReceived, likes[id])
	}
}

func auditPosts(tx *store.Tx, ids store.Range, r *CheckResult) {
	likes, watchers := tx.RecountLikes(model.EntityPost, ids), tx.RecountWatchers(ids)
	topLevel := tx.RecountTopLevel(ids)
	comments, lastAt := tx.RecountComments(ids)
	for _, post := range store.RowsIn(&tx.Posts, ids) {
		expect := r.row("post", post.ID, 0)
		expect("likeCount", &post.LikeCount, likes[post.ID])
		expect("commentCount", &post.CommentCount, comments[post.ID])
		expect("topLevelCount", &post.TopLevelCount, topLevel[post.ID])
		expect("watcherCount", &post.WatcherCount, watchers[post.ID])
		expect("lastCommentAt", (*int64)(&post.LastCommentAt), lastAt[post.ID])
	}
}

func auditComments(tx *store.Tx, ids store.Range, r *CheckResult) {
	likes, reports := tx.RecountLikes(model.EntityComment, ids), tx.RecountReports(ids)
	replies, heldReplies := tx.RecountReplies(ids)
	comments := store.RowsIn(&tx.Comments, ids)
	for _, comment := range comments {
		tx.Posts.Preload(comment.PostID)
	}
	for _, comment := range comments {
		post := tx.Posts.Get(comment.PostID)
		if post == nil {
			continue // It is being purged with its post, and nobody keeps its counts.
		}
		if comment.Deleted {
			// So are these.
			delete(likes, comment.ID)
			delete(reports, comment.ID)
		}
		expect := r.row("comment", comment.ID, 0)
		expect("likeCount", &comment.LikeCount, likes[comment.ID])
		expect("replyCount", &comment.ReplyCount, replies[comment.ID])
		expect("heldReplyCount", &comment.HeldReplyCount, heldReplies[comment.ID])
		expect("reportCount", &comment.ReportCount, reports[comment.ID])
		expect("listedFor", (*int64)(&comment.ListedFor), int64(comment.Listing()))
		if comment.Audience != post.CommentAudience() && !comment.Deleted && !forum.CopyingAudience(tx, post.ID) {
			expect("wrongAudience", new(int64(1)), 0)
			comment.Audience = post.CommentAudience()
		}
	}
}
