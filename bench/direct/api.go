package direct

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"
	"github.com/segmentio/kafka-go"
	"gorm.io/gorm"

	"tidings/event"
	"tidings/handler/token"
)

type api struct {
	db     *gorm.DB
	writer *kafka.Writer
	prefix string
	keys   token.Keys
	reads  bool
}

// action stores what the user did to the entity in the path, and returns the reply and the event.
type action func(c *gin.Context, actor, target int64) (reply any, e event.Event, err error)

func (a *api) routes() http.Handler {
	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	engine.Use(gin.Recovery())
	engine.PUT("/api/v1/posts/:id/like", a.serve(a.like))
	engine.PUT("/api/v1/users/:id/follow", a.serve(a.follow))
	engine.POST("/api/v1/posts/:id/comments", a.serve(a.comment))
	if a.reads {
		a.addReads(engine)
	}
	return engine
}

// identify answers by itself if the token is not valid.
func (a *api) identify(c *gin.Context) (user int64, known bool) {
	grant, err := a.keys.Check(strings.TrimPrefix(c.GetHeader("Authorization"), "Bearer "), token.API)
	if err != nil {
		c.String(http.StatusUnauthorized, "%v", err)
	}
	return int64(grant.User), err == nil
}

// count adds one to a counter, if there are reads to show it.
func (a *api) count(table, column string, id int64) error {
	if !a.reads {
		return nil
	}
	return a.db.Table(table).Where("id = ?", id).Update(column, gorm.Expr(column+" + 1")).Error
}

func (a *api) serve(act action) gin.HandlerFunc {
	return func(c *gin.Context) {
		actor, known := a.identify(c)
		if !known {
			return
		}
		target, err := strconv.ParseInt(c.Param("id"), 10, 64)
		if err != nil {
			c.String(http.StatusBadRequest, "%v", err)
			return
		}
		reply, e, err := act(c, actor, target)
		if err == nil {
			e.ID, e.Time, e.UserID = uuid.NewString(), time.Now(), actor
			err = a.fire(c, &e)
		}
		if err != nil {
			c.String(http.StatusInternalServerError, "%v", err)
			return
		}
		c.JSON(http.StatusOK, reply)
	}
}

func (a *api) fire(c *gin.Context, e *event.Event) error {
	value, err := event.Encode(e)
	if err != nil {
		return err
	}
	return a.writer.WriteMessages(c.Request.Context(), kafka.Message{Topic: a.prefix + e.Topic, Value: value})
}

func (a *api) like(_ *gin.Context, actor, target int64) (any, event.Event, error) {
	var p post
	if err := a.db.Take(&p, target).Error; err != nil {
		return nil, event.Event{}, err
	}
	e := event.Event{Topic: event.Like, EntityType: event.EntityPost, EntityID: p.ID, EntityUserID: p.AuthorID, Data: AboutPost(p.ID)}
	return gin.H{"liked": true}, e, errors.Join(a.db.Create(&like{EntityID: p.ID, UserID: actor}).Error, a.count("posts", "like_count", p.ID))
}

func (a *api) follow(_ *gin.Context, actor, target int64) (any, event.Event, error) {
	var u user
	if err := a.db.Take(&u, target).Error; err != nil {
		return nil, event.Event{}, err
	}
	e := event.Event{Topic: event.Follow, EntityType: event.EntityUser, EntityID: u.ID, EntityUserID: u.ID}
	return gin.H{"following": true}, e, errors.Join(a.db.Create(&follow{FolloweeID: u.ID, FollowerID: actor}).Error, a.count("users", "follower_count", u.ID))
}

// comment looks up only what is answered: the post, or for a reply the comment.
func (a *api) comment(c *gin.Context, actor, target int64) (any, event.Event, error) {
	var in struct {
		Content  string `json:"content"`
		ParentID int64  `json:"parentId"`
	}
	if err := c.ShouldBindJSON(&in); err != nil {
		return nil, event.Event{}, err
	}
	e := event.Event{Topic: event.Comment, Data: AboutPost(target)}
	var err error
	if in.ParentID == 0 {
		var p post
		err = a.db.Take(&p, target).Error
		e.EntityType, e.EntityID, e.EntityUserID = event.EntityPost, p.ID, p.AuthorID
	} else {
		var parent comment
		err = a.db.Take(&parent, in.ParentID).Error
		e.EntityType, e.EntityID, e.EntityUserID = event.EntityComment, parent.ID, parent.AuthorID
	}
	if err != nil {
		return nil, e, err
	}
	row := &comment{PostID: target, ParentID: in.ParentID, AuthorID: actor, Content: in.Content}
	err = errors.Join(a.db.Create(row).Error, a.count("posts", "comment_count", target))
	if err == nil && in.ParentID != 0 {
		err = a.count("comments", "reply_count", in.ParentID)
	}
	e.Data.SetID(event.CommentID, row.ID)
	return row, e, err
}

// AboutPost returns the data of an event that happened on the post.
func AboutPost(id int64) event.Data {
	data := event.Data{}
	data.SetID(event.PostID, id)
	return data
}
