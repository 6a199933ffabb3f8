package direct

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
)

const pageSize = 20

// read returns the reply to a user's request.
type read func(c *gin.Context, reader int64) (any, error)

// addReads adds the routes that pages call. Each takes one query for each table, whatever its page holds.
func (a *api) addReads(engine *gin.Engine) {
	engine.GET("/api/v1/notifications/summary", a.serveRead(a.summary))
	engine.GET("/api/v1/notifications", a.serveRead(a.inbox))
	engine.POST("/api/v1/notifications/seen", a.serveRead(a.seen))
	engine.GET("/api/v1/posts/:id/comments", a.serveRead(a.thread))
	engine.GET("/api/v1/posts", a.serveRead(a.feed))
	engine.GET("/api/v1/users/:id", a.serveRead(a.profile))
}

func (a *api) serveRead(answer read) gin.HandlerFunc {
	return func(c *gin.Context) {
		reader, known := a.identify(c)
		if !known {
			return
		}
		reply, err := answer(c, reader)
		var body []byte
		if err == nil {
			body, err = json.Marshal(reply)
		}
		if err != nil {
			c.String(http.StatusInternalServerError, "%v", err)
			return
		}
		c.Data(http.StatusOK, "application/json", body)
	}
}

// byID reads a column of the rows with the ids.
func (a *api) byID(table, column string, ids []int64) (map[int64]string, error) {
	values := map[int64]string{}
	if len(ids) == 0 {
		return values, nil
	}
	var rows []struct {
		ID    int64
		Value string
	}
	err := a.db.Table(table).Select("id, "+column+" AS value").Where("id IN ?", ids).Scan(&rows).Error
	for _, row := range rows {
		values[row.ID] = row.Value
	}
	return values, err
}

type shownMessage struct {
	ID, ActorID, EntityID, PostID, CommentID, CreatedAt int64
	Type, EntityType                                    int
	IsRead                                              bool
	Actor, PostTitle, Excerpt                           string
}

// messages reads the newest messages that meet a condition, with their names, titles and excerpts.
func (a *api) messages(condition string, args ...any) (shown []shownMessage, err error) {
	if err := a.db.Table("messages").Where(condition, args...).Order("id DESC").Limit(pageSize).Scan(&shown).Error; err != nil {
		return nil, err
	}
	for _, lookup := range []struct {
		table, column string
		fields        func(m *shownMessage) (id int64, value *string)
	}{
		{"users", "username", func(m *shownMessage) (int64, *string) { return m.ActorID, &m.Actor }},
		{"posts", "title", func(m *shownMessage) (int64, *string) { return m.PostID, &m.PostTitle }},
		{"comments", "LEFT(content, 200)", func(m *shownMessage) (int64, *string) { return m.CommentID, &m.Excerpt }},
	} {
		var ids []int64
		for i := range shown {
			if id, _ := lookup.fields(&shown[i]); id != 0 {
				ids = append(ids, id)
			}
		}
		values, err := a.byID(lookup.table, lookup.column, ids)
		if err != nil {
			return nil, err
		}
		for i := range shown {
			id, value := lookup.fields(&shown[i])
			*value = values[id]
		}
	}
	return shown, nil
}

func (a *api) inbox(_ *gin.Context, reader int64) (any, error) {
	return a.messages("user_id = ?", reader)
}

func (a *api) summary(_ *gin.Context, reader int64) (any, error) {
	var types []struct{ Type, Total, Unread, Latest int64 }
	err := a.db.Table("messages").Select("type, COUNT(*) AS total, SUM(NOT is_read) AS unread, MAX(id) AS latest").
		Where("user_id = ?", reader).Group("type").Scan(&types).Error
	if err != nil || len(types) == 0 {
		return gin.H{}, err
	}
	var ids []int64
	for _, t := range types {
		ids = append(ids, t.Latest)
	}
	latest, err := a.messages("id IN ?", ids)
	return gin.H{"types": types, "latest": latest}, err
}

// seen keeps a mark in the user's row, and answers with the summary as Tidings does.
func (a *api) seen(c *gin.Context, reader int64) (any, error) {
	var in struct{ Through int64 }
	if err := c.ShouldBindJSON(&in); err != nil {
		return nil, err
	}
	err := a.db.Exec("UPDATE users SET seen_through = LEAST(?, (SELECT COUNT(*) FROM messages WHERE user_id = ?)) WHERE id = ? AND seen_through < ?",
		in.Through, reader, reader, in.Through).Error
	if err != nil {
		return nil, err
	}
	return a.summary(c, reader)
}

type shownComment struct {
	ID, PostID, ParentID, AuthorID, ReplyCount, CreatedAt int64
	Content, Author                                       string
}

func (a *api) thread(c *gin.Context, _ int64) (any, error) {
	var comments, replies []shownComment
	if err := a.db.Table("comments").Where("post_id = ? AND parent_id = 0", c.Param("id")).Order("id").Limit(pageSize).Scan(&comments).Error; err != nil {
		return nil, err
	}
	var firstReplies []string
	var args []any
	for _, root := range comments {
		if root.ReplyCount > 0 {
			firstReplies = append(firstReplies, "(SELECT * FROM comments WHERE post_id = ? AND parent_id = ? ORDER BY id LIMIT 3)")
			args = append(args, root.PostID, root.ID)
		}
	}
	if len(firstReplies) > 0 {
		if err := a.db.Raw(strings.Join(firstReplies, " UNION ALL "), args...).Scan(&replies).Error; err != nil {
			return nil, err
		}
	}
	comments = append(comments, replies...)
	var authors []int64
	for _, comment := range comments {
		authors = append(authors, comment.AuthorID)
	}
	names, err := a.byID("users", "username", authors)
	for i := range comments {
		comments[i].Author = names[comments[i].AuthorID]
	}
	return comments, err
}

func (a *api) feed(c *gin.Context, reader int64) (any, error) {
	var ids []int64
	for text := range strings.SplitSeq(c.Query("ids"), ",") {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	var posts []struct {
		ID, AuthorID, LikeCount, CommentCount, CreatedAt int64
		Title                                            string
		Liked                                            bool
	}
	err := a.db.Raw("SELECT p.*, l.user_id IS NOT NULL AS liked FROM posts p LEFT JOIN likes l ON l.entity_id = p.id AND l.user_id = ? WHERE p.id IN ?",
		reader, ids).Scan(&posts).Error
	return posts, err
}

func (a *api) profile(c *gin.Context, reader int64) (any, error) {
	var profile struct {
		ID, FollowerCount int64
		Username          string
		Followed          bool
	}
	err := a.db.Raw("SELECT u.*, f.follower_id IS NOT NULL AS followed FROM users u LEFT JOIN follows f ON f.followee_id = u.id AND f.follower_id = ? WHERE u.id = ?",
		reader, c.Param("id")).Scan(&profile).Error
	return profile, err
}
