package handler_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/model"
	"tidings/service/inbox"
)

func TestUsers(t *testing.T) {
	t.Parallel()
	s := newScene(t)

	s.run("an omitted field is kept and null clears it", func(_ *testing.T, s scene) {
		const profile = `{"username":"Ann","displayName":"安","avatarUrl":"/a.png","locale":"zh-CN","audiences":["a","b"],"suspended":true}`
		s.refuses("PUT /users/1", `{"displayName":"安"}`, 422, "missing_field", "username")
		s.refuses("GET /users/1", nil, 404, "user_not_found")
		s.expect("PUT /users/1", profile, 200, profile)
		s.expect("PUT /users/1", `{}`, 200, profile)
		s.refuses("PUT /users/1", `{"username":null}`, 422, "missing_field", "username")
		s.reads("/users/1", profile)
		s.expect("PUT /users/1", `{"displayName":null,"avatarUrl":null,"locale":null,"audiences":null,"suspended":null}`, 200,
			`{"username":"Ann","displayName":null,"avatarUrl":null,"locale":null,"audiences":[],"suspended":false}`)
	})

	s.run("only the forum sees the account", func(t *testing.T, s scene) {
		s.Register(5)
		assert.JSONEq(t, `{"id":"5","username":"u5","displayName":null,"avatarUrl":null,"followerCount":0,"followingCount":0,"likesReceived":0,"following":false}`,
			string(s.as(5).reads("/users/5", "").Body))
	})

	s.run("names are unique whatever their case", func(_ *testing.T, s scene) {
		s.expect("PUT /users/10", `{"username":"Émile"}`, 200, "")
		s.refuses("PUT /users/11", `{"username":"éMILE"}`, 409, "username_taken")
		s.expect("PUT /users/11", `{"username":"Emile"}`, 200, "")
		s.expect("PUT /users/10", `{"username":"ÉMILE"}`, 200, `{"username":"ÉMILE"}`)
		s.expect("PUT /users/10", `{"username":"Zola"}`, 200, "")
		s.expect("PUT /users/12", `{"username":"émile"}`, 200, "")
	})

	s.run("erasing frees the name, keeps the id and undoes the user's actions", func(t *testing.T, s scene) {
		s.Register(20, 21)
		s.Publish(20, 21)
		s.As(20).Do("PUT", "/posts/20/like", nil)
		s.As(20).Do("PUT", "/users/21/follow", nil)
		comment := s.As(20).Comment(20, 0, "Hello").ID
		require.Len(t, s.Inbox(21), 3)

		before := s.position()
		s.Do("DELETE", "/users/20", nil)
		assert.Empty(t, s.Inbox(21))
		assert.Equal(t, []string{"delete by 0 on user 20 of 20", f("delete by 0 on comment %d of 20 {postId:20}", comment)}, s.firedAfter(before))
		s.reads("/posts/20", `{"likeCount":0,"commentCount":0,"lastCommentAt":null}`)
		s.reads("/users/21", `{"followerCount":0,"likesReceived":0}`)
		s.expect("DELETE /users/20", nil, 204, "")
		s.refuses("GET /users/20", nil, 404, "user_not_found")
		s.refuses("PUT /users/20", `{"username":"back"}`, 410, "user_deleted")
		s.expect("PUT /users/22", `{"username":"u20"}`, 200, "")
	})

	s.run("follows", func(_ *testing.T, s scene) {
		s.Register(30, 31)
		fan := s.as(31)
		fan.expect("DELETE /users/30/follow", nil, 200, `{"following":false,"followerCount":0}`)
		fan.expect("PUT /users/30/follow", nil, 200, `{"following":true,"followerCount":1}`, "follow by 31 on user 30 of 30")
		fan.expect("PUT /users/30/follow", nil, 200, `{"following":true,"followerCount":1}`)
		fan.reads("/users?ids=31,404,30", `{"items":[
			{"id":"31","followerCount":0,"followingCount":1,"following":false},
			{"id":"30","followerCount":1,"followingCount":0,"following":true}],"nextCursor":null}`)
		fan.refuses("PUT /users/31/follow", nil, 422, "self_follow")
		fan.refuses("PUT /users/404/follow", nil, 404, "user_not_found")
		fan.expect("DELETE /users/30/follow", nil, 200, `{"following":false,"followerCount":0}`, "unfollow by 31 on user 30 of 30")
		fan.reads("/users/31", `{"followingCount":0}`)
	})

	s.run("follower lists run newest first, and match the counts", func(t *testing.T, s scene) {
		s.Register(series(40, 5)...)
		for _, other := range []model.ID{43, 41, 44, 42} {
			s.As(other).Do("PUT", "/users/40/follow", nil)
			s.As(40).Do("PUT", f("/users/%d/follow", other), nil)
		}
		s.reads("/users/40", `{"followerCount":4,"followingCount":4}`)
		for _, list := range []string{"followers", "following"} {
			assert.Equal(t, [][]model.ID{{42, 44}, {41, 43}}, s.pages("/users/40/"+list+"?limit=2"))
			s.refuses("GET /users/404/"+list, nil, 404, "user_not_found")
		}
	})

	s.run("mutes", func(t *testing.T, s scene) {
		user := s.as(50)
		for _, other := range []int{53, 51, 52, 52} {
			user.expect(f("PUT /users/%d/mute", other), nil, 200, `{"muted":true}`)
		}
		assert.Equal(t, [][]model.ID{{51, 52}, {53}}, user.pages("/mutes?limit=2"))
		user.expect("DELETE /users/52/mute", nil, 200, `{"muted":false}`)
		user.reads("/mutes", `{"items":[{"id":"51"},{"id":"53"}]}`)
		user.refuses("PUT /users/50/mute", nil, 422, "self_mute")
	})
}

type listing struct {
	Items                  []struct{ ID model.ID }
	NextCursor, PrevCursor string
}

func (l listing) ids() []model.ID {
	return repeat(len(l.Items), func(i int) model.ID { return l.Items[i].ID })
}

// pages returns the ids on each page of a list, whose path has a query.
func (s scene) pages(path string) (ids [][]model.ID) {
	s.t.Helper()
	for page := (listing{}); len(ids) == 0 || page.NextCursor != ""; {
		page = apptest.Get[listing](s.Client, "%s&cursor=%s", path, page.NextCursor)
		ids = append(ids, page.ids())
	}
	return ids
}

func TestPosts(t *testing.T) {
	t.Parallel()
	s := newScene(t, func(cfg *configs.Config) { cfg.PublicReads = true })
	s.Register(1, 2, 3)

	s.run("an omitted field is kept and null clears it", func(_ *testing.T, s scene) {
		s.refuses("PUT /posts/1", `{"title":"A"}`, 422, "missing_field", "authorId")
		s.refuses("PUT /posts/1", `{"authorId":1}`, 422, "missing_field", "title")
		s.expect("PUT /posts/1", `{"authorId":1,"title":"A","url":"/p/1#{commentId}","audience":"staff","locked":true}`, 200, `{"id":"1","authorId":"1"}`)
		s.expect("PUT /posts/1", `{"title":"B"}`, 200, `{"title":"B","url":"/p/1#{commentId}","audience":"staff","locked":true}`)
		s.as(2).refuses("GET /posts/1", nil, 404, "post_not_found")
		s.expect("PUT /posts/1", `{"url":null,"audience":null,"locked":null}`, 200, `{"title":"B","url":null,"audience":null,"locked":false}`)
		s.as(2).reads("/posts/1", `{"title":"B"}`)
	})

	s.run("followers hear only of the creation", func(_ *testing.T, s scene) {
		const post = `{"authorId":1,"title":"A","notifyFollowers":true}`
		s.expect("PUT /posts/2", post, 200, "", "post by 1 on post 2 of 1 {postId:2}")
		s.expect("PUT /posts/2", post, 200, "")
		s.expect("PUT /posts/1", post, 200, "")
	})

	s.run("a deleted id is not reused", func(_ *testing.T, s scene) {
		s.Publish(3, 1)
		comment := s.As(2).Comment(3, 0, "Hello").ID
		s.As(2).Do("PUT", "/posts/3/like", nil)
		s.expect("DELETE /posts/3", nil, 204, "", "delete by 0 on post 3 of 1 {postId:3}")
		s.expect("DELETE /posts/3", nil, 204, "")
		s.refuses("PUT /posts/3", `{"authorId":1,"title":"A"}`, 410, "post_deleted")
		s.refuses("GET /posts/3", nil, 404, "post_not_found")
		s.refuses(f("GET /comments/%d", comment), nil, 404, "comment_not_found")
		s.reads("/users/2/comments", `{"items":[]}`)
		s.reads("/users/1", `{"likesReceived":0}`)
	})

	s.run("likes", func(_ *testing.T, s scene) {
		s.Publish(4, 3)
		comment := s.As(3).Comment(4, 0, "Hello").ID
		for path, entity := range map[string]string{"/posts/4": "post 4", f("/comments/%d", comment): f("comment %d", comment)} {
			on := " on " + entity + " of 3 {postId:4}"
			s.as(1).expect("DELETE "+path+"/like", nil, 200, `{"liked":false,"likeCount":0}`)
			s.as(1).expect("PUT "+path+"/like", nil, 200, `{"liked":true,"likeCount":1}`, "like by 1"+on)
			s.as(1).expect("PUT "+path+"/like", nil, 200, `{"liked":true,"likeCount":1}`)
			s.with("X-User-Id", "2").expect("PUT "+path+"/like", nil, 200, `{"liked":true,"likeCount":2}`, "like by 2"+on)
			s.as(1).expect("DELETE "+path+"/like", nil, 200, `{"liked":false,"likeCount":1}`, "unlike by 1"+on)
			s.as(1).reads(path, `{"liked":false,"likeCount":1}`)
			s.as(2).reads(path, `{"liked":true,"likeCount":1}`)
		}
		s.reads("/users/3", `{"likesReceived":2}`)
	})

	s.run("a locked post takes likes and no comments", func(_ *testing.T, s scene) {
		s.Publish(5, 1)
		parent := s.As(1).Comment(5, 0, "Last word").ID
		s.expect("PUT /posts/5", `{"locked":true}`, 200, "")
		s.as(1).refuses("POST /posts/5/comments", body{"content": "More"}, 403, "post_locked")
		s.as(2).refuses("POST /posts/5/comments", body{"content": "More", "parentId": parent}, 403, "post_locked")
		s.as(2).expect("PUT /posts/5/like", nil, 200, "", "like by 2 on post 5 of 1 {postId:5}")
		s.reads("/posts/5", `{"commentCount":1}`)
	})

	s.run("reads leave out what the caller may not see", func(t *testing.T, s scene) {
		s.Do("PUT", "/users/6", body{"username": "insider", "audiences": []string{"staff"}})
		s.Do("PUT", "/posts/6", body{"authorId": 6, "title": "Private", "audience": "staff"})
		s.Publish(7, 6)
		c := repeat(4, func(i int) model.ID { return s.As(6).Comment(model.ID(6+i%2), 0, "Hello").ID })

		s.as(6).reads("/posts?ids=7,404&ids=6", `{"items":[{"id":"7"},{"id":"6"}]}`)
		assert.Equal(t, [][]model.ID{{c[3], c[2], c[1]}, {c[0]}}, s.as(6).pages("/users/6/comments?limit=3"))
		for _, other := range []scene{s.as(2), s.visitor()} {
			other.reads("/posts?ids=7,404,6", `{"items":[{"id":"7","commentCount":2,"liked":false}]}`)
			other.reads("/posts/7/comments", `{"items":[{"content":"Hello"},{"content":"Hello"}]}`)
			assert.Equal(t, [][]model.ID{{c[3]}, {c[1]}}, other.pages("/users/6/comments?limit=1"))
			assert.Equal(t, other.try("GET /posts/404", nil).Body, other.try("GET /posts/6", nil).Body)
		}
	})

	s.run("subscriptions", func(_ *testing.T, s scene) {
		s.Publish(8, 1)
		s.as(1).reads("/posts/8", `{"subscription":"watch"}`)
		s.as(2).reads("/posts/8", `{"subscription":"normal"}`)
		s.as(2).expect("PUT /posts/8/subscription", `{"level":"mute"}`, 200, `{"level":"mute"}`)
		s.as(2).refuses("PUT /posts/8/subscription", `{"level":"loud"}`, 422, "invalid_field", "level")
		s.as(2).reads("/posts/8", `{"subscription":"mute"}`)
		s.as(2).reads("/posts/8/subscription", `{"level":"mute"}`)
		s.as(1).reads("/posts/8/subscription", `{"level":"watch"}`)
	})

	s.run("ids up to 2^63-1 keep every digit", func(t *testing.T, s scene) {
		const top, next model.ID = math.MaxInt64, math.MaxInt64 - 1
		s.Register(top, next)
		s.expect(f("PUT /posts/%d", top), f(`{"authorId":%d,"title":"A"}`, top), 200, f(`{"id":"%d","authorId":"%d"}`, top, top))
		s.as(next).expect(f("PUT /posts/%d/like", top), nil, 200, "", f("like by %d on post %d of %[2]d {postId:%[2]d}", next, top))
		s.as(top).expect(f("PUT /users/%d/follow", next), nil, 200, "", f("follow by %d on user %d of %[2]d", top, next))
		s.Do("POST", "/announcements", f(`{"title":"A","userIds":[%d]}`, top))
		s.reads(f("/users/%d/followers", next), f(`{"items":[{"id":"%d"}]}`, top))
		require.Len(t, s.Inbox(top), 2)
		s.as(top).reads("/notifications?type=like", f(`{"items":[{"postId":"%d","actors":[{"id":"%d"}]}]}`, top, next))
		s.refuses("GET /posts/9223372036854775808", nil, 400, "invalid_id", "2^63-1")
	})
}

func TestInbox(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Register(series(1, 5)...)
	s.Do("PUT", "/posts/1", body{"authorId": 1, "title": "Tea", "url": "/p/1#c{commentId}"})
	for _, fan := range series(2, 4) {
		s.As(fan).Do("PUT", "/posts/1/like", nil)
	}
	s.Settle()
	s.As(2).Comment(1, 0, "&lt;img onerror=x&gt;")
	items, user := s.Inbox(1), s.as(1)
	require.Len(t, items, 2)
	comment, likes := items[0], items[1]

	user.reads("/notifications", `{"items":[
		{"seq":5,"type":"comment","excerpt":"<img onerror=x>","url":"/p/1#c1","postTitle":"Tea","read":false},
		{"seq":4,"type":"like","actorCount":4,"actors":[{"id":"5"},{"id":"4"},{"id":"3"}]}]}`)
	user.reads("/notifications?type=follow,like", `{"items":[{"type":"like"}]}`)
	assert.Equal(t, [][]model.ID{{comment.ID}, {likes.ID}}, user.pages("/notifications?limit=1"))
	assert.Equal(t, [][]model.ID{{5, 4, 3}, {2}}, user.pages(f("/notifications/%d/actors?limit=3", likes.ID)))

	text := func(s scene, query string) string {
		return apptest.Get[inbox.Summary](s.Client, "/notifications/summary%s", query).Types[model.TypeLike].Latest.Text
	}
	chinese := user.with("Accept-Language", "zh-CN,zh;q=0.9")
	assert.Contains(t, text(chinese, ""), "赞")
	assert.Contains(t, text(chinese, "?lang=en"), "liked")

	user.expect("POST /notifications/seen", `{"through":5}`, 200, `{"seq":5,"unread":2,"unseen":0}`)
	user.expect("POST /notifications/read", `{"through":5,"type":"like"}`, 200, `{"unread":1}`)
	user.reads("/notifications?unread=true", `{"items":[{"type":"comment"}]}`)
	user.expect("POST /notifications/read", body{"ids": []model.ID{comment.ID, comment.ID}}, 200, `{"unread":0}`)
	user.expect(f("DELETE /notifications/%d", likes.ID), nil, 204, "")
	user.reads("/notifications", `{"items":[{"type":"comment","read":true}]}`)

	const preferences = `{"types":{"like":{"inbox":false,"webhook":true},"reply":{"inbox":true}}}`
	user.expect("PATCH /preferences", `{"types":{"like":{"inbox":false}}}`, 200, preferences)
	user.reads("/preferences", preferences)
}
