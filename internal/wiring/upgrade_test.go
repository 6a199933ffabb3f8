package wiring_test

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
)

// storedByVersion1 makes a database of the first schema, with the rows of a sample in testdata and those of any
// further statements.
func storedByVersion1(t *testing.T, sample string, statements ...string) configs.Config {
	t.Helper()
	cfg := testenv.Config(t)
	dialect, folder := goose.DialectSQLite3, "sqlite"
	open := func() (*sql.DB, error) { return sql.Open("sqlite", filepath.Join(cfg.DataDir, store.SQLiteFile)) }
	if cfg.MySQLDSN != "" {
		dialect, folder = goose.DialectMySQL, "mysql"
		open = func() (*sql.DB, error) { return store.OpenMySQLPool(cfg.MySQLDSN, 2, false) }
	}
	db, err := open()
	require.NoError(t, err)
	defer db.Close()
	migrations, err := goose.NewProvider(dialect, db, os.DirFS("../store/migrations/"+folder))
	require.NoError(t, err)
	_, err = migrations.UpTo(t.Context(), 1)
	require.NoError(t, err)
	rows, err := os.ReadFile("testdata/" + sample)
	require.NoError(t, err)
	for _, statement := range append([]string{string(rows)}, statements...) {
		_, err = db.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	return cfg
}

func TestWhatVersion1StoredOpensWhole(t *testing.T) {
	server := apptest.StartWith(t, storedByVersion1(t, "schema-1.sql"))
	for user, want := range map[model.ID][]string{
		1: {"news", "dan, cat and 1 other liked your post “Post 1”", "bob followed you", "bob commented on “Post 1”"},
		2: {"news"},
		3: {"news", "bob mentioned you in “Post 1”"},
		4: {"news", "bob commented on “Post 1”"},
	} {
		var texts []string
		for _, item := range server.Inbox(user) {
			texts = append(texts, item.Text)
		}
		assert.ElementsMatch(t, want, texts, "user %d", user)
	}
	assert.Equal(t, "你好 @cat", apptest.Get[forum.Comment](server.Client, "/comments/1").Content)
	assert.Equal(t, []string{"mods", "staff"}, apptest.Get[forum.User](server.Forum(), "/users/3").Audiences)

	var summary inbox.Summary
	server.As(1).Do(http.MethodPost, "/notifications/read", apptest.Body{"through": 100}).Into(&summary)
	assert.EqualValues(t, 2, summary.Unread, "the like and the announcement are above the mark")

	checked, err := server.App.Upkeep.Check(t.Context(), false)
	require.NoError(t, err)
	assert.Empty(t, checked.Drift)
}

func TestTheUpgradeMendsWhatOtherProducersEventsLeft(t *testing.T) {
	server := apptest.StartWith(t, storedByVersion1(t, "schema-1-events.sql"))
	texts := func(user model.ID) []string {
		return slicesx.Map(server.Inbox(user), func(n inbox.Notification) string { return n.Text + "|" + string(n.Excerpt) })
	}
	assert.Equal(t, []string{"cat commented on “Kept”|"}, texts(2), "the forum's comment 1 is not our comment 1")
	assert.Equal(t, []string{"bob mentioned you in “Kept”|ours, @cat"}, texts(3))
	preferences := apptest.Get[inbox.Preferences](server.As(3), "/preferences").Types
	assert.Equal(t, inbox.Switches{"inbox": new(false), "webhook": new(true), "email": new(false), "push": new(false)}, preferences[model.TypeFollow])
	assert.Equal(t, inbox.Switches{"inbox": new(true), "webhook": new(false), "email": new(false), "push": new(false)}, preferences[model.TypeLike])

	// Delete events had locked dan out and frozen post 2, and an unlike dated 9999 had blocked cat's like.
	server.Do(http.MethodPut, "/posts/2", apptest.Body{"locked": true})
	server.As(4).Do(http.MethodPut, "/posts/2/like", nil)
	server.As(3).Do(http.MethodPut, "/posts/1/like", nil)
	server.Do(http.MethodPost, "/events", apptest.Body{"topic": "unlike", "userId": 3, "entityType": 2, "entityId": 50, "entityUserId": 1})
	assert.ElementsMatch(t, []string{"cat liked your post “Kept”|", "dan liked your post “Restored”|", "bob commented on “Kept”|ours, @cat"}, texts(1))
	assert.Equal(t, "post_deleted", server.Try(http.MethodPut, "/posts/3", apptest.Body{"authorId": 1, "title": "Again"}).Code())

	checked, err := server.App.Upkeep.Check(t.Context(), false)
	require.NoError(t, err)
	assert.Empty(t, checked.Drift)
}

func TestTheUpgradeKeepsAForeignLikeOfOurCommentFromRepeating(t *testing.T) {
	server := apptest.StartWith(t, storedByVersion1(t, "schema-1-events.sql",
		"UPDATE notifications SET kind = 2, subject_id = 1, type = 2, actor_id = 0 WHERE user_id = 2",
		"UPDATE notices SET kind = 2, event_time = 1700000000000000 WHERE user_id = 2",
	))
	server.Do(http.MethodPost, "/events", apptest.Body{
		"topic": "like", "time": "2023-11-14T22:13:20Z", "userId": 3, "entityType": 2, "entityId": 1, "entityUserId": 2,
	})
	assert.Len(t, server.Inbox(2), 1)
}

func TestTheUpgradeSweepsTheItemsOfADeletedForeignComment(t *testing.T) {
	server := apptest.StartWith(t, storedByVersion1(t, "schema-1-events.sql", "INSERT INTO tombstones VALUES (2, 50)",
		"UPDATE notices SET event_time = 1", "UPDATE notifications SET updated_at = 1"))
	items := server.Inbox(1)
	require.Len(t, items, 1)
	assert.Equal(t, model.TypeComment, items[0].Type)
}

func TestTheUpgradeRestoresThePostsOfASiteThatSendsOnlyEvents(t *testing.T) {
	server := apptest.StartWith(t, storedByVersion1(t, "schema-1-events.sql", "DELETE FROM posts", "DELETE FROM comments", "UPDATE heads SET comment_id = 0"))
	server.Do(http.MethodPost, "/events", apptest.Body{"topic": "like", "userId": 2, "entityType": 1, "entityId": 3, "entityUserId": 9})
	assert.Len(t, server.Inbox(9), 1)
}
