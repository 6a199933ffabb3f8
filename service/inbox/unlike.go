package inbox

import (
	"slices"

	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
)

// An unlike names whoever owns the post at that moment. If the post's author has changed, the like went
// to somebody else. So an unlike that takes nobody out of an item does two more things. It is recorded
// with no recipient, for a like that has yet to arrive, and a sweep looks for the like in other inboxes.

// unlikesPerTask keeps a task's one step short, since each unlike costs two queries.
const unlikesPerTask = 100

// unlikeKey returns the key of the row that records an unlike for all recipients.
func unlikeKey(a *activity) model.DeliveryKey {
	return model.DeliveryKey{ActorID: a.ActorID, Kind: a.Kind, SubjectID: a.SubjectID}
}

// retractElsewhere handles unlikes that found no like.
func retractElsewhere(tx *store.Tx, unlikes []activity) {
	for i := range unlikes {
		tx.Deliveries.Preload(unlikeKey(&unlikes[i]))
	}
	for i := range unlikes {
		record := tx.Deliveries.Ensure(model.Delivery{DeliveryKey: unlikeKey(&unlikes[i])})
		record.EventTime = max(record.EventTime, unlikes[i].Time)
	}
	for some := range slices.Chunk(unlikes, unlikesPerTask) {
		sweep := &unlikeSweep{}
		for _, a := range some {
			sweep.Unlikes = append(sweep.Unlikes, unlike{a.ActorID, a.PostID, a.Time})
		}
		task.Enqueue(tx, sweep)
	}
}

// unlikeSweep takes back likes of posts, whoever was told of them.
type unlikeSweep struct {
	Unlikes []unlike
}

type unlike struct {
	ActorID, PostID model.ID
	Time            model.Time
}

func (*unlikeSweep) Spec() task.Spec { return task.Spec{Name: "unlike", Kind: task.SweepsInboxes} }

func (s *unlikeSweep) Step(tx *store.Tx) (bool, error) {
	times := map[model.DeliveryKey]model.Time{}
	var keys []model.DeliveryKey
	for _, u := range s.Unlikes {
		subject := model.Subject{Kind: model.KindPostLikes, SubjectID: u.PostID}
		// Each author that the post has had has one latest item.
		for _, item := range tx.ItemsOnSubject(subject, true, model.NotificationKey{}, task.RowsPerStep) {
			key := model.DeliveryKey{ActorID: u.ActorID, UserID: item.UserID, Kind: subject.Kind, SubjectID: u.PostID}
			keys, times[key] = append(keys, key), max(times[key], u.Time)
		}
	}
	for _, record := range lockDeliveries(tx, keys) {
		if at := times[record.DeliveryKey]; record.OverruledBy(at, true) {
			setActor(tx, record, false)
			record.EventTime = at
		}
	}
	return true, nil
}
