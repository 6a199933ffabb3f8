package transfer

import (
	"encoding/json"
	"errors"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service/inbox"
)

func TestDateSpellings(t *testing.T) {
	want := model.TimeOf(time.Date(2024, 3, 9, 6, 30, 0, 0, time.UTC))
	strict, zoned := checker{now: model.Now()}, checker{zone: time.FixedZone("", 8*3600), now: model.Now()}
	read := func(c checker, value string) (model.Time, error) {
		return c.date("createdAt", json.RawMessage(value))
	}

	for _, value := range []string{
		`"2024-03-09T06:30:00Z"`, `"2024-03-09t06:30:00z"`, `"2024-03-09T14:30:00.000+0800"`, `"2024-03-09 14:30:00+08"`,
		`"2024-03-09 01:30:00 -05:00"`, `"2024/3/9 6:30 UTC"`, `"20240309T063000Z"`, `"Sat, 09 Mar 2024 06:30:00 GMT"`,
		`1709965800`, `1709965800000`, `"1709965800000"`,
	} {
		for _, c := range []checker{strict, zoned} {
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

// FuzzImportLine reads lines as an import does, up to the point where it needs the database.
func FuzzImportLine(f *testing.F) {
	f.Add(`{"kind":"user","id":1,"username":"ann","audiences":["a"],"suspended":1,"createdAt":"2024/3/9 6:30 UTC"}`)
	f.Add("\uFEFF" + `{"kind":"Post","id":"2","authorId":0,"title":"","createdAt":1709965800}` + "\r\n\n{")
	f.Add(`{"kind":"comment","id":3,"postId":2,"authorId":1,"parentId":2,"content":"@ann","editedAt":null}`)
	f.Add(`{"kind":"comment","id":3,"postId":2,"authorId":1,"content":"@a","mentionIds":[1],"mentionNames":{"1":"a"}}`)
	f.Add(`{"kind":"comment","id":3,"postId":2,"authorId":1,"content":"` + strings.Repeat("> - ", 2000) + `@ann"}`)
	f.Add(`{"kind":"like","userId":1,"entityType":2,"entityId":3}`)
	f.Add(`{"kind":"follow","followerId":1,"followeeId":2}`)
	f.Add(`{"kind":"notification","id":1,"userId":1,"type":"like","actorId":2,"entityType":1,"entityId":3,"read":1,"createdAt":1709965800}`)
	f.Add(`{"kind":"notification","id":1,"userId":1,"type":"badge","data":{"a":[1]},"createdAt":1709965800}`)
	f.Add(`{"kind":"preferences","userId":1,"types":{"like":{"inbox":0}}}`)
	f.Add(`{"kind":"inbox","userId":1,"seq":3,"readThrough":{"like":2}}`)
	f.Add(`{"kind":"delivery","userId":1,"subjectKind":9,"subjectId":1,"eventTime":"2024-03-09T06:30:00Z","data":{}}`)
	f.Add(`{"kind":"tombstone","entityType":5,"entityId":1,"removedThrough":"2024-03-09T06:30:00Z"}`)

	s, err := store.Open(f.Context(), store.Options{DataDir: f.TempDir()})
	require.NoError(f, err)
	_, err = s.Migrate(f.Context())
	require.NoError(f, err)
	types, err := inbox.LoadTypes(f.Context(), s, []inbox.TypeRule{{Name: "badge"}})
	require.NoError(f, errors.Join(err, s.Close()))
	c := checker{zone: time.UTC, now: model.Now(), types: types}

	f.Fuzz(func(t *testing.T, file string) {
		before := allocatedBytes()
		var last int64
		for line, err := range userjson.Lines(strings.NewReader(file), maxLine) {
			require.NoError(t, err)
			require.Greater(t, line.Number, last)
			last = line.Number
			if err := readLine(line.Text, c); err == nil {
				require.True(t, json.Valid(line.Text))
			} else {
				require.NotEqual(t, model.Internal, model.KindOf(err), "%v", err)
			}
		}
		// Unlike time, this measure of the work done does not depend on the machine's load.
		require.Less(t, allocatedBytes()-before, uint64(8*maxLine+2000*len(file)))
	})
}

func readLine(text []byte, c checker) error {
	s, _, err := stageOf(text)
	if err != nil {
		return err
	}
	r, err := decodeLine(text, s, c)
	if comment, ok := r.(*commentLine); ok && !bool(comment.Deleted) {
		possibleMentions(comment.Content)
	}
	return err
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
