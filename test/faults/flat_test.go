//go:build integration && linux

package faults

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
)

// rowsRead returns how many rows and index entries MySQL has read since it started.
func (s *site) rowsRead() (total int64) {
	rows, err := s.db.QueryContext(s.t.Context(), `SHOW GLOBAL STATUS LIKE 'Handler\_read\_%'`)
	require.NoError(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var count int64
		require.NoError(s.t, rows.Scan(new(string), &count))
		total += count
	}
	require.NoError(s.t, rows.Err())
	return total
}

// The cost is counted in rows, which unlike time does not depend on the machine.
func TestARequestReadsNoMoreRowsForALargeInboxThreadOrFollowing(t *testing.T) {
	s := newSite(t).withMySQL().withRedisTransport().start(1, 1)
	c := newCrowd(s, 64, 32)
	// Users 1 and 2 wrote posts 1 and 2. Each has as many comments, likes and followers as its size.
	for i, size := range []model.ID{100, 2000} {
		c.forEach(size, func(via *caller, n model.ID) {
			via.call(n+2, http.MethodPost, fmt.Sprintf("/posts/%d/comments", i+1), `{"content":"Hello"}`, "")
			via.call(n+2, http.MethodPut, fmt.Sprintf("/posts/%d/like", i+1), "", "")
			via.call(n+2, http.MethodPut, fmt.Sprintf("/users/%d/follow", i+1), "", "")
		})
	}
	c.settle()
	s.workers[0].stop()

	via := &caller{crowd: c, patient: true}
	cost := func(id model.ID, request string) int64 {
		method, rest, _ := strings.Cut(strings.ReplaceAll(request, "{id}", id.String()), " ")
		path, body, _ := strings.Cut(rest, " ")
		before := s.rowsRead()
		via.call(id, method, path, body, "")
		return s.rowsRead() - before
	}
	for _, request := range []string{
		"GET /notifications", "GET /notifications?unread=true", "GET /notifications?type=like", "GET /notifications/summary",
		"GET /posts/{id}", "GET /posts/{id}/comments", "GET /posts/{id}/comments?order=newest",
		"GET /users/{id}", "GET /users/{id}/followers", "PUT /posts/{id}/like", `POST /posts/{id}/comments {"content":"Thanks"}`,
		`POST /notifications/seen {"through":999999}`, `POST /notifications/read {"through":999999}`, "GET /notifications?unread=true",
	} {
		// Counting has a fixed cost, and the slack covers a few of the relay's polls. A scan would add thousands.
		const slack = 300
		small, large := cost(1, request), cost(2, request)
		t.Logf("%s: %d and %d rows", request, small, large)
		assert.LessOrEqual(t, large, small+slack, request)
	}
}
