package event_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
)

const sample = `{"id":"0198c5","source":"tidings","time":"2027-01-02T07:00:00.000123Z","topic":"like","userId":112,"entityType":1,"entityId":237,"entityUserId":111,"data":{"postId":237}}`

func TestAnEventEncodesAsItWasDecoded(t *testing.T) {
	e, err := event.Decode("", []byte(sample))
	require.NoError(t, err)
	assert.Equal(t, time.Date(2027, 1, 2, 7, 0, 0, 123000, time.UTC), e.Time)
	assert.Equal(t, "111", string(e.Key()))
	encoded, err := event.Encode(&e)
	require.NoError(t, err)
	assert.Equal(t, sample, string(encoded)) //nolint:testifylint // The order of the fields counts too.
}

func TestLargeIDsSurvive(t *testing.T) {
	const large = int64(math.MaxInt64)
	sent := event.Event{Topic: event.Comment, UserID: large, EntityType: event.EntityPost, EntityID: large - 1, EntityUserID: 1<<53 + 1, Data: event.Data{}}
	sent.Data.SetID(event.CommentID, large-2)
	sent.Data.SetIDs(event.MentionIDs, []int64{large - 3, 1})
	sent.Stamp(time.Now())
	encoded, err := event.Encode(&sent)
	require.NoError(t, err)
	got, err := event.Decode("", encoded)
	require.NoError(t, err)
	assert.Equal(t, sent, got)
	assert.Equal(t, large-2, got.Data.ID(event.CommentID))
	assert.Equal(t, []int64{large - 3, 1}, got.Data.IDs(event.MentionIDs))
}

func TestDecodeReadsWhatOtherProducersWrite(t *testing.T) {
	e, err := event.Decode(event.Like, []byte(` {"id":17,"time":"2027-01-02T15:00:00+08:00","topic":"other","userId":"112","entityType":1,
		"entityId":237,"entityUserId":111,"unknown":[],"data":{"postId":"237","commentId":1.5,"mentionIds":[1,"2",null,-3,"x"]}}`))
	require.NoError(t, err)
	assert.Equal(t, "17", e.ID)
	assert.Equal(t, event.Like, e.Topic, "the topic that it arrived on wins")
	assert.Equal(t, time.Date(2027, 1, 2, 7, 0, 0, 0, time.UTC), e.Time)
	assert.EqualValues(t, 112, e.UserID)
	assert.EqualValues(t, 237, e.Data.ID(event.PostID))
	assert.Zero(t, e.Data.ID(event.CommentID))
	assert.Equal(t, []int64{1, 2}, e.Data.IDs(event.MentionIDs))
}

var refused = map[string]string{
	`[]`:                     "not a JSON object",
	`{"topic":`:              "not valid JSON",
	"{\"topic\":\"\xff\"}":   "not UTF-8",
	`{}`:                     "topic is required",
	`{"topic":7}`:            "topic cannot be a JSON number",
	`{"topic":"x","id":{}}`:  "id must be",
	`{"topic":"x","data":1}`: "data cannot be",
	`{"topic":"x","userId":9223372036854775808}`:              "userId must be",
	`{"topic":"x","entityId":-1}`:                             "entityId must be",
	`{"topic":"x","time":"2027-01-02 07:00:00"}`:              "time must be",
	`{"topic":"follow","entityType":1}`:                       "entityType must be 3",
	`{"topic":"like","entityType":1,"entityId":1,"userId":1}`: "entityUserId is required",
	`{"topic":"x","id":"` + strings.Repeat("a", 129) + `"}`:   "128 bytes",
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for value, cause := range refused {
		_, err := event.Decode("", []byte(value))
		assert.ErrorContains(t, err, cause, value)
	}
}

func TestTheSizeLimitHoldsBothWays(t *testing.T) {
	large := event.Event{Topic: "x", Data: event.Data{"text": json.RawMessage(`"` + strings.Repeat("<", event.MaxSize-200) + `"`)}}
	_, err := event.Encode(&large)
	require.NoError(t, err)

	large.ID, large.Source = strings.Repeat("a", 100), strings.Repeat("a", 100)
	_, err = event.Encode(&large)
	assert.ErrorIs(t, err, event.ErrTooLarge)
	_, err = event.Decode("x", []byte("{}"+strings.Repeat(" ", event.MaxSize)))
	assert.ErrorIs(t, err, event.ErrTooLarge)
}

// FuzzDecode checks that whatever is accepted can go through the outbox and mean the same.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(`{"topic":"x","id":"\u0041\"","data":{"postId":"1","mentionIds":[ 1 , "2" ]}}`))
	for value := range refused {
		f.Add([]byte(value))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		first, err := event.Decode("", value)
		if err != nil {
			return
		}
		first.Stamp(time.Now())
		encoded, err := event.Encode(&first)
		if err != nil {
			require.ErrorIs(t, err, event.ErrTooLarge)
			return
		}
		second, err := event.Decode("", encoded)
		require.NoError(t, err)
		assert.Equal(t, first.Data.ID(event.PostID), second.Data.ID(event.PostID))
		assert.Equal(t, first.Data.IDs(event.MentionIDs), second.Data.IDs(event.MentionIDs))
		first.Data, second.Data = nil, nil
		assert.Equal(t, first, second)
	})
}
