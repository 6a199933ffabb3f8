package inbox

import (
	"cmp"
	"fmt"
	"math"

	"tidings/event"
	"tidings/model"
)

// MaxData is the most bytes of JSON that a notification of a declared type carries.
const MaxData = 4 << 10

// declaredEvent is what a delivery of a declared type stores beyond what every delivery does.
type declaredEvent struct {
	// subjectID goes in the delivery's key, so events that share it take each other's place.
	subjectID model.ID
	eventID   model.ID
	data      string
}

// CheckEvent refuses an event on a declared type's topic that could make no notification. It accepts
// any event on another topic.
func (t *Types) CheckEvent(e *event.Event) error {
	rule, declared := t.byTopic[e.Topic]
	if !declared {
		return nil
	}
	_, err := rule.read(e)
	return err
}

// read returns the one delivery that an event of the type asks for.
func (rule TypeRule) read(e *event.Event) (plannedDelivery, error) {
	data, err := e.Data.Encode()
	undo := e.Topic == rule.Undo
	switch {
	case err != nil:
		return plannedDelivery{}, err
	case len(data) > MaxData:
		return plannedDelivery{}, fmt.Errorf("data may be 4 KiB at most on the topic %s", e.Topic)
	case e.EntityUserID == 0:
		return plannedDelivery{}, fmt.Errorf("entityUserId is required on the topic %s", e.Topic)
	case e.EntityType < 0 || e.EntityType > math.MaxInt8:
		return plannedDelivery{}, fmt.Errorf("entityType must be from 0 to 127 on the topic %s", e.Topic)
	case undo && !rule.Grouped && e.EntityID == 0:
		return plannedDelivery{}, fmt.Errorf("entityId is required on the topic %s", e.Topic)
	}

	d := plannedDelivery{activity: rule.activityOf(e), to: model.ID(e.EntityUserID), as: rule.Name, fromOtherProducer: true}
	if undo {
		d.mode = modeUndo
	} else if d.CommentID != 0 && !d.Kind.IsForeign() && d.PostID == 0 { // Its audience is its post's.
		return plannedDelivery{}, fmt.Errorf("data.postId is required with one of Tidings' comments on the topic %s", e.Topic)
	}
	d.declared = &declaredEvent{eventID: digestID(e.Topic + "/" + e.ID), data: string(data)}
	d.declared.subjectID = d.declared.eventID
	if rule.Grouped || rule.Undo != "" && e.EntityID != 0 {
		d.declared.subjectID = digestID(fmt.Sprintf("%s %d %d", rule.Name, e.EntityType, e.EntityID))
	}
	return d, nil
}

func (rule TypeRule) activityOf(e *event.Event) activity {
	a := baseActivity(e)
	a.Kind = model.KindDeclared
	if rule.Grouped {
		a.Kind = model.KindDeclaredGroup
	}
	switch {
	case a.EntityType == model.EntityComment:
		a.CommentID = a.EntityID
	case !rule.Grouped:
		a.CommentID = model.ID(e.Data.ID(event.CommentID))
	}
	a.markForeign(e)
	// A sweep finds the items about a comment by their subject. Any other subject includes the post, so
	// that one item never mixes events with different audiences.
	a.SubjectID = cmp.Or(a.CommentID, digestID(fmt.Sprintf("%d %d %d", a.EntityType, a.EntityID, a.PostID)))
	return a
}
