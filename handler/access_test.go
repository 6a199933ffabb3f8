package handler_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/handler"
	"tidings/handler/token"
	"tidings/internal/apptest"
	"tidings/internal/metrics"
	"tidings/model"
	"tidings/service/inbox"
)

// The cast. Post 1 and its comments are for the audience "staff", to which all but the outsider belong.
const (
	member model.ID = iota + 1
	outsider
	suspended
	erased
	author
)

// secret is in the title of the private post and in its comments.
const secret = "classified"

// outcomes says what each kind of caller gets: "ok", or a status and a code.
type outcomes map[string]string

func (o outcomes) but(changes outcomes) outcomes {
	o = maps.Clone(o)
	maps.Copy(o, changes)
	return o
}

func (o outcomes) giving(outcome string, callers ...string) outcomes {
	for _, caller := range callers {
		o = o.but(outcomes{caller: outcome})
	}
	return o
}

// expectations come from the documented API, and take nothing from the route table's Access.
func expectations() map[string]outcomes {
	const ok = "ok"
	users := []string{"member", "inbox token", "member by HS512", "outsider", "suspended", "backend as member", "backend as outsider"}
	outsiders := []string{"outsider", "backend as outsider"}
	erasedUsers := []string{"erased", "backend as erased"}
	links := []string{"link in a mail", "link in a push", "link in another push"}
	strangers := outcomes{"expired token": "401 token_expired", "member as another": "403 backend_only", "backend as nobody": "400 invalid_id"}.
		giving("401 unauthenticated", "visitor", "public visitor", "stream token in the URL", "user token in the URL", "basic scheme").
		giving("401 unauthenticated", links...).
		giving("401 invalid_token", "garbage", "wrong secret", "wrong audience", "alg none", "stream token", "metrics key")

	forum := strangers.giving("403 backend_only", slices.Concat(users, erasedUsers)...).giving(ok, "backend")
	user := strangers.giving(ok, users...).giving("401 user_erased", erasedUsers...).giving("403 user_required", "backend")
	reader := user.giving(ok, "backend", "public visitor")
	open := user.giving(ok, slices.Collect(maps.Keys(user))...)
	withoutLink := user.giving("401 invalid_token", slices.Collect(maps.Keys(user))...)
	action := user.giving("403 user_suspended", "suspended")

	const noPost, noComment = "404 post_not_found", "404 comment_not_found"
	postReader := reader.giving(noPost, outsiders...).giving(noPost, "public visitor")
	commentReader := reader.giving(noComment, outsiders...).giving(noComment, "public visitor")
	commentOwner := user.giving(ok, "backend").giving(noComment, outsiders...).giving("403 not_author", "suspended")
	recipient := user.giving("404 notification_not_found", outsiders...).giving("404 notification_not_found", "suspended")

	all := map[string]outcomes{
		"GET /metrics":                   forum.giving(ok, "metrics key"),
		"GET /notifications/stream":      user.giving(ok, "stream token in the URL").giving("401 invalid_token", append(links, "user token in the URL")...),
		"GET /posts/{id}":                postReader,
		"GET /posts/{id}/comments":       postReader,
		"GET /posts/{id}/likes":          postReader,
		"GET /comments/{id}/likes":       commentReader,
		"POST /posts/{id}/comments":      action.giving(noPost, outsiders...),
		"PUT /posts/{id}/like":           action.giving(noPost, outsiders...),
		"DELETE /posts/{id}/like":        user.giving(noPost, outsiders...),
		"GET /posts/{id}/subscription":   user.giving(noPost, outsiders...),
		"PUT /posts/{id}/subscription":   user.giving(noPost, outsiders...),
		"GET /comments/{id}":             commentReader,
		"GET /comments/{id}/replies":     commentReader,
		"PATCH /comments/{id}":           commentOwner,
		"DELETE /comments/{id}":          commentOwner,
		"PUT /comments/{id}/like":        action.giving(noComment, outsiders...),
		"DELETE /comments/{id}/like":     user.giving(noComment, outsiders...),
		"POST /comments/{id}/reports":    action.giving(noComment, outsiders...),
		"PUT /users/{id}/follow":         action,
		"GET /notifications/{id}/actors": recipient,
		"DELETE /notifications/{id}":     recipient,
		"POST /notifications/read":       recipient,
		// Only the token in a link opens these two.
		"POST /unsubscribe":               withoutLink.giving(ok, "link in a mail"),
		"POST /notifications/{id}/opened": withoutLink.giving(ok, "link in a push"),
	}
	each := func(o outcomes, routes ...string) {
		for _, route := range routes {
			all[route] = o
		}
	}
	each(open, "GET /docs/", "GET /admin/")
	each(open, "GET /healthz", "GET /readyz", "GET /openapi.yaml", "GET /openapi.json", "GET /docs", "GET /admin", "GET /inbox.js", "GET /assets/{file}",
		"GET /phrases", "GET /comments.js", "GET /push-worker.js", "GET /unsubscribe")
	each(reader, "GET /users", "GET /users/{id}", "GET /users/{id}/followers", "GET /users/{id}/following", "GET /users/{id}/comments", "GET /posts")
	each(user, "DELETE /users/{id}/follow", "PUT /users/{id}/mute", "DELETE /users/{id}/mute", "GET /mutes", "GET /preferences", "PATCH /preferences",
		"PUT /users/{id}/block", "DELETE /users/{id}/block", "GET /blocks", "GET /channels", "POST /push/subscribe", "POST /push/unsubscribe",
		"GET /notifications/types",
		"GET /notifications", "GET /notifications/summary", "POST /notifications/seen", "POST /notifications/stream-token")
	each(forum, "PUT /users/{id}", "DELETE /users/{id}", "PUT /posts/{id}", "DELETE /posts/{id}", "POST /events",
		"POST /announcements", "GET /announcements", "GET /announcements/{id}", "DELETE /announcements/{id}")
	each(forum, "GET /comments/{id}/reports", "DELETE /comments/{id}/reports", "GET /admin/comments")
	each(forum, "GET /admin/status", "GET /admin/overview", "GET /admin/dead-letters", "POST /admin/dead-letters/replay")
	each(forum.giving("404 dead_letter_not_found", "backend"),
		"GET /admin/dead-letters/{id}", "DELETE /admin/dead-letters/{id}", "POST /admin/dead-letters/{id}/replay")
	for _, route := range []string{
		"POST /posts/{id}/comments", "PATCH /comments/{id}", "DELETE /comments/{id}", "POST /comments/{id}/reports",
		"PUT /posts/{id}/like", "DELETE /posts/{id}/like", "PUT /comments/{id}/like", "DELETE /comments/{id}/like",
		"PUT /users/{id}/follow", "DELETE /users/{id}/follow",
	} {
		all[route] = all[route].giving("403 insufficient_scope", "inbox token")
	}
	return all
}

type caller struct {
	scene
	query   string
	insider bool
}

func callers(s, public scene) map[string]caller {
	cfg := s.server.App.Config
	streamToken := s.as(member).streamToken()
	asNobody := s.with("X-User-Id", "1")
	asNobody.Header["X-User-Id"] = []string{""}
	links := handler.Links{Keys: token.NewKeys(cfg.JWTSecret)}
	holding := func(link string, err error) caller {
		require.NoError(s.t, err)
		_, query, _ := strings.Cut(link, "?")
		return caller{scene: s.visitor(), query: query}
	}
	item := s.Inbox(member)[0].ID
	return map[string]caller{
		"visitor":                 {scene: s.visitor()},
		"public visitor":          {scene: public.visitor()},
		"garbage":                 {scene: public.bearing("garbage")},
		"basic scheme":            {scene: s.with("Authorization", "Basic "+cfg.ServiceKey[0])},
		"wrong secret":            {scene: s.bearing(s.sign(jwt.SigningMethodHS256, claims(member), []byte(cfg.ServiceKey[0])))},
		"alg none":                {scene: s.bearing(s.sign(jwt.SigningMethodNone, claims(member), jwt.UnsafeAllowNoneSignatureType))},
		"member by HS512":         {scene: s.bearing(s.sign(jwt.SigningMethodHS512, claims(member), []byte(cfg.JWTSecret[0]))), insider: true},
		"expired token":           {scene: s.bearing(s.token(member, "exp", time.Now().Add(-time.Second).Unix()))},
		"wrong audience":          {scene: s.bearing(s.token(member, "aud", "forum"))},
		"stream token":            {scene: s.bearing(streamToken)},
		"stream token in the URL": {scene: s.visitor(), query: "token=" + streamToken, insider: true},
		"user token in the URL":   {scene: s.visitor(), query: "token=" + s.token(member, "iss", "forum")},
		"link in a mail":          holding(links.Unsubscribe(member, "en")),
		"link in a push":          holding(links.MarkRead(model.NotificationKey{UserID: member, ID: item})),
		"link in another push":    holding(links.MarkRead(model.NotificationKey{UserID: member, ID: item + 1})),
		"metrics key":             {scene: s.bearing(cfg.MetricsKey)},
		"member":                  {scene: s.as(member), insider: true},
		"inbox token":             {scene: s.bearing(s.token(member, "scope", "inbox")), insider: true},
		"member as another":       {scene: s.as(member).with("X-User-Id", author.String())},
		"outsider":                {scene: s.as(outsider)},
		"suspended":               {scene: s.as(suspended), insider: true},
		"erased":                  {scene: s.as(erased)},
		"backend":                 {scene: s, insider: true},
		"backend as member":       {scene: s.with("X-User-Id", member.String()), insider: true},
		"backend as outsider":     {scene: s.with("X-User-Id", outsider.String())},
		"backend as erased":       {scene: s.with("X-User-Id", erased.String())},
		"backend as nobody":       {scene: asNobody},
	}
}

// stage stores what the routes act on, and returns how to make a valid request to each.
func stage(s scene, pushService string) func(route string) (path string, content any) {
	for _, user := range []model.ID{member, suspended, erased, author} {
		s.Do("PUT", f("/users/%d", user), body{"username": f("u%d", user), "audiences": []string{"staff"}, "suspended": user == suspended})
	}
	s.Register(outsider)
	s.Do("DELETE", f("/users/%d", erased), nil)
	s.Do("PUT", "/posts/1", body{"authorId": author, "title": secret, "audience": "staff"})
	comment := s.As(member).Comment(1, 0, secret).ID
	s.As(author).Comment(1, comment, secret+" @u2")
	s.Do("POST", "/events", []body{commentEvent(member), commentEvent(member)})
	items := s.Inbox(member)
	var kept, withdrawn inbox.Created
	s.Do("POST", "/announcements", body{"title": "Kept", "userIds": []int{77}}).Into(&kept)
	s.Do("POST", "/announcements", body{"title": "Withdrawn", "userIds": []int{77}}).Into(&withdrawn)

	byCollection := map[string]model.ID{"users": author, "posts": 1, "comments": comment, "notifications": items[0].ID, "announcements": kept.ID}
	toDelete := map[string]model.ID{"users": 77, "posts": 77, "notifications": items[1].ID, "announcements": withdrawn.ID}
	bodies := map[string]any{
		"PUT /users/{id}": body{}, "PUT /posts/{id}": body{}, "PATCH /preferences": body{}, "POST /admin/dead-letters/replay": body{},
		"POST /posts/{id}/comments": body{"content": secret}, "PATCH /comments/{id}": body{"content": secret},
		"PUT /posts/{id}/subscription": body{"level": "normal"}, "POST /comments/{id}/reports": body{"reason": "spam"},
		"POST /notifications/read": body{"ids": []model.ID{items[0].ID}}, "POST /notifications/seen": body{"through": 1},
		"POST /events": commentEvent(77), "POST /announcements": body{"title": "News", "userIds": []int{77}},
		"POST /push/subscribe": apptest.NewBrowser(s.t, pushService+"/1").Subscription, "POST /push/unsubscribe": body{"endpoint": pushService + "/1"},
	}
	return func(route string) (string, any) {
		_, path, _ := strings.Cut(route, " ")
		collection := strings.Split(path, "/")[1]
		id := byCollection[collection]
		switch route {
		case "DELETE /comments/{id}":
			id = s.As(member).Comment(1, 0, secret).ID
		case f("DELETE /%s/{id}", collection):
			id = toDelete[collection]
		}
		return strings.NewReplacer("{id}", max(id, 1).String(), "{file}", "inbox.js").Replace(path), bodies[route]
	}
}

func TestEveryRouteAgainstEveryCaller(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	pushService := receiver.URL
	s := newScene(t, func(cfg *configs.Config) { cfg.MetricsKey = strings.Repeat("m", 32) }, apptest.WithPush(t, pushService))
	request := stage(s, pushService)
	everyone := callers(s, s.another(func(cfg *configs.Config) { cfg.PublicReads = true }))
	expected := expectations()

	for _, route := range s.server.App.Handler().Routes() {
		short := strings.TrimPrefix(template(route), handler.Prefix)
		name, prefix := route.Method+" "+short, strings.TrimSuffix(template(route), short)
		want := expected[name]
		delete(expected, name)
		t.Run(name, func(t *testing.T) {
			require.NotNil(t, want, "say in expectations who may call this route")
			got := outcomes{}
			for kind, c := range everyone {
				var reply apptest.Reply
				if path, content := request(name); path == "/notifications/stream" {
					stream := c.In(t).Listen(c.query)
					stream.Close()
					reply = stream.Reply
				} else {
					reply = c.In(t).Send(route.Method, prefix+path+"?ids=1&"+c.query, content)
				}
				if got[kind] = "ok"; reply.Status >= 300 {
					got[kind] = f("%d %s", reply.Status, reply.Code())
				}
				assert.True(t, c.insider || !strings.Contains(string(reply.Body), secret), "%s can read the private post", kind)
			}
			assert.Equal(t, want, got)
		})
	}
	assert.Empty(t, slices.Collect(maps.Keys(expected)), "these are expected, and not served")
}

func TestAWorkerServesOnlyHealthAndMetrics(t *testing.T) {
	t.Parallel()
	var paths []string
	for _, route := range handler.New(handler.Options{Metrics: metrics.New()}).Routes() {
		paths = append(paths, route.Path)
	}
	assert.Equal(t, []string{"/healthz", "/readyz", "/metrics"}, paths)
}
