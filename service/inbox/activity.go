package inbox

import (
	"cmp"

	"tidings/event"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/internal/idempotency"
)

// activity is something that an actor did, as a notification will describe it. Tasks store it as JSON.
type activity struct {
	model.Subject
	model.Entity
	ActorID   model.ID
	PostID    model.ID
	CommentID model.ID
	Time      model.Time
}

// baseActivity reads what means the same on every topic.
func baseActivity(e *event.Event) activity {
	a := activity{
		Entity:  model.EntityType(e.EntityType).Of(model.ID(e.EntityID)),
		ActorID: model.ID(e.UserID), PostID: model.ID(e.Data.ID(event.PostID)), Time: model.TimeOf(e.Time),
	}
	if a.EntityType == model.EntityPost {
		a.PostID = cmp.Or(a.EntityID, a.PostID)
	}
	return a
}

// activityOf reads an event on one of the built-in topics.
func activityOf(e *event.Event) activity {
	a := baseActivity(e)
	a.SubjectID = a.EntityID
	switch {
	case e.Topic == event.Post:
		a.Kind = model.KindPost
	case e.Topic == event.Comment || e.Topic == event.Edit:
		a.CommentID = model.ID(e.Data.ID(event.CommentID))
		a.Subject = model.Subject{Kind: model.KindComment, SubjectID: a.CommentID}
		if a.CommentID == 0 {
			a.Subject = model.Subject{Kind: model.KindBareComment, SubjectID: digestID(e.ID)}
		}
	case a.EntityType == model.EntityUser:
		a.Kind, a.SubjectID, a.PostID = model.KindFollows, model.ID(e.EntityUserID), 0
	case a.EntityType == model.EntityComment:
		a.Kind, a.CommentID = model.KindCommentLikes, a.EntityID
	default:
		a.Kind = model.KindPostLikes
	}
	a.markForeign(e)
	return a
}

// markForeign keeps an activity on one of the forum's own comments apart from those on ours.
func (a *activity) markForeign(e *event.Event) {
	if a.CommentID != 0 && !e.AboutOurComments() {
		a.Kind |= model.ForeignComment
	}
}

// digestID makes an id for something that has only a name.
func digestID(name string) model.ID {
	id, _ := idempotency.Digest([]byte(name))
	return model.ID(id)
}

// ref returns what a recipient's notification of the activity refers to.
func (a *activity) ref(recipient model.ID) forum.Ref {
	ref := forum.Ref{UserID: recipient, ActorID: a.ActorID, PostID: a.PostID, CommentID: a.CommentID}
	if a.Kind == model.KindAnnouncement {
		ref.AnnouncementID = a.SubjectID
	}
	if a.Kind.IsForeign() {
		ref.CommentID, ref.ForeignCommentID = 0, a.CommentID
	}
	return ref
}

// refOf returns what an item refers to. A grouped item's has no actor.
func refOf(item *model.Notification) forum.Ref {
	a := activity{Subject: item.Subject, ActorID: item.ActorID, PostID: item.PostID, CommentID: item.CommentID}
	return a.ref(item.UserID)
}
