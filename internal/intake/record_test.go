package intake

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
)

const like = `{"actorId":31,"entityId":21,"entityOwnerId":37,"entityType":1,"exts":{},"type":"LIKE"}`

func likeWith(old, replacement string) string { return strings.Replace(like, old, replacement, 1) }

func TestParse(t *testing.T) {
	at := time.Unix(1_800_000_000, 0).UTC()
	e, err := parse([]byte(`{"actorId":"9223372036854775807","entityId":21,"entityOwnerId":37,"entityType":2,
		"exts":{"postId":"5"},"type":"Comment","unknown":1}`+"\r\n"), "id", at)
	require.NoError(t, err)
	assert.Equal(t, event.Event{
		ID: "id", Time: at, Topic: event.Comment, UserID: 1<<63 - 1, EntityType: event.EntityComment,
		EntityID: 21, EntityUserID: 37, Data: event.Data{event.PostID: []byte(`"5"`)},
	}, e)
}

func TestParseNamesTheCause(t *testing.T) {
	padding := strings.Repeat("x", event.MaxSize-len(like)-len(`"a":""`))
	for _, test := range []struct{ record, reason string }{
		{"", "JSON object"},
		{"[1]", "JSON object"},
		{"\xac\xed\x00\x05t", "UTF-8"},
		{likeWith("LIKE", "LOGIN"), `not "LOGIN"`},
		{likeWith("LIKE", "FOLLOW"), "entityType must be 3"},
		{likeWith("31", "-1"), "actorId must be"},
		{likeWith(`"entityOwnerId":37,`, ""), "entityOwnerId is required"},
		{likeWith("{}", "7"), "exts"},
		{likeWith("{}", `{"a":"`+padding+`"}`), "64 KiB"}, // The record fits, but its event would not.
	} {
		_, err := parse([]byte(test.record), "id", time.Now())
		assert.ErrorContains(t, err, test.reason)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{like, likeWith("{}", `{"postId":"5","a":[null]}`), likeWith("31", `"31"`), "null"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		e, err := parse(raw, "id", time.Unix(1, 0).UTC())
		if err != nil {
			return
		}
		value, err := event.Encode(&e)
		require.NoError(t, err)
		decoded, err := event.Decode("", value)
		require.NoError(t, err, "the consumer must be able to read whatever the intake accepts")
		decoded.Data, e.Data = nil, nil
		assert.Equal(t, e, decoded)
	})
}
