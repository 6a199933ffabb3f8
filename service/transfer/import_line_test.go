package transfer

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/userjson"
	"tidings/model"
)

func TestDateSpellings(t *testing.T) {
	want := model.TimeOf(time.Date(2024, 3, 9, 6, 30, 0, 0, time.UTC))
	strict, zoned := dateParser{now: time.Now()}, dateParser{time.FixedZone("", 8*3600), time.Now()}
	read := func(c dateParser, value string) (model.Time, error) {
		return c.read("createdAt", json.RawMessage(value))
	}

	for _, value := range []string{
		`"2024-03-09T06:30:00Z"`, `"2024-03-09t06:30:00z"`, `"2024-03-09T14:30:00.000+0800"`, `"2024-03-09 14:30:00+08"`,
		`"2024-03-09 01:30:00 -05:00"`, `"2024/3/9 6:30 UTC"`, `"20240309T063000Z"`, `"Sat, 09 Mar 2024 06:30:00 GMT"`,
		`1709965800`, `1709965800000`, `"1709965800000"`,
	} {
		for _, c := range []dateParser{strict, zoned} {
			at, err := read(c, value)
			require.NoError(t, err)
			assert.Equal(t, want, at, value)
		}
	}
	for _, value := range []string{`"2024-03-09T14:30:00"`, `"2024-03-09 14:30"`, `"2024年3月9日 14:30:00"`} {
		_, err := read(strict, value)
		require.ErrorContains(t, err, "--timezone", value)
		at, err := read(zoned, value)
		require.NoError(t, err)
		assert.Equal(t, want, at, value)
	}
	for _, value := range []string{
		`"03/09/2024"`, `"24-03-09"`, `20240309`, `45360`, `"2024-03-09 14:30:00 CST"`, `"0000-00-00 00:00:00"`,
		`"1970-01-01T00:00:00Z"`, `"2999-01-01T00:00:00Z"`, `true`, `""`,
	} {
		_, err := read(zoned, value)
		assert.ErrorContains(t, err, "createdAt", value)
	}
}

func FuzzImportLine(f *testing.F) {
	f.Add(`{"kind":"user","id":1,"username":"ann","audiences":["a"],"createdAt":"2024/3/9 6:30 UTC"}`)
	f.Add("\uFEFF" + `{"kind":"Post","id":"2","authorId":1,"title":"t","createdAt":1709965800}` + "\r\n\n{")
	f.Add(`{"kind":"comment","id":3,"postId":2,"authorId":1,"parentId":2,"content":"@ann","editedAt":null}`)
	f.Add(`{"kind":"like","userId":1,"entityType":2,"entityId":3}`)
	f.Add(`{"kind":"follow","followerId":1,"followeeId":2}`)
	f.Fuzz(func(t *testing.T, file string) {
		var last int64
		for line, err := range userjson.Lines(strings.NewReader(file), maxLine) {
			require.NoError(t, err)
			require.Greater(t, line.Number, last)
			text := line.Text
			last = line.Number
			s, _, err := stageOf(text)
			if err == nil {
				_, err = decodeLine(text, s, dateParser{time.UTC, time.Now()})
			}
			if err == nil {
				require.True(t, json.Valid(text))
			} else {
				require.NotEqual(t, model.Internal, model.KindOf(err), "%v", err)
			}
		}
	})
}
