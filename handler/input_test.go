package handler_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/event"
	"tidings/model"
	"tidings/service/forum"
)

func TestBadInputNamesItsCauseAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Register(1)
	s.Publish(1, 1)
	user := s.as(1)
	stored := func() []any {
		return []any{s.head(), s.try("GET /users/1", nil).Body, s.try("GET /posts/1", nil).Body, user.try("GET /preferences", nil).Body}
	}
	before := stored()

	const add = "POST /posts/1/comments"
	for _, c := range []struct {
		by          scene
		request     string
		content     any
		status      int
		code, cause string
	}{
		{user, add, nil, 400, "malformed_json", "JSON object"},
		{user, add, `{"content":"a"`, 400, "malformed_json", "not valid JSON"},
		{user, add, `{content:"a"}`, 400, "malformed_json", "not valid JSON"},
		{user, add, `["a"]`, 400, "malformed_json", "JSON object"},
		{user, add, `content=a`, 400, "malformed_json", "JSON object"},
		{user, add, `{"content":"a"}{"content":"b"}`, 400, "malformed_json", "goes on"},
		{user, add, "{\"content\":\"\xc4\xe3\xba\xc3\"}", 400, "malformed_json", "UTF-8"},
		{user, add, `{"content":5}`, 400, "invalid_field", "content"},
		{user, add, `{"content":"a","userId":2}`, 400, "unknown_field", "userId"},
		{user, add, `{"content":" \n"}`, 422, "missing_field", "content"},
		{user, add, `{"content":"a\u0000"}`, 422, "invalid_field", "NUL"},
		{user, add, `{"content":"a","parentId":1.5}`, 400, "invalid_id", "1.5"},
		{user, add, `{"content":"a","mentionIds":[null]}`, 400, "invalid_id", "mentionIds"},
		{user, add, `{"content":"a","parentId":404}`, 404, "parent_not_found", "parentId"},
		{user, "POST /posts/404/comments", `{"content":"a"}`, 404, "post_not_found", "post"},
		{user, "PUT /posts/404/like", nil, 404, "post_not_found", "post"},
		{user, "PUT /comments/404/like", nil, 404, "comment_not_found", "comment"},
		{user, "PUT /posts/abc/like", nil, 400, "invalid_id", "abc"},
		{user, "PUT /posts/0/like", nil, 400, "invalid_id", "from 1"},
		{user, "PUT /posts/-1/like", nil, 400, "invalid_id", "-1"},
		{user, "POST /posts/1/like", nil, 405, "method_not_allowed", "PUT, DELETE"},
		{user, "GET /post/1", nil, 404, "route_not_found", "/docs"},
		{user, "GET /posts", nil, 400, "invalid_parameter", "ids"},
		{user, "GET /posts?ids=1,x", nil, 400, "invalid_id", "x"},
		{user, "GET /posts/1/comments?order=best", nil, 400, "invalid_parameter", "order"},
		{user, "GET /posts/1/comments?limit=0", nil, 400, "invalid_parameter", "limit"},
		{user, "GET /posts/1/comments?around=x", nil, 400, "invalid_id", "x"},
		{user, "GET /posts/1/comments?cursor=!", nil, 400, "invalid_cursor", "cursor"},
		{user, "GET /notifications?cursor=AAAA", nil, 400, "invalid_cursor", "cursor"},
		{user, "GET /notifications?type=poke", nil, 422, "unknown_type", "poke"},
		{user, "GET /notifications?unread=yes", nil, 400, "invalid_parameter", "unread"},
		{user, "GET /notifications/stream?after=-1", nil, 400, "invalid_parameter", "after"},
		{user, "POST /notifications/read", `{}`, 422, "invalid_field", "either"},
		{user, "POST /notifications/read", `{"ids":[1],"through":1}`, 422, "invalid_field", "either"},
		{user, "POST /notifications/seen", `{"through":-1}`, 422, "invalid_field", "through"},
		{user, "PATCH /preferences", `{"types":{"like":{"inbox":false},"poke":{}}}`, 422, "unknown_type", "poke"},
		{user, "PATCH /preferences", `{"types":{"like":{"fax":false}}}`, 400, "unknown_field", "fax"},
		{user, "PATCH /preferences", `{"types":{"like":{"email":true}},"digest":"hourly"}`, 422, "invalid_field", "digest"},
		{user, "PATCH /preferences", `{"digest":"daily","quietHours":{"from":"22:00"}}`, 422, "invalid_field", "quietHours"},
		{user, "PATCH /preferences", `{"quietHours":{"from":"22:00","to":"24:00"}}`, 422, "invalid_field", "quietHours"},
		{user, "PATCH /preferences", `{"quietHours":{"from":"07:00","to":"7:00"}}`, 422, "invalid_field", "quietHours"},
		{user, "POST /push/subscribe", `{}`, 409, "push_off", "TIDINGS_VAPID_KEY"},
		{s, "PUT /users/1", `{"email":"Ann <ann@example.com>"}`, 422, "invalid_field", "email"},
		{s, "PUT /users/1", `{"email":"ann@example.com\r\nBcc: bob@example.com"}`, 422, "invalid_field", "email"},
		{s, "PUT /users/1", `{"timeZone":"+08:00"}`, 422, "invalid_field", "timeZone"},
		{s, "PUT /posts/1", `{"title":"New","audiance":"staff"}`, 400, "unknown_field", "audiance"},
		{s, "PUT /posts/1", `{"title":"New","locked":"yes"}`, 400, "invalid_field", "locked"},
		{s, "PUT /users/1", `{"displayName":"New","audiences":[1]}`, 400, "invalid_field", "audiences"},
		{s, "PUT /users/1", `{"audiences":["a\nb"]}`, 422, "invalid_field", "line break"},
		{s, "PUT /users/1", `{"username":"ann "}`, 422, "invalid_field", "space"},
		{s, "POST /announcements", `{"title":"News"}`, 422, "invalid_audience", "userIds"},
		{s, "POST /announcements", `{"title":"News","userIds":[1],"all":true}`, 422, "invalid_audience", "either"},
		{s, "POST /events", `[{"topic":"like"`, 400, "malformed_json", "not valid JSON"},
		{s, "POST /events", []any{commentEvent(1), body{"topic": "poke"}}, 422, "unknown_topic", "event 2"},
		{s, "POST /events", []any{commentEvent(1), commentEvent(0)}, 422, "invalid_event", "event 2: entityUserId"},
		{s, "POST /events", `[null]`, 422, "invalid_event", "not a JSON object"},
		{s.visitor(), add, `{"content":"a"}`, 401, "unauthenticated", "Authorization"},
		{s.bearing("a.b.c"), add, `{"content":"a"}`, 401, "invalid_token", "well-formed"},
		{s.bearing(s.token(1, "exp", nil)), add, `{"content":"a"}`, 401, "invalid_token", "exp"},
		{s.bearing(s.token(1, "exp", time.Now().UnixMilli())), add, `{"content":"a"}`, 401, "invalid_token", "milliseconds"},
		{s.bearing(s.token(1, "aud", nil)), add, `{"content":"a"}`, 401, "invalid_token", "aud"},
		{s.bearing(s.token(1, "sub", nil)), add, `{"content":"a"}`, 401, "invalid_token", "sub"},
		{s.bearing(s.token(1, "sub", "ann")), add, `{"content":"a"}`, 401, "invalid_token", "sub"},
		{s.bearing(s.token(1, "nbf", time.Now().Add(time.Hour).Unix())), add, `{"content":"a"}`, 401, "invalid_token", "nbf"},
	} {
		t.Run(c.code, func(t *testing.T) {
			by := scene{Client: c.by.In(t), t: t, server: s.server}
			reply := by.refuses(c.request, c.content, c.status, c.code, c.cause)
			assert.Equal(t, c.status == 401, reply.Header.Get("WWW-Authenticate") == "Bearer")
		})
	}

	s.run("a link that could run a script or leave the site unseen", func(_ *testing.T, s scene) {
		for _, url := range []string{"javascript:alert(1)", "JavaScript://a/%0Aalert(1)", " javascript:alert(1)", "data:text/html,a", "//example.com", `/\example.com`, "https:/a", "a.png"} {
			s.refuses("PUT /users/1", body{"avatarUrl": url}, 422, "invalid_url", "avatarUrl")
			s.refuses("PUT /posts/1", body{"url": url}, 422, "invalid_url", "url")
			s.refuses("POST /announcements", body{"title": "News", "all": true, "url": url}, 422, "invalid_url", "url")
		}
	})
	assert.Equal(t, before, stored())

	s.run("harmless differences are accepted", func(_ *testing.T, s scene) {
		s.expect("PUT /posts/1", "\uFEFF{\r\n\"url\": \"HTTPS://example.com/帖子\"\r\n}\r\n", 200, `{"url":"HTTPS://example.com/帖子"}`)
		s.with("Authorization", "bearer  "+s.token(1, "sub", 1)).reads("/posts/1", `{"subscription":"watch"}`)
	})
}

func TestLimits(t *testing.T) {
	t.Parallel()
	s := newScene(t, func(cfg *configs.Config) { cfg.Topics = []string{"audit"} })
	s.Register(1)
	s.Publish(1, 1)

	// Each character is four bytes, so these also show that limits count characters and that columns hold them.
	text := func(field string, more body) func(int) any {
		return func(n int) any {
			if more[field] = strings.Repeat("🙂", n); strings.HasSuffix(strings.ToLower(field), "url") {
				more[field] = "/" + strings.Repeat("🙂", n-1)
			}
			return more
		}
	}
	padded := func(n int) string { return "{" + strings.Repeat(" ", n-2) + "}" }
	for _, c := range []struct {
		name    string
		by      model.ID
		request string
		limit   int
		content func(n int) any
		status  int
		code    string
		named   string
	}{
		{"body", 0, "PUT /users/1", 4 << 20, func(n int) any { return padded(n) }, 413, "body_too_large", "4 MiB"},
		{"chunked body", 0, "PUT /users/1", 4 << 20, func(n int) any { return strings.NewReader(padded(n)) }, 413, "body_too_large", "4 MiB"},
		{"comment", 1, "POST /posts/1/comments", 10_000, text("content", body{}), 422, "too_long", "10000"},
		{"edit", 1, "PATCH /comments/1", 10_000, text("content", body{}), 422, "too_long", "10000"},
		{"mentions", 1, "POST /posts/1/comments", 20, func(n int) any { return body{"content": "a", "mentionIds": series(1<<62, n)} }, 422, "too_many_items", "20"},
		{"username", 0, "PUT /users/1", 64, text("username", body{}), 422, "too_long", "64"},
		{"display name", 0, "PUT /users/1", 100, text("displayName", body{}), 422, "too_long", "100"},
		{"locale", 0, "PUT /users/1", 35, text("locale", body{}), 422, "too_long", "35"},
		{"avatar", 0, "PUT /users/1", 2000, text("avatarUrl", body{}), 422, "too_long", "2000"},
		{"audiences", 0, "PUT /users/1", 100, func(n int) any {
			return body{"audiences": repeat(n, func(i int) string { return strings.Repeat(string('🙂'+rune(i)), 64) })}
		}, 422, "too_many_items", "100"},
		{"title", 0, "PUT /posts/1", 500, text("title", body{}), 422, "too_long", "500"},
		{"post URL", 0, "PUT /posts/1", 2000, text("url", body{}), 422, "too_long", "2000"},
		{"audience", 0, "PUT /posts/1", 64, text("audience", body{}), 422, "too_long", "64"},
		{"announcement", 0, "POST /announcements", 10_000, text("body", body{"title": "News", "all": true}), 422, "too_long", "10000"},
		{"event", 0, "POST /events", 64 << 10, func(n int) any {
			const bare = `{"id":"a","time":"2027-01-02T07:00:00Z","topic":"audit","userId":0,"entityType":0,"entityId":0,"entityUserId":0,"data":{"a":""}}`
			return strings.Replace(bare, `""`, `"`+strings.Repeat("<", n-len(bare))+`"`, 1)
		}, 413, "event_too_large", "64 KiB"},
		{"events", 0, "POST /events", 1000, func(n int) any {
			return repeat(n, func(i int) body { return body{"topic": "audit", "id": f("%0128d", i)} })
		}, 413, "too_many_events", "1000"},
		{"recipients", 0, "POST /announcements", 100_000, func(n int) any {
			return body{"title": "News", "userIds": repeat(n, func(int) model.ID { return 1 << 62 })}
		}, 422, "too_many_items", "100000"},
	} {
		s.run(c.name, func(_ *testing.T, s scene) {
			if s = s.with("Idempotency-Key", c.name); c.by != 0 {
				s = s.as(c.by)
			}
			s.refuses(c.request, c.content(c.limit+1), c.status, c.code, c.named)
			method, path, _ := strings.Cut(c.request, " ")
			s.Do(method, path, c.content(c.limit))
		})
	}

	s.run("in the URL and the headers", func(_ *testing.T, s scene) {
		s.reads("/announcements?limit=100", "")
		s.refuses("GET /announcements?limit=101", nil, 400, "invalid_parameter", "100")
		for _, batch := range []string{"/users", "/posts"} {
			s.reads(batch+"?ids=404"+strings.Repeat(",404", 99), `{"items":[]}`)
			s.refuses("GET "+batch+"?ids=404"+strings.Repeat(",404", 100), nil, 422, "too_many_items", "100")
		}
		s.with("Idempotency-Key", strings.Repeat("k", 255)).expect("POST /events", `[]`, 202, `{"ids":[]}`)
		s.with("Idempotency-Key", strings.Repeat("k", 256)).refuses("POST /events", `[]`, 400, "invalid_header", "255")
	})
}

func TestPostingEvents(t *testing.T) {
	t.Parallel()
	s := newScene(t, func(cfg *configs.Config) { cfg.Topics = []string{"audit"} })

	s.run("a bare event gets an id and a time, and notifies the owner", func(t *testing.T, s scene) {
		const like = `{"topic":"like","userId":"2","entityType":1,"entityId":9007199254740993,"entityUserId":1,"class":"Event"}`
		before := s.position()
		var accepted forum.Accepted
		s.expect("POST /events", like, 202, "", "like by 2 on post 9007199254740993 of 1").Into(&accepted)
		stored := s.eventsAfter(before)[0]
		assert.Equal(t, []string{stored.ID}, accepted.IDs)
		assert.WithinDuration(t, time.Now(), stored.Time, time.Minute)
		s.Settle()
		s.as(1).reads("/notifications", `{"items":[{"type":"like","entityId":"9007199254740993","actors":[{"id":"2","username":null}]}]}`)
	})

	s.run("an event's own id, time and data are kept", func(t *testing.T, s scene) {
		before := s.position()
		s.expect("POST /events", `[{"id":"a","source":"shop","time":"2027-01-02T15:00:00+08:00","topic":"audit","data":{"n":9007199254740993}}]`,
			202, `{"ids":["a"]}`, "audit by 0 on nothing 0 of 0 {n:9007199254740993}")
		assert.Equal(t, []event.Event{{
			ID: "a", Source: "shop", Time: time.Date(2027, 1, 2, 7, 0, 0, 0, time.UTC), Topic: "audit", Data: event.Data{"n": json.RawMessage("9007199254740993")},
		}}, s.eventsAfter(before))
	})

	s.run("equal events are two, unless they share an id", func(t *testing.T, s scene) {
		named := commentEvent(4)
		named["id"] = "once"
		s.Do("POST", "/events", []body{commentEvent(3), commentEvent(3), named, named})
		require.Len(t, s.Inbox(3), 2)
		require.Len(t, s.Inbox(4), 1)
	})
}
