package rename

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/internal/broker"
)

func TestOnlyAnEventsOwnTopicFieldIsRenamed(t *testing.T) {
	for value, want := range map[string]string{
		`{"id":"1","topic":"post","userId":7}`:                 `{"id":"1","topic":"publish","userId":7}`,
		`{"data": {"topic":"post"}, "topic" : "post" , "a":1}`: `{"data": {"topic":"post"}, "topic" : "publish" , "a":1}`,
		`{"topic":"other"}`:                                    `{"topic":"other"}`,
		`["topic","post"]`:                                     `["topic","post"]`,
		`{"broken":, "topic":"post"}`:                          `{"broken":, "topic":"post"}`,
		``:                                                     ``,
	} {
		records := []broker.Record{{Topic: "post", Value: []byte(value)}, {Topic: "like", Value: []byte(value)}}
		renamed := mapping{"post": "publish"}.records(records)

		assert.Equal(t, []broker.Record{{Topic: "publish", Value: []byte(want)}, records[1]}, renamed)
		assert.Equal(t, broker.Record{Topic: "post", Value: []byte(value)}, records[0], "the caller's record is unchanged")
	}
}
