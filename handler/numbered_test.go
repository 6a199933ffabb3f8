package handler_test

import (
	"testing"

	"tidings/model"
)

func TestNumberedPages(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Register(1)
	s.Do("PUT", "/posts/1", body{"authorId": 1, "title": "Tea"})
	for user := model.ID(2); user <= 4; user++ {
		s.As(user).Comment(1, 0, "hello")
		s.As(user).Do("PUT", "/posts/1/like", nil)
		s.As(user).Do("PUT", "/users/1/follow", nil)
	}
	s.As(2).Do("PUT", "/comments/2/like", nil)
	s.Inbox(1)

	s.reads("/posts/1/comments?page=2&limit=2", `{"total":3,"items":[{"id":"3"}],"nextCursor":null}`)
	s.reads("/posts/1/comments?page=3&limit=2", `{"total":3,"items":[]}`)
	s.reads("/posts/1/comments?order=top&limit=2", `{"items":[{"id":"2"},{"id":"1"}]}`)
	s.reads("/posts/1/likes?page=1&limit=1", `{"total":3,"items":[{"id":"4"}]}`)
	s.reads("/comments/2/likes", `{"items":[{"id":"2"}]}`)
	s.reads("/users/1/followers?page=3&limit=1", `{"total":3,"items":[{"id":"2"}]}`)
	s.reads("/posts/1", `{"topLevelCount":3}`)
	s.as(1).reads("/notifications?postId=1&page=1&limit=1", `{"total":4}`)
	s.as(1).expect("POST /notifications/read", body{"postId": 1}, 200, `{"unread":1}`)

	s.refuses("GET /posts/1/comments?page=0", nil, 400, "invalid_parameter", "page")
	s.refuses("GET /posts/1/comments?page=251", nil, 400, "invalid_parameter", "250")
	s.refuses("GET /posts/1/comments?page=1&cursor=AAI", nil, 400, "invalid_parameter", "cursor")
	s.refuses("GET /users/1/comments?page=2", nil, 400, "invalid_parameter", "only a cursor")
}
