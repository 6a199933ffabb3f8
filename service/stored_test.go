package service_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/task"
	"tidings/service"
	"tidings/service/forum"
)

// The names of a task's fields are stored. If this fails, a rename would orphan the tasks that a site
// has queued when it upgrades: keep the old name in a JSON tag.
func TestStoredTasksKeepTheirMeaning(t *testing.T) {
	stored := []string{
		`{"task":"fan-out","progress":{"Cause":{"Kind":1,"SubjectID":"2","EntityType":3,"EntityID":"1","ActorID":"2","PostID":"3","CommentID":"1","Time":"1970-01-01T00:00:00.000002Z"},"Crowd":"listed","UserIDs":["3"],"Part":1,"After":"2"}}`,
		`{"task":"recheck","progress":{"Items":{"UserID":"1","PostID":"2","Runs":[{"Kind":3,"SubjectID":"1","Latest":true}],"After":{"UserID":"2","ID":"3"}}}}`,
		`{"task":"reword","progress":{"CommentID":"1","Excerpt":2,"Items":{"UserID":"3","PostID":"1","Runs":[{"Kind":2,"SubjectID":"3","Latest":true}],"After":{"UserID":"1","ID":"2"}}}}`,
		`{"task":"mute","progress":{"After":{"ActorID":"1","UserID":"2","Kind":3,"SubjectID":"1"},"Through":2}}`,
		`{"task":"unlike","progress":{"Unlikes":[{"ActorID":"1","PostID":"2","Time":"1970-01-01T00:00:00.000002Z"}]}}`,
		`{"task":"read-post","progress":{"UserID":"1","PostID":"2","Through":3,"Type":1,"Before":"2"}}`,
		`{"task":"erase-notices","progress":{"UserID":"1"}}`,
		`{"task":"erase-actions","progress":{"UserID":"1"}}`,
		`{"task":"purge-post","progress":{"PostID":"1"}}`,
		`{"task":"purge-likes","progress":{"EntityType":1,"EntityID":"2"}}`,
		`{"task":"purge-reports","progress":{"CommentID":"1"}}`,
		`{"task":"end-follow","progress":{"UserID":"1","BlockedID":"2"}}`,
		`{"task":"copy-audience","progress":{"PostID":"1","After":{"RootID":"2","ID":"3"}}}`,
		`{"task":"expire","progress":{"AfterItem":{"UserID":"1","ID":"2"},"ItemsDone":true,"AfterNotice":{"ActorID":"3","UserID":"1","Kind":2,"SubjectID":"3"}}}`,
	}
	f := emptySite(t)
	require.Len(t, stored, len(f.tasks.Names()), "each task needs a sample")
	for _, payload := range stored {
		decoded, err := f.tasks.Decode([]byte(payload))
		require.NoError(t, err)
		assert.JSONEq(t, payload, string(task.Encode(decoded)))
	}

	_, err := f.tasks.Decode([]byte(`{"task":"purge-post","progress":{"Post":"1"}}`))
	assert.ErrorContains(t, err, "Post", "a task that is not understood must not pass for done")
}

// If this fails, a retry that spans an upgrade would be refused: give a new field of the input omitzero.
func TestARequestKeepsItsDigest(t *testing.T) {
	f := newSite(t)
	f.ok(f.AddComment(f.ctx, service.Caller{UserID: 2, IdempotencyKey: "k"}, 1, forum.CommentInput{CommentText: forum.CommentText{Content: "hi"}}))
	assert.Equal(t, 1, f.count("receipts WHERE high = 3276748621297106256 AND low = 1460676410677051567 AND request = 1361773421579716122"))
}
