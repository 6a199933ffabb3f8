package handler_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/handler"
	"tidings/internal/apptest"
	"tidings/model"
	"tidings/service/forum"
)

// The cast of the tests below. The host wrote post 1, and the writer's comments are moderated.
const (
	host model.ID = iota + 1
	writer
	bystander
)

// absent is an id that nothing has.
const absent model.ID = 424242

func newForum(t *testing.T) scene {
	s := newScene(t, func(cfg *configs.Config) { cfg.PublicReads = true })
	for _, user := range []model.ID{host, writer, bystander} {
		s.Do("PUT", f("/users/%d", user), body{"username": f("u%d", user)})
	}
	s.Publish(1, host)
	return s
}

// others returns every kind of caller who is neither the writer nor the forum.
func (s scene) others() map[string]scene {
	return map[string]scene{
		"the post's author": s.as(host), "a bystander": s.as(bystander), "a visitor": s.visitor(),
		"the forum as a bystander": s.with("X-User-Id", bystander.String()),
	}
}

// request is a line such as "GET /posts/{id}" and a body. {id} may be in either.
type request struct{ line, body string }

// requestsOn returns a valid request for each route that takes an id from the collection. They come
// from the route table, so a new route is covered without a change here.
func (s scene) requestsOn(collection string) (requests []request) {
	bodies := map[string]string{
		"PATCH /comments/{id}": `{"content":"Mine"}`, "POST /comments/{id}/reports": `{"reason":"Spam"}`,
		"POST /posts/{id}/comments": `{"content":"Hello"}`, "PUT /posts/{id}/subscription": `{"level":"watch"}`,
	}
	for _, route := range s.server.App.Handler().Routes() {
		if path := strings.TrimPrefix(template(route), handler.Prefix); strings.HasPrefix(path, "/"+collection+"/{id}") {
			line := route.Method + " " + path
			requests = append(requests, request{line, bodies[line]})
		}
	}
	require.NotEmpty(s.t, requests)
	return requests
}

func (s scene) answer(r request, id model.ID) string {
	fill := strings.NewReplacer("{id}", id.String()).Replace
	var content any
	if r.body != "" {
		content = fill(r.body)
	}
	reply := s.try(fill(r.line), content)
	return f("%d %s", reply.Status, reply.Body)
}

// assertAbsent checks that each request is answered for the id exactly as for one that nothing has.
func (s scene) assertAbsent(who string, id model.ID, requests []request) {
	for _, r := range requests {
		assert.Equal(s.t, s.answer(r, absent), s.answer(r, id), "%s: %s", who, r.line)
	}
}

// everything returns the answers of all the lists and counts that a comment on post 1 could be in.
func (s scene) everything(root model.ID) map[string]string {
	answers := map[string]string{}
	for _, path := range []string{
		"/posts/1", "/posts?ids=1", "/posts/1/comments", "/posts/1/comments?order=newest&limit=1", "/posts/1/comments?around={id}",
		"/posts/1/comments?order=top", "/posts/1/comments?page=1", "/comments/{id}/replies?page=1", "/notifications?postId=1&page=1",
		"/comments/{id}", "/comments/{id}/replies", f("/users/%d", writer), f("/users/%d/comments", writer), "/notifications",
	} {
		answers[path] = s.answer(request{line: "GET " + path}, root)
	}
	if reply := s.try("GET /notifications/summary", nil); reply.Status == 200 {
		var counts struct{ Unread, Unseen int } // Its seq never moves back.
		reply.Into(&counts)
		answers["the summary"] = f("%+v", counts)
	}
	return answers
}

// assertStreamLacks checks all that a user's stream sends up to its first summary.
func (s scene) assertStreamLacks(text string) {
	stream := s.Listen("after=0")
	defer stream.Close()
	for {
		frame, open := stream.Next()
		require.True(s.t, open)
		assert.NotContains(s.t, string(frame.Body), text)
		if frame.Event == "summary" {
			return
		}
	}
}

func TestAPendingOrHiddenCommentExistsOnlyForItsAuthorAndTheForum(t *testing.T) {
	t.Parallel()
	text := f("%s @u%d", secret, bystander)
	postedAs := func(state string) func(scene, model.ID) model.ID {
		return func(s scene, parent model.ID) model.ID {
			var comment forum.Comment
			s.with("X-User-Id", writer.String()).Do("POST", "/posts/1/comments", body{"content": text, "parentId": parent, "state": state}).Into(&comment)
			return comment.ID
		}
	}
	changedTo := func(state string) func(scene, model.ID) model.ID {
		return func(s scene, parent model.ID) model.ID {
			id := s.As(writer).Comment(1, parent, text).ID
			s.As(host).Do("PUT", f("/comments/%d/like", id), nil)
			s.Settle()
			s.Do("PATCH", f("/comments/%d", id), body{"state": state, "pinned": parent == 0})
			return id
		}
	}
	for name, write := range map[string]func(scene, model.ID) model.ID{
		"pending from the start": postedAs("pending"), "hidden from the start": postedAs("hidden"),
		"pending after it was visible": changedTo("pending"), "hidden after it was visible": changedTo("hidden"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newForum(t)
			root := s.As(bystander).Comment(1, 0, "Hello").ID
			s.Settle()
			before := map[string]map[string]string{}
			for who, other := range s.others() {
				before[who] = other.everything(root)
			}

			ids := []model.ID{write(s, 0), write(s, root)}
			s.Settle()
			requests := append(s.requestsOn("comments"),
				request{line: "GET /posts/1/comments?around={id}"},
				request{line: f("GET /comments/%d/replies?around={id}", root)},
				request{"POST /posts/1/comments", `{"content":"Hello","parentId":{id}}`},
			)
			for who, other := range s.others() {
				for _, id := range ids {
					other.assertAbsent(who, id, requests)
				}
				assert.Equal(t, before[who], other.everything(root), who)
			}
			s.as(host).assertStreamLacks(secret)
			s.as(bystander).assertStreamLacks(secret)

			for _, insider := range []scene{s, s.as(writer)} {
				for path, times := range map[string]int{"/posts/1/comments": 2, f("/users/%d/comments", writer): 2, f("/comments/%d/replies", root): 1} {
					assert.Equal(t, times, strings.Count(string(insider.reads(path, "").Body), secret), path)
				}
			}
			own := s.as(writer)
			own.refuses(f("PUT /comments/%d/like", ids[0]), nil, 403, "comment_not_visible")
			own.refuses(f("POST /comments/%d/reports", ids[0]), body{"reason": "Spam"}, 403, "comment_not_visible")
			own.refuses("POST /posts/1/comments", body{"content": "Hello", "parentId": ids[0]}, 403, "comment_not_visible")
		})
	}
}

func TestAPlaceholderShowsOnlyThatACommentWasThere(t *testing.T) {
	t.Parallel()
	s := newForum(t)
	root := s.As(writer).Comment(1, 0, f("%s @u%d", secret, host)).ID
	s.As(host).Do("PUT", f("/comments/%d/like", root), nil)
	s.As(bystander).Comment(1, root, "Hello")
	const placeholder = `{"deleted":true,"state":"hidden","author":null,"content":"","mentions":[],"likeCount":0,"liked":false,"pinned":false,"replyCount":1}`
	shown := []string{"GET /comments/{id}", "GET /comments/{id}/replies"}
	refused := slices.DeleteFunc(s.requestsOn("comments"), func(r request) bool { return slices.Contains(shown, r.line) })

	for _, state := range []string{"pending", "hidden"} {
		s.Do("PATCH", f("/comments/%d", root), body{"state": state, "pinned": true})
		for who, other := range s.others() {
			other.reads(f("/comments/%d", root), placeholder)
			other.reads("/posts/1/comments", f(`{"items":[%s]}`, placeholder))
			other.reads("/posts/1", `{"commentCount":1}`)
			other.assertAbsent(who, root, refused)
			assert.NotContains(t, f("%v", other.everything(root)), secret, "%s, whether or not the sweep has run", who)
		}
	}
}

func TestAHiddenPostExistsOnlyForTheForum(t *testing.T) {
	t.Parallel()
	s := newForum(t)
	s.Do("PUT", "/posts/1", body{"title": secret})
	comment := s.As(writer).Comment(1, 0, f("%s @u%d", secret, bystander)).ID
	require.Len(t, s.Inbox(host), 1)
	s.expect("PUT /posts/1", body{"hidden": true}, 200, `{"hidden":true}`)

	users := s.others()
	users["the comment's author"] = s.as(writer)
	for who, user := range users {
		user.assertAbsent(who, 1, s.requestsOn("posts"))
		user.assertAbsent(who, comment, s.requestsOn("comments"))
		assert.NotContains(t, f("%v", user.everything(comment)), secret, who)
	}
	s.as(bystander).assertStreamLacks(secret)
	assert.Empty(t, s.Inbox(host))
	s.reads("/posts/1/comments", f(`{"items":[{"id":"%d"}]}`, comment))

	s.expect("PUT /posts/1", body{"hidden": false}, 200, `{"hidden":false}`)
	assert.Len(t, s.Inbox(host), 1)
}

func TestOnlyTheForumSetsAStateOrAPin(t *testing.T) {
	t.Parallel()
	s := newForum(t)
	path := f("/comments/%d", s.As(writer).Comment(1, 0, "Hello").ID)
	s.Do("PATCH", path, body{"state": "hidden"})

	for _, user := range []scene{s.as(writer), s.as(host), s.with("X-User-Id", writer.String())} {
		for _, change := range []body{{"state": "visible"}, {"pinned": true}, {"pinned": false}, {"content": "Mine", "state": "visible"}} {
			user.refuses("PATCH "+path, change, 403, "backend_only")
		}
	}
	for _, state := range []string{"visible", "pending", "hidden"} {
		s.as(writer).refuses("POST /posts/1/comments", body{"content": "Hello", "state": state}, 403, "backend_only")
	}
	s.as(writer).expect("PATCH "+path, body{"content": "Sorry"}, 200, `{"state":"hidden"}`)
	s.refuses("PATCH "+path, body{"state": "visible", "ifEditedAt": nil}, 409, "comment_changed")
	s.refuses("PATCH "+path, body{"state": "approved"}, 422, "invalid_field", "visible, pending or hidden")
	s.refuses("PATCH "+path, body{}, 422, "missing_field")
	s.refuses("GET /admin/comments?state=approved", nil, 400, "invalid_parameter", "state")
}

func TestABlockedUserIsRefusedAndKeptOutOfTheInbox(t *testing.T) {
	t.Parallel()
	s := newForum(t)
	s.Publish(2, bystander)
	elsewhere := s.As(host).Comment(2, 0, "Hello").ID
	earlier := s.As(writer).Comment(1, 0, secret).ID
	require.Len(t, s.Inbox(host), 1)
	s.as(host).expect(f("PUT /users/%d/block", writer), nil, 200, `{"blocked":true}`)
	s.as(host).refuses(f("PUT /users/%d/block", host), nil, 422, "self_block")
	s.as(host).reads("/blocks", f(`{"items":[{"id":"%d"}]}`, writer))

	for _, blocked := range []scene{s.as(writer), s.with("X-User-Id", writer.String())} {
		blocked.refuses("POST /posts/1/comments", body{"content": secret}, 403, "blocked")
		blocked.refuses("POST /posts/2/comments", body{"content": secret, "parentId": elsewhere}, 403, "blocked")
		blocked.refuses(f("PATCH /comments/%d", earlier), body{"content": "New words"}, 403, "blocked")
		blocked.refuses(f("PUT /users/%d/follow", host), nil, 403, "blocked")
		blocked.reads("/blocks", `{"items":[]}`)
	}
	s.As(writer).Comment(2, 0, f("%s @u%d", secret, host))
	s.As(writer).Do("PUT", "/posts/1/like", nil)
	assert.Empty(t, s.Inbox(host))
	s.as(host).assertStreamLacks(secret)

	s.as(host).expect(f("DELETE /users/%d/block", writer), nil, 200, `{"blocked":false}`)
	assert.Len(t, s.Inbox(host), 1, "only the earlier item returns")
	s.As(writer).Comment(1, 0, "Hello again")
}

func TestReviewSettings(t *testing.T) {
	t.Parallel()
	// As Notepad saves it, with a byte order mark and CRLF.
	words := filepath.Join(t.TempDir(), "words.txt")
	require.NoError(t, os.WriteFile(words, []byte("\ufeffcasino\r\n\r\n free money \r\n"), 0o600))

	for _, c := range []struct{ review, words, first, later, withWord string }{
		{configs.ReviewNone, "", "visible", "visible", "visible"},
		{configs.ReviewNone, words, "visible", "visible", "pending"},
		{configs.ReviewFirst, words, "pending", "visible", "pending"},
		{configs.ReviewAll, "", "pending", "pending", "pending"},
	} {
		t.Run(f("%s, with words %t", c.review, c.words != ""), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, func(cfg *configs.Config) { cfg.CommentReview, cfg.ReviewWords = c.review, c.words })
			s.Publish(1, host)
			write := func(line, content, state string) apptest.Reply {
				reply := s.as(writer).try(line, body{"content": content})
				assert.Contains(t, string(reply.Body), f(`"state":%q`, state), "%s %s", line, content)
				return reply
			}
			var first forum.Comment
			write("POST /posts/1/comments", "Hello", c.first).Into(&first)
			write("POST /posts/1/comments", "Hello again", c.first)
			path := f("/comments/%d", first.ID)
			s.Do("PATCH", path, body{"state": "visible"})

			write("POST /posts/1/comments", "Casinos are not on the list", c.later)
			write("POST /posts/1/comments", "A **CASINO**", c.withWord)
			write("PATCH "+path, "Hello, all", c.later)
			s.Do("PATCH", path, body{"state": "visible"})
			write("PATCH "+path, "Free&nbsp;money", c.withWord)
			write("PATCH "+path, "Harmless again", c.withWord)
		})
	}
}

func TestTheForumIsToldWhatAwaitsReview(t *testing.T) {
	t.Parallel()
	s := newScene(t, func(cfg *configs.Config) { cfg.CommentReview = configs.ReviewAll })
	s.Publish(1, host)
	s.as(writer).expect("POST /posts/1/comments", body{"content": "Hello"}, 201, `{"id":"1"}`,
		"review by 2 on comment 1 of 2 {commentId:1,postId:1,reason:pending}")
	s.reads("/admin/comments?state=pending", `{"items":[{"id":"1"}]}`)
	s.expect("PATCH /comments/1", body{"state": "visible", "ifEditedAt": nil}, 200, `{"state":"visible"}`,
		"comment by 2 on post 1 of 1 {commentId:1,postAuthorId:1,postId:1}")

	report := body{"reason": "Spam"}
	s.as(bystander).expect("POST /comments/1/reports", report, 200, `{"reported":true}`,
		"review by 3 on comment 1 of 2 {commentId:1,postId:1,reason:reported}")
	s.as(bystander).expect("POST /comments/1/reports", report, 200, `{"reported":true}`)
	s.as(host).expect("POST /comments/1/reports", report, 200, `{"reported":true}`)
	s.reads("/admin/comments?reported=true", `{"items":[{"id":"1","reportCount":2}]}`)
	s.reads("/comments/1/reports", `{"items":[{"user":{"id":"1"},"reason":"Spam"},{"user":{"id":"3"}}]}`)
	s.expect("DELETE /comments/1/reports", nil, 204, "")
	s.reads("/admin/comments?reported=true", `{"items":[]}`)
}
