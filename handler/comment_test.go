package handler_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/model"
	"tidings/service/forum"
)

// TestACommentsLife has a server to itself, so its comments are numbered from 1.
func TestACommentsLife(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Register(1, 2, 3, 4)
	s.Publish(9, 1)
	s.Publish(8, 1)
	const add = "POST /posts/9/comments"

	s.as(2).expect(add, body{"content": " <b>Hi</b> 🙂\n"}, 201,
		`{"id":"1","postId":"9","rootId":null,"parentId":null,"author":{"username":"u2"},"replyTo":null,"content":" <b>Hi</b> 🙂\n","editedAt":null,"deleted":false}`,
		"comment by 2 on post 9 of 1 {commentId:1,postAuthorId:1,postId:9}")
	s.as(3).expect(add, `{"content":"@U4 look","parentId":1}`, 201, `{"id":"2","rootId":"1","parentId":"1","replyTo":{"id":"2"}}`,
		"comment by 3 on comment 1 of 2 {commentId:2,mentionIds:[4],postAuthorId:1,postId:9}")
	s.as(4).expect(add, `{"content":"@u2","parentId":"2","mentionIds":[]}`, 201, `{"id":"3","rootId":"1","parentId":"2","replyTo":{"id":"3"}}`,
		"comment by 4 on comment 2 of 3 {commentId:3,postAuthorId:1,postId:9}")
	s.as(2).refuses("POST /posts/8/comments", `{"content":"Astray","parentId":1}`, 404, "parent_not_found")
	s.reads("/posts/9/comments", `{"items":[{"id":"1","replyCount":2,"replies":[{"id":"2"},{"id":"3"}]}]}`)
	createdAt := func(id int) model.Time { return apptest.Get[forum.Comment](s.Client, "/comments/%d", id).CreatedAt }
	lastCommentAt := func() model.Time { return apptest.Get[forum.Post](s.Client, "/posts/9").LastCommentAt }
	assert.Equal(t, createdAt(3), lastCommentAt())

	// An edit's event names only those newly mentioned.
	s.as(3).expect("PATCH /comments/2", `{"content":"@U4 look"}`, 200, `{"editedAt":null}`)
	s.as(1).refuses("PATCH /comments/2", `{"content":"Mine"}`, 403, "not_author")
	s.as(3).expect("PATCH /comments/2", `{"content":"@u4 @u1"}`, 200, `{"content":"@u4 @u1"}`,
		"edit by 3 on comment 1 of 2 {commentId:2,mentionIds:[1],postAuthorId:1,postId:9}")
	s.expect("PATCH /comments/2", `{"content":"Moderated"}`, 200, `{"author":{"id":"3"}}`, "edit by 3 on comment 1 of 2 {commentId:2,postAuthorId:1,postId:9}")
	assert.Greater(t, apptest.Get[forum.Comment](s.Client, "/comments/2").EditedAt, createdAt(3))

	// A comment with replies leaves a placeholder, which can only be read.
	s.As(1).Do("PUT", "/comments/1/like", nil)
	s.as(2).expect("DELETE /comments/1", nil, 204, "", "delete by 2 on comment 1 of 2 {postId:9}")
	s.as(1).reads("/posts/9/comments", `{"items":[{"id":"1","deleted":true,"author":null,"content":"","likeCount":0,"liked":false,"replyCount":2}]}`)
	s.reads("/posts/9", `{"commentCount":2}`)
	s.reads("/users/2", `{"likesReceived":0}`)
	s.reads("/users/2/comments", `{"items":[]}`)
	s.as(2).refuses("DELETE /comments/1", nil, 404, "comment_not_found")
	s.as(2).refuses("PATCH /comments/1", `{"content":"Back"}`, 404, "comment_not_found")
	s.as(2).refuses("PUT /comments/1/like", nil, 404, "comment_not_found")
	s.as(2).refuses(add, `{"content":"Hello?","parentId":1}`, 404, "parent_not_found")

	// The placeholder goes with its last reply.
	s.expect("DELETE /comments/3", nil, 204, "", "delete by 0 on comment 3 of 4 {postId:9}")
	assert.Equal(t, createdAt(2), lastCommentAt())
	s.as(3).expect("DELETE /comments/2", nil, 204, "", "delete by 3 on comment 2 of 3 {postId:9}")
	s.refuses("GET /comments/1", nil, 404, "comment_not_found")
	s.reads("/posts/9/comments", `{"items":[],"nextCursor":null,"prevCursor":null}`)
	s.reads("/posts/9", `{"commentCount":0,"lastCommentAt":null}`)

	s = s.another(func(cfg *configs.Config) { cfg.CommentWrites = configs.CommentWritesBackend })
	s.as(2).refuses(add, `{"content":"Unfiltered"}`, 403, "backend_only")
	s.with("X-User-Id", "2").expect(add, `{"content":"Filtered"}`, 201, `{"id":"4"}`, "comment by 2 on post 9 of 1 {commentId:4,postAuthorId:1,postId:9}")
	s.as(2).refuses("PATCH /comments/4", `{"content":"Unfiltered"}`, 403, "backend_only")
	s.as(2).refuses("DELETE /comments/4", nil, 403, "backend_only")
	s.as(3).expect("PUT /comments/4/like", nil, 200, "", "like by 3 on comment 4 of 2 {postId:9}")
	s.with("X-User-Id", "2").expect("DELETE /comments/4", nil, 204, "", "delete by 2 on comment 4 of 2 {postId:9}")
}

func TestThreadPaging(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Publish(1, 1)
	s.Publish(2, 1)
	roots := repeat(7, func(int) model.ID { return s.As(1).Comment(1, 0, "Root").ID })
	replies := repeat(7, func(int) model.ID { return s.As(1).Comment(1, roots[4], "Reply").ID })
	elsewhere := s.As(1).Comment(2, 0, "Elsewhere").ID

	for path, oldest := range map[string][]model.ID{"/posts/1/comments": roots, f("/comments/%d/replies", roots[4]): replies} {
		newest := slices.Clone(oldest)
		slices.Reverse(newest)
		for order, all := range map[string][]model.ID{"oldest": oldest, "newest": newest} {
			s.run(path+" "+order, func(t *testing.T, s scene) {
				assert.Equal(t, slices.Collect(slices.Chunk(all, 3)), s.pages(f("%s?order=%s&limit=3", path, order)))
				s.refuses(f("GET %s?around=%d", path, elsewhere), nil, 404, "comment_not_found", "around")

				// From the page around any comment, turning both ways finds every comment once.
				for _, limit := range []int{1, 2, 3} {
					for _, target := range all {
						open := func(cursor string) listing {
							return apptest.Get[listing](s.Client, "%s?order=%s&limit=%d&around=%d&cursor=%s", path, order, limit, target, cursor)
						}
						first := open("")
						seen := first.ids()
						require.Contains(t, seen, target)
						for page := first; page.PrevCursor != ""; seen = append(page.ids(), seen...) {
							page = open(page.PrevCursor)
						}
						for page := first; page.NextCursor != ""; seen = append(seen, page.ids()...) {
							page = open(page.NextCursor)
						}
						require.Equal(t, all, seen, "around %d, by %d", target, limit)
					}
				}
			})
		}
	}

	s.run("around a reply opens its top-level comment, with the first replies", func(_ *testing.T, s scene) {
		s.reads(f("/posts/1/comments?limit=1&around=%d", replies[6]),
			f(`{"items":[{"id":"%d","replyCount":7,"replies":[{"id":"%d"},{"id":"%d"},{"id":"%d"}]}]}`, roots[4], replies[0], replies[1], replies[2]))
	})

	s.run("a cursor outlives its comment", func(t *testing.T, s scene) {
		cursor := apptest.Get[listing](s.Client, "/posts/1/comments?limit=2").NextCursor
		s.Do("DELETE", f("/comments/%d", roots[1]), nil)
		assert.Equal(t, roots[2:], apptest.Get[listing](s.Client, "/posts/1/comments?cursor=%s", cursor).ids())
	})
}

func TestIdempotencyKey(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Publish(1, 1)
	s.Publish(2, 1)
	const add, hello = "POST /posts/1/comments", `{"content":"Hello"}`
	fired := func(user, id int) string {
		return f("comment by %d on post 1 of 1 {commentId:%d,postAuthorId:1,postId:1}", user, id)
	}

	s.run("a repeat gets the first answer, and another request 422", func(t *testing.T, s scene) {
		s = s.with("Idempotency-Key", "a")
		s.as(2).refuses("POST /posts/404/comments", hello, 404, "post_not_found") // A refusal does not use the key up.
		first := s.as(2).expect(add, hello, 201, "", fired(2, 1))
		s.As(3).Do("PUT", "/comments/1/like", nil)
		assert.Equal(t, first.Body, s.as(2).expect(add, ` { "content": "Hello" }`, 201, "").Body)
		assert.Equal(t, first.Body, s.with("X-User-Id", "2").expect(add, hello, 201, "").Body)
		s.as(2).refuses(add, `{"content":"Bye"}`, 422, "idempotency_key_reused")
		s.as(2).refuses("POST /posts/2/comments", hello, 422, "idempotency_key_reused")
		s.as(3).expect(add, hello, 201, "", fired(3, 2))
	})

	s.run("requests at once, on two instances, create one comment", func(t *testing.T, s scene) {
		instances := []scene{s, s.another(func(*configs.Config) {})}
		before, replies := s.position(), make([]apptest.Reply, 16)
		var group sync.WaitGroup
		for i := range replies {
			group.Go(func() { replies[i] = instances[i%2].as(4).with("Idempotency-Key", "b").try(add, hello) })
		}
		group.Wait()
		for _, reply := range replies {
			assert.Equal(t, 201, reply.Status)
			assert.Equal(t, replies[0].Body, reply.Body)
		}
		assert.Equal(t, []string{fired(4, 3)}, s.firedAfter(before))
	})

	s.run("events", func(t *testing.T, s scene) {
		s = s.with("Idempotency-Key", "c")
		first := s.expect("POST /events", commentEvent(5), 202, "", "comment by 999 on post 999 of 5")
		assert.Equal(t, first.Body, s.expect("POST /events", commentEvent(5), 202, "").Body)
		s.refuses("POST /events", commentEvent(6), 422, "idempotency_key_reused")
	})

	s.run("announcements", func(_ *testing.T, s scene) {
		s = s.with("Idempotency-Key", "d")
		for range 2 {
			s.expect("POST /announcements", `{"title":"News","userIds":[7]}`, 202, `{"id":"1"}`)
		}
		s.refuses("POST /announcements", `{"title":"News","all":true}`, 422, "idempotency_key_reused")
		s.Settle()
		s.reads("/announcements", `{"items":[{"id":"1","total":1,"stored":1,"done":true}]}`)
	})
}
