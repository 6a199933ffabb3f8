package service_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/transfer"
)

// lookedUpSite knows the users 1 to 4 and the posts 1 and 2 only from lookups. The forum has forgotten the
// user 3 and the post 2, and the user 4 has taken the name of the user 2.
func lookedUpSite(t *testing.T) *site {
	t.Helper()
	f := emptySite(t)
	f.ok(nil, f.store.Act(f.ctx, func(tx *store.Tx) error {
		user := func(id model.ID, name string) error {
			return forum.StoreLookedUpUser(tx, id, &forum.UserInput{Username: model.Some(name)})
		}
		post := func(id model.ID, audience string) error {
			return forum.StoreLookedUpPost(tx, id, &forum.PostInput{AuthorID: model.Some(ann), Title: model.Some("Tea"), Audience: model.Some(audience)})
		}
		return errors.Join(
			user(ann, "ann"), user(bob, "bob"), user(cat, "cat"), user(dan, "bob"), forum.StoreLookedUpUser(tx, cat, nil),
			post(1, ""), post(2, "staff"), forum.StoreLookedUpPost(tx, 2, nil),
		)
	}))
	f.like(bob, firstPost, true)
	f.settle()
	return f
}

func TestLookedUpRowsStayLookedUpAfterAMove(t *testing.T) {
	from, to := lookedUpSite(t), emptySite(t)
	file := from.export()
	assert.Equal(t, transfer.ImportResult{Added: int64(strings.Count(file, "\n"))}, to.loadAll(file))
	assert.Equal(t, file, to.export())
	from.requireSameViews(to, richUsers, richPosts)
	assert.Equal(t, []int{4, 2}, []int{to.count("users WHERE looked_up = 1"), to.count("posts WHERE looked_up = 1")})
	assert.Equal(t, 1, to.count("users WHERE id = 4 AND username_key = 'bob'"))
	assert.Zero(t, to.loadAll(file).Added)
}

func TestAnImportedLineWinsOverALookup(t *testing.T) {
	f := lookedUpSite(t)
	old := f.export()
	result := f.loadAll(
		`{"kind":"user","id":1,"username":"anna"}`,
		`{"kind":"user","id":2,"username":"bob"}`,
		`{"kind":"user","id":3,"username":"ann"}`,
		`{"kind":"post","id":1,"authorId":3,"title":"Coffee"}`,
		`{"kind":"follow","followerId":2,"followeeId":3}`,
	)
	assert.Equal(t, transfer.ImportResult{Added: 5}, result)
	assert.Zero(t, f.loadAll(old).Added, "a looked-up line replaces nothing")
	assert.Equal(t, []int{1, 1}, []int{f.count("users WHERE looked_up = 1"), f.count("posts WHERE looked_up = 1")})
	assert.Equal(t, "bob liked your post “Coffee”", f.items(ann)[0].Text)
	assert.EqualValues(t, 1, must(f.User(f.ctx, backend, cat)).LikesReceived)
}

func TestImportedNotificationsAskForTheirNames(t *testing.T) {
	pending := func(f *site) (entities []model.Entity) {
		f.ok(nil, f.store.Read(f.ctx, func(tx *store.Tx) error {
			for _, lookup := range tx.PendingLookups(100) {
				entities = append(entities, lookup.Entity)
			}
			return nil
		}))
		return entities
	}
	file := `{"kind":"user","id":1,"username":"ann"}` + "\n" + past(1, bob, commented+`,"commentId":9`, read) + "\n" + past(2, cat, followed, read)
	want := []model.Entity{model.EntityUser.Of(bob), model.EntityUser.Of(cat), firstPost, model.EntityForeignComment.Of(9)}
	for range 2 { // The forum's file, and then an export of what it made.
		f := emptySite(t)
		_, rejected := f.loadWith(transfer.ImportOptions{Lookups: true}, file)
		require.Empty(t, rejected)
		assert.ElementsMatch(t, want, pending(f))
		assert.NotEmpty(t, f.jobs(inbox.LookupQueue))
		file = f.export()
	}

	off := emptySite(t)
	off.loadAll(file)
	assert.Empty(t, pending(off))
}
