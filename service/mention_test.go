package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/model"
	"tidings/service/forum"
)

func TestALockedPostRefusesUsersEdits(t *testing.T) {
	f := newSite(t)
	comment := f.say(bob, 0, "rude words")
	f.ok(f.PutPost(f.ctx, backend, 1, forum.PostInput{Locked: model.Some(true)}))
	f.ok(f.editAs(backend, comment, forum.CommentText{Content: "[removed]"}))

	_, err := f.editAs(as(bob), comment, forum.CommentText{Content: "rude words"})
	assert.Equal(t, "post_locked", codeOf(err))
	assert.Equal(t, "[removed]", must(f.Comment(f.ctx, as(bob), comment)).Content)
}

func TestACommentMentionsTwentyPeopleInItsWholeLife(t *testing.T) {
	f := newSite(t)
	f.register(60)
	comment := f.say(ann, 0, "hello")
	for round := range 4 {
		var content strings.Builder
		for i := range 15 {
			fmt.Fprintf(&content, "@user%d ", 1001+15*round+i)
		}
		f.edit(ann, comment, content.String())
		f.settle()
	}
	assert.Equal(t, 20, f.count("notifications"))

	_, err := f.editAs(as(ann), comment, forum.CommentText{Content: "by id", MentionIDs: []model.ID{1001, 1060}})
	assert.Equal(t, "too_many_items", codeOf(err))
	f.ok(f.editAs(as(ann), comment, forum.CommentText{Content: "by id", MentionIDs: []model.ID{1001, 1020}}))
}

func TestAccessIsCheckedBeforeALongCommentIsParsed(t *testing.T) {
	f := newSite(t)
	own := f.say(bob, 0, "hello")
	deep := forum.CommentText{Content: strings.Repeat("- ", 2500) + "a" + strings.Repeat("\n", 4990) + "@a"}
	add := func(post model.ID) error {
		return failure(f.AddComment(f.ctx, as(bob), post, forum.CommentInput{CommentText: deep}))
	}
	assert.Equal(t, model.Invalid, model.KindOf(add(1)))
	assert.Equal(t, model.Invalid, model.KindOf(failure(f.editAs(as(bob), own, deep))))

	assert.Equal(t, "post_not_found", codeOf(add(99)))
	assert.Equal(t, "not_author", codeOf(failure(f.editAs(as(cat), own, deep))))
	f.ok(f.PutUser(f.ctx, backend, bob, forum.UserInput{Suspended: model.Some(true)}))
	assert.Equal(t, "user_suspended", codeOf(add(1)))
}

func TestAnOldNameKeepsItsMeaningThroughAnEdit(t *testing.T) {
	f := newSite(t)
	comment := f.say(ann, 0, "@bob a typo, and @eve")
	f.settle()
	f.ok(f.PutUser(f.ctx, backend, bob, forum.UserInput{Username: model.Some("robert")}))
	f.ok(f.PutUser(f.ctx, backend, 5, forum.UserInput{Username: model.Some("Bob")}))
	f.ok(f.PutUser(f.ctx, backend, 6, forum.UserInput{Username: model.Some("eve")}))

	f.edit(ann, comment, "@bob no typo, and @eve, and @cat")
	f.settle()
	f.expect(5)
	f.expect(6)
	f.expect(bob, "mention p1 c1 by [1]")
	f.expect(cat, "mention p1 c1 by [1]")
	assert.Equal(t, []forum.Mention{
		{Actor: forum.Actor{ID: bob, Username: "robert"}, Name: "bob"},
		{Actor: forum.Actor{ID: cat, Username: "cat"}, Name: "cat"},
	}, must(f.Comment(f.ctx, as(ann), comment)).Mentions)
}
