package inbox

import (
	"cmp"
	"slices"

	"tidings/event"
	"tidings/model"
	"tidings/service/forum"
)

// plannedDelivery is to tell one user of one activity.
type plannedDelivery struct {
	activity
	to   model.ID
	as   model.Type
	mode deliveryMode
	// fromOtherProducer is false for an event that Tidings fired.
	fromOtherProducer bool
	// declared is nil for a built-in type.
	declared *declaredEvent
}

type deliveryMode int8

const (
	modeNormal deliveryMode = iota
	modeUndo                // The actor has taken it back.
	modeEdit                // An edit has added the mention.
	modeAuthor              // The recipient wrote the post, and is told only if they still watch it.
)

// recipientSet names many users who are told of an activity, besides those whom its event names.
type recipientSet string

const (
	nobody    recipientSet = ""
	watchers  recipientSet = "watchers"
	followers recipientSet = "followers"
	everyone  recipientSet = "everyone"
	listed    recipientSet = "listed"
)

// recipients decides who is told of an event. It appends a delivery for each user whom the event
// names, and returns who else is told. Nobody is told of their own action, and one comment tells a
// person once: as a reply, or else a mention, or else a comment.
func recipients(e *event.Event, a activity, planned []plannedDelivery) ([]plannedDelivery, recipientSet) {
	start, owner := len(planned), model.ID(e.EntityUserID)
	tell := func(to model.ID, as model.Type, mode deliveryMode) {
		told := slices.ContainsFunc(planned[start:], func(d plannedDelivery) bool { return d.to == to })
		// A guest, whose id is 0, has no inbox.
		// An undo tells nobody anything, and an author's own may concern the post's former author.
		if to != 0 && (to != a.ActorID || mode == modeUndo) && !told {
			planned = append(planned, plannedDelivery{activity: a, to: to, as: as, mode: mode, fromOtherProducer: e.Source != event.Source})
		}
	}
	var answered model.ID
	if a.EntityType == model.EntityComment && (e.Topic == event.Comment || e.Topic == event.Edit) {
		answered = cmp.Or(model.ID(e.Data.ID(event.TargetID)), owner)
	}
	mentioned := e.Data.IDs(event.MentionIDs)
	mentioned = mentioned[:min(len(mentioned), forum.MaxMentions)]

	switch e.Topic {
	case event.Like:
		tell(owner, model.TypeLike, modeNormal)
	case event.Unlike:
		tell(owner, model.TypeLike, modeUndo)
	case event.Follow:
		tell(owner, model.TypeFollow, modeNormal)
	case event.Unfollow:
		tell(owner, model.TypeFollow, modeUndo)
	case event.Post:
		return planned, followers
	case event.Edit:
		for _, id := range mentioned {
			if model.ID(id) != answered {
				tell(model.ID(id), model.TypeMention, modeEdit)
			}
		}
	case event.Comment:
		if answered != 0 {
			tell(answered, model.TypeReply, modeNormal)
		}
		for _, id := range mentioned {
			tell(model.ID(id), model.TypeMention, modeNormal)
		}
		if e.Source != event.Source {
			tell(owner, model.TypeComment, modeNormal)
			break
		}
		tell(cmp.Or(model.ID(e.Data.ID(event.PostAuthorID)), owner), model.TypeComment, modeAuthor)
		return planned, watchers
	}
	return planned, nobody
}

// key returns the key of the row that records the delivery.
func (d *plannedDelivery) key() model.DeliveryKey {
	if d.declared != nil {
		key := model.DeliveryKey{ActorID: d.ActorID, UserID: d.to, Kind: model.KindDeclared, SubjectID: d.declared.subjectID}
		if d.EntityType == model.EntityComment { // An undo names the entity again, but need not repeat a data.commentId.
			key.Kind |= d.Kind & model.ForeignComment
		}
		return key
	}
	return model.DeliveryKey{ActorID: d.ActorID, UserID: d.to, Kind: d.Kind, SubjectID: d.SubjectID}
}

// editKey returns the key of the row that records edits apart from their comment. An edit that is kept
// out must neither retract the comment's item nor come through when it is delivered again.
func (d *plannedDelivery) editKey() model.DeliveryKey {
	if d.mode != modeEdit {
		return model.DeliveryKey{}
	}
	key := d.key()
	key.Kind = model.KindEdit | d.Kind&model.ForeignComment
	return key
}

// eventKey returns the key of the row that shows a declared type's event to have been delivered. That is a row of
// its own if other events take the event's place in the delivery's row.
func (d *plannedDelivery) eventKey() model.DeliveryKey {
	if d.declared == nil {
		return model.DeliveryKey{}
	}
	key := d.key()
	if d.declared.subjectID != d.declared.eventID {
		key.Kind, key.SubjectID = model.KindDeclaredEvent, d.declared.eventID
	}
	return key
}
