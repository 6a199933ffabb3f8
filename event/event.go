// Package event defines the JSON Event that Tidings and Spring forums exchange.
package event

import (
	"slices"
	"strconv"
	"time"
)

// Source marks the events that Tidings fires for its own actions.
const Source = "tidings"

// MaxSize is the most bytes of JSON in one event.
const MaxSize = 64 << 10

// The built-in topics. A record on Comment, Like or Follow always means a new one, so undoing and
// editing have topics of their own.
const (
	Comment  = "comment"
	Like     = "like"
	Follow   = "follow"
	Unlike   = "unlike"
	Unfollow = "unfollow"
	Edit     = "edit"
	Delete   = "delete"
	Post     = "post"
)

// Review is the topic on which Tidings tells the forum that a comment awaits its attention. Its events
// make no notification.
const Review = "review"

var builtInTopics = []string{Comment, Like, Follow, Unlike, Unfollow, Edit, Delete, Post}

// Topics returns the built-in topics of actions.
func Topics() []string { return slices.Clone(builtInTopics) }

// IsBuiltIn reports whether the topic is among Topics.
func IsBuiltIn(topic string) bool { return slices.Contains(builtInTopics, topic) }

// The values of Event.EntityType.
const (
	EntityPost    = 1
	EntityComment = 2
	EntityUser    = 3
)

// Event says that UserID did something to an entity that EntityUserID owns.
type Event struct {
	ID           string    `json:"id"`
	Source       string    `json:"source,omitempty"`
	Time         time.Time `json:"time"`
	Topic        string    `json:"topic"`
	UserID       int64     `json:"userId"`
	EntityType   int       `json:"entityType"`
	EntityID     int64     `json:"entityId"`
	EntityUserID int64     `json:"entityUserId"`
	Data         Data      `json:"data"`
}

// AboutOurComments reports whether the comment ids in the event are those of Tidings. Otherwise they are
// the ids of comments that the forum keeps itself.
func (e *Event) AboutOurComments() bool {
	return e.Source == Source || unquote(e.Data[CommentSource]) == Source
}

// Key is the record key, which keeps one recipient's events in order.
func (e *Event) Key() []byte {
	return strconv.AppendInt(nil, e.EntityUserID, 10)
}
