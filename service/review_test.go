package service_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/internal/slicesx"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/text"
	"tidings/service/transfer"
)

func withReview(policy forum.ReviewPolicy, words string) func(*settings) {
	return func(opts *settings) {
		opts.forum.Review = policy
		if words != "" {
			opts.forum.ReviewWords = must(text.NewWordList(strings.NewReader(words)))
		}
	}
}

func (f *site) stateOf(comment model.ID) model.CommentState {
	return must(f.Comment(f.ctx, backend, comment)).State
}

// thread outlines the first post's comments as a caller sees them, with a placeholder as "-".
func (f *site) thread(caller service.Caller) (lines []string) {
	for _, root := range decoded(f.Comments(f.ctx, caller, 1, forum.ThreadQuery{Paging: service.Paging{Limit: 20}})).Items {
		line := cmp.Or(root.Content, "-")
		for _, reply := range root.Replies {
			line += " > " + reply.Content
		}
		lines = append(lines, line)
	}
	return lines
}

func topicsOf(events []event.Event) []string {
	return slicesx.Map(events, func(e event.Event) string { return e.Topic })
}

func TestApprovalNotifiesOnce(t *testing.T) {
	f := newSite(t, withReview(forum.ReviewAll, ""))
	comment := f.say(bob, 0, "hello @cat")
	f.edit(bob, comment, "hello @dan")
	assert.Equal(t, []string{event.Review}, topicsOf(f.take()))
	assert.Empty(t, f.thread(as(ann)))
	assert.Equal(t, []string{"hello @dan"}, f.thread(as(bob)))
	assert.Zero(t, must(f.Post(f.ctx, as(ann), 1)).CommentCount)

	for _, state := range []model.CommentState{model.CommentVisible, model.CommentHidden, model.CommentVisible} {
		f.setState(comment, state)
		f.settle()
	}
	f.expect(ann, "comment p1 c1 by [2]")
	f.expect(cat)
	f.expect(dan, "mention p1 c1 by [2]")
	assert.EqualValues(t, 1, f.summary(dan).Seq)

	f.edit(bob, comment, "spam for @cat and @dan")
	f.settle()
	assert.Equal(t, model.CommentPending, f.stateOf(comment), "an edit cannot get round the review")
	for _, user := range []model.ID{ann, cat, dan} {
		f.expect(user)
	}
	f.setState(comment, model.CommentVisible)
	f.settle()
	f.expect(cat, "mention p1 c1 by [2]")
	assert.EqualValues(t, 1, f.summary(dan).Seq)
	f.exact()
}

func TestReviewOfFirstCommentsAndOfWords(t *testing.T) {
	f := newSite(t, withReview(forum.ReviewFirst, "casino\n"))
	first, second := f.say(bob, 0, "one"), f.say(bob, 0, "two")
	assert.Equal(t, model.CommentPending, f.stateOf(second))
	f.setState(first, model.CommentVisible)

	third := f.say(bob, 0, "three")
	assert.Equal(t, model.CommentVisible, f.stateOf(third))
	assert.Equal(t, model.CommentPending, f.stateOf(f.say(bob, 0, "CAS**INO**")))
	f.edit(bob, third, "casino")
	assert.Equal(t, model.CommentPending, f.stateOf(third))
	f.edit(bob, third, "clean again")
	assert.Equal(t, model.CommentPending, f.stateOf(third), "only the forum lets a comment out")
}

func TestAModeratorApprovesOnlyTheTextThatTheyRead(t *testing.T) {
	f := newSite(t, withReview(forum.ReviewAll, ""))
	comment := f.say(bob, 0, "harmless")
	approval := forum.CommentChange{State: new(model.CommentVisible), IfEditedAt: model.Some(model.Time(0))}
	f.edit(bob, comment, "spam")
	assert.Equal(t, "comment_changed", codeOf(failure(f.EditComment(f.ctx, backend, comment, approval))))
	approval.IfEditedAt.Value = must(f.Comment(f.ctx, backend, comment)).EditedAt
	f.ok(f.EditComment(f.ctx, backend, comment, approval))
}

func TestAHiddenCommentIsInNobodyElsesListOrCount(t *testing.T) {
	f := newSite(t)
	root := f.say(bob, 0, "root")
	reply, last := f.say(cat, root, "reply"), f.say(dan, 0, "last")
	f.like(ann, model.EntityComment.Of(root), true)
	f.setState(root, model.CommentHidden)
	f.setState(last, model.CommentHidden)
	assert.Equal(t, []string{"- > reply"}, f.thread(as(ann)))
	assert.Equal(t, []string{"root > reply"}, f.thread(as(bob)))
	assert.Equal(t, []string{"root > reply", "last"}, f.thread(backend))
	post := must(f.Post(f.ctx, as(ann), 1))
	assert.EqualValues(t, 1, post.CommentCount)
	assert.Equal(t, must(f.Comment(f.ctx, backend, reply)).CreatedAt, post.LastCommentAt)
	assert.Zero(t, must(f.User(f.ctx, as(ann), bob)).LikesReceived)
	f.exact()

	f.setState(reply, model.CommentPending)
	assert.Empty(t, f.thread(as(ann)))
	assert.Equal(t, []string{"root"}, f.thread(as(bob)))
	require.NoError(t, f.DeleteComment(f.ctx, as(bob), root))
	assert.Empty(t, f.thread(as(ann)))
	f.exact()

	f.setState(reply, model.CommentVisible)
	assert.Equal(t, []string{"- > reply"}, f.thread(as(ann)))
	require.NoError(t, f.DeleteComment(f.ctx, as(cat), reply))
	f.settle()
	assert.Equal(t, 1, f.count("comments"))
	f.exact()
}

func TestPinnedCommentsComeFirstOnPagesOfAnySize(t *testing.T) {
	f := newSite(t)
	for range 7 {
		f.say(bob, 0, "hello")
	}
	for _, id := range []model.ID{5, 2, 6} {
		f.ok(f.EditComment(f.ctx, backend, id, forum.CommentChange{Pinned: new(true)}))
	}
	f.setState(6, model.CommentHidden)
	idsOn := func(page forum.ThreadPage) []model.ID {
		return slicesx.Map(page.Items, func(c forum.Comment) model.ID {
			assert.Equal(t, c.ID == 2 || c.ID == 5, c.Pinned)
			return c.ID
		})
	}
	for user, id := range []model.ID{4, 4, 3, 7, 5} {
		f.like(model.ID(1001+user), model.EntityComment.Of(id), true)
	}
	for order, want := range map[forum.Order][]model.ID{
		forum.OldestFirst: {2, 5, 1, 3, 4, 7}, forum.NewestFirst: {5, 2, 7, 4, 3, 1}, forum.MostLikedFirst: {5, 2, 4, 3, 7, 1},
	} {
		for limit := 1; limit <= 4; limit++ {
			read := func(cursor model.Text, around model.ID) forum.ThreadPage {
				return decoded(f.Comments(f.ctx, as(ann), 1, forum.ThreadQuery{Paging: service.Paging{Limit: limit, Cursor: string(cursor)}, Order: order, Around: around}))
			}
			for _, around := range append(want, 0) {
				middle := read("", around)
				got := idsOn(middle)
				assert.Contains(t, got, cmp.Or(around, want[0]))
				for page := middle; page.NextCursor != ""; got = append(got, idsOn(page)...) {
					page = read(page.NextCursor, 0)
				}
				for page := middle; page.PrevCursor != ""; got = append(idsOn(page), got...) {
					page = read(page.PrevCursor, 0)
				}
				assert.Equal(t, want, got, "order %d, by %d, around %d", order, limit, around)
			}
			for i, part := range slices.Collect(slices.Chunk(want, limit)) {
				page := decoded(f.Comments(f.ctx, as(ann), 1, forum.ThreadQuery{Paging: service.Paging{Limit: limit, Number: i + 1}, Order: order}))
				assert.Equal(t, part, idsOn(page))
				assert.EqualValues(t, 6, *page.Total)
			}
		}
	}
}

func TestReportsAreListedClearedAndErased(t *testing.T) {
	f := newSite(t)
	first, second, third := f.say(bob, 0, "one"), f.say(cat, 0, "two"), f.say(bob, 0, "three")
	f.setState(third, model.CommentPending)
	f.take()
	for _, report := range [][2]model.ID{{first, ann}, {first, ann}, {first, dan}, {second, dan}} {
		f.ok(f.Report(f.ctx, as(report[1]), report[0], forum.ReportInput{Reason: "spam"}))
	}
	assert.Equal(t, []string{event.Review, event.Review}, topicsOf(f.take()), "one for each comment")
	listed := func(filter forum.CommentFilter) []model.ID {
		all := allPages(1, func(p service.Paging) (service.Page[forum.ModeratedComment], error) {
			return f.AllComments(f.ctx, backend, filter, p)
		})
		return slicesx.Map(all, func(c forum.ModeratedComment) model.ID {
			assert.Len(t, c.Reports, int(c.ReportCount))
			return c.ID
		})
	}
	assert.Equal(t, []model.ID{third, second, first}, listed(forum.CommentFilter{}))
	assert.Equal(t, []model.ID{second, first}, listed(forum.CommentFilter{Reported: new(true)}))
	assert.Equal(t, []model.ID{first}, listed(forum.CommentFilter{Reported: new(true), AuthorID: bob}))
	assert.Equal(t, []model.ID{third}, listed(forum.CommentFilter{Reported: new(false), AuthorID: bob}))
	assert.Equal(t, []model.ID{third}, listed(forum.CommentFilter{State: new(model.CommentPending), PostID: 1}))
	assert.Empty(t, listed(forum.CommentFilter{PostID: 2}))

	require.NoError(t, f.DeleteUser(f.ctx, backend, dan))
	f.settle()
	assert.Equal(t, []model.ID{first}, listed(forum.CommentFilter{Reported: new(true)}))
	require.NoError(t, f.ClearReports(f.ctx, backend, first))
	assert.Zero(t, f.count("reports"))
	f.exact()
}

func TestModerationSurvivesAnExportAndAnImport(t *testing.T) {
	f := newSite(t, withReview(forum.ReviewFirst, ""))
	root := f.say(bob, 0, "root")
	f.setState(root, model.CommentVisible)
	f.ok(f.EditComment(f.ctx, backend, root, forum.CommentChange{Pinned: new(true)}))
	f.ok(f.Report(f.ctx, as(dan), root, forum.ReportInput{Reason: "rude"}))
	pending, rejected := f.say(cat, root, "pending for @dan"), f.say(dan, 0, "rejected")
	f.setState(rejected, model.CommentHidden)
	f.setState(root, model.CommentHidden)
	f.ok(f.Block(f.ctx, as(ann), cat, true))
	f.publish(2, ann, forum.PostInput{Hidden: model.Some(true)})
	exportOf := func(s *site) string {
		var file strings.Builder
		s.ok(transfer.Export(s.ctx, s.store, &file))
		return file.String()
	}
	file := exportOf(f)
	for _, part := range []string{`"state":"pending"`, `"notified":false`, `"pinned":true`, `"hidden":true`, `"approved":true`, `"reason":"rude"`, `"blockedId":"3"`} {
		assert.Contains(t, file, part)
	}

	moved := emptySite(t)
	for _, dryRun := range []bool{true, false} {
		result := must(transfer.Import(moved.ctx, moved.store, strings.NewReader(file), transfer.ImportOptions{DryRun: dryRun}))
		assert.Equal(t, transfer.ImportResult{Added: int64(strings.Count(file, "\n"))}, result)
	}
	assert.Equal(t, file, exportOf(moved))
	moved.exact()

	moved.setState(root, model.CommentVisible)
	moved.setState(pending, model.CommentVisible)
	moved.settle()
	moved.expect(ann)
	moved.expect(bob, "reply p1 c2 by [3]")
	moved.expect(dan, "mention p1 c2 by [3]")
}

func TestReportedCommentsAreListedHoweverManyReportsEachHas(t *testing.T) {
	f := newSite(t)
	var newestFirst []model.ID
	for _, reports := range []int{1, 100, 0, 31, 32, 1, 33} {
		comment := f.say(bob, 0, "hello")
		f.atOnce(reports, func(user model.ID) error {
			return failure(f.Report(f.ctx, as(user), comment, forum.ReportInput{Reason: "Spam"}))
		})
		if reports > 0 {
			newestFirst = slices.Insert(newestFirst, 0, comment)
		}
	}
	for _, limit := range []int{1, 4, 20} {
		listed := allPages(limit, func(p service.Paging) (service.Page[forum.ModeratedComment], error) {
			return f.AllComments(f.ctx, backend, forum.CommentFilter{Reported: new(true)}, p)
		})
		assert.Equal(t, newestFirst, slicesx.Map(listed, func(c forum.ModeratedComment) model.ID { return c.ID }))
	}
}
