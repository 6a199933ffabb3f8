package service

import (
	"cmp"
	"slices"

	"tidings/event"
	"tidings/model"
)

// cause is something that happened, as a notification will describe it. Tasks store it as JSON.
type cause struct {
	model.Subject
	model.Entity
	ActorID   model.ID
	PostID    model.ID
	CommentID model.ID
	Time      model.Time
}

// delivery tells one user of one cause.
type delivery struct {
	cause
	to  model.ID
	as  model.Type
	how manner
}

type manner int8

const (
	plainly  manner = iota
	undoing         // The actor has taken it back.
	editing         // An edit has added the mention.
	asAuthor        // The recipient hears of it only if they still watch their post.
)

// crowd is those whom a cause reaches, besides the users whom its event names.
type crowd string

const (
	nobody    crowd = ""
	watchers  crowd = "watchers"
	followers crowd = "followers"
	everyone  crowd = "everyone"
	listed    crowd = "listed"
)

// causeOf reads an event on one of the inbox's topics.
func causeOf(e *event.Event) cause {
	c := cause{
		Entity:  model.EntityType(e.EntityType).Of(model.ID(e.EntityID)),
		ActorID: model.ID(e.UserID), PostID: model.ID(e.Data.ID(event.PostID)), Time: model.TimeOf(e.Time),
	}
	if c.EntityType == model.EntityPost {
		c.PostID = c.EntityID
	}
	switch c.SubjectID = c.EntityID; {
	case e.Topic == event.Post:
		c.Kind = model.KindPost
	case e.Topic == event.Comment || e.Topic == event.Edit:
		c.CommentID = model.ID(e.Data.ID(event.CommentID))
		if c.Subject = (model.Subject{Kind: model.KindComment, SubjectID: c.CommentID}); c.CommentID == 0 {
			id, _ := digest([]byte(e.ID))
			c.Subject = model.Subject{Kind: model.KindBareComment, SubjectID: model.ID(id)}
		}
	case c.EntityType == model.EntityUser:
		c.Kind, c.SubjectID, c.PostID = model.KindFollows, model.ID(e.EntityUserID), 0
	case c.EntityType == model.EntityComment:
		c.Kind, c.CommentID = model.KindCommentLikes, c.EntityID
	default:
		c.Kind = model.KindPostLikes
	}
	return c
}

// recipients decides who is told of an event. It adds a delivery for each user whom the event names,
// and returns the crowd that hears of it too. Nobody is told of their own action, and one comment
// tells a person once: as a reply, or else a mention, or else a comment.
func recipients(e *event.Event, c cause, deliveries []delivery) ([]delivery, crowd) {
	start, owner := len(deliveries), model.ID(e.EntityUserID)
	tell := func(to model.ID, as model.Type, how manner) {
		told := slices.ContainsFunc(deliveries[start:], func(d delivery) bool { return d.to == to })
		if to != c.ActorID && !told {
			deliveries = append(deliveries, delivery{c, to, as, how})
		}
	}
	isReply := c.EntityType == model.EntityComment
	mentioned := e.Data.IDs(event.MentionIDs)
	mentioned = mentioned[:min(len(mentioned), maxMentions)]

	switch e.Topic {
	case event.Like:
		tell(owner, model.TypeLike, plainly)
	case event.Unlike:
		tell(owner, model.TypeLike, undoing)
	case event.Follow:
		tell(owner, model.TypeFollow, plainly)
	case event.Unfollow:
		tell(owner, model.TypeFollow, undoing)
	case event.Post:
		return deliveries, followers
	case event.Edit:
		for _, id := range mentioned {
			if !isReply || model.ID(id) != owner {
				tell(model.ID(id), model.TypeMention, editing)
			}
		}
	case event.Comment:
		if isReply {
			tell(owner, model.TypeReply, plainly)
		}
		for _, id := range mentioned {
			tell(model.ID(id), model.TypeMention, plainly)
		}
		if e.Source != event.Source {
			tell(owner, model.TypeComment, plainly)
			break
		}
		tell(cmp.Or(model.ID(e.Data.ID(event.PostAuthorID)), owner), model.TypeComment, asAuthor)
		return deliveries, watchers
	}
	return deliveries, nobody
}

// notice returns the key of the notice that records the delivery.
func (d *delivery) notice() model.NoticeKey {
	return model.NoticeKey{ActorID: d.ActorID, UserID: d.to, Kind: d.Kind, SubjectID: d.SubjectID}
}

// editNotice returns the key of the notice that records edits apart from their comment, so that one
// which is silenced neither retracts the comment's item nor comes through when it is delivered again.
func (d *delivery) editNotice() model.NoticeKey {
	if d.how != editing {
		return model.NoticeKey{}
	}
	key := d.notice()
	key.Kind = model.KindEdit
	return key
}
