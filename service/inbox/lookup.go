package inbox

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"tidings/event"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
)

// LookupQueue holds a job for each batch of deliveries that asked for lookups. Package lookup runs them.
const LookupQueue = "lookup"

// lookupLife is how long an answer of the forum's is used. An event after that has it asked again.
const lookupLife = 10 * time.Minute

// LookupJob is the payload of a job in LookupQueue. The questions themselves are rows of their own.
type LookupJob struct {
	// Recipients are the users whose open lists should be refreshed once the answers are in.
	Recipients []model.ID `json:"recipients"`
}

// lookups collects what a transaction's notifications name and the forum should be asked about.
type lookups struct {
	tx         *store.Tx
	requested  map[model.Entity]bool
	recipients map[model.ID]bool
}

func newLookups(tx *store.Tx) *lookups {
	return &lookups{tx: tx, requested: map[model.Entity]bool{}, recipients: map[model.ID]bool{}}
}

// RequestLookups has the forum asked about what the references name, unless Tidings knows it.
func RequestLookups(tx *store.Tx, refs []forum.Ref) {
	l := newLookups(tx)
	tx.PreloadAll(func() {
		for _, ref := range refs {
			forum.Read(tx).PreloadUnregistered(ref)
		}
	})
	for _, ref := range refs {
		l.request(ref)
	}
	l.enqueue()
}

// preloadLookupOfPost is for whoever reads a post ahead of its deliveries. Read any later than the post, the
// lookup could show an answer that the post still lacks.
func (s *Service) preloadLookupOfPost(tx *store.Tx, post model.ID) {
	if s.opts.Lookups && post != 0 {
		tx.Lookups.Preload(model.EntityPost.Of(post))
	}
}

// lookUpChanges has the forum asked again about what the events say was edited or deleted, if it has been asked
// before. Anything else is asked about when a notification first names it.
func lookUpChanges(tx *store.Tx, events []*event.Event) {
	var changes []*event.Event
	for _, e := range events {
		if e.Topic == event.Edit || e.Topic == event.Delete {
			changes = append(changes, e)
		}
	}
	if len(changes) == 0 {
		return
	}
	reader, l := forum.Read(tx), newLookups(tx)
	tx.PreloadAll(func() {
		for _, e := range changes {
			a := activityOf(e)
			reader.Preload(a.ref(0))
			reader.PreloadUnregistered(changedBy(e, &a))
		}
	})
	for _, e := range changes {
		a := activityOf(e)
		if e.Topic == event.Edit && isRemoved(tx, a.ref(0), a.Time) {
			continue
		}
		for _, entity := range reader.Unregistered(changedBy(e, &a)) {
			if tx.Lookups.Get(entity) != nil {
				l.requested[entity] = true
				l.recipients[model.ID(e.EntityUserID)] = true
			}
		}
	}
	l.enqueue()
}

// changedBy names what an edit or a delete event is about. A deleted comment needs no lookup, since the sweep
// of its items forgets the excerpt.
func changedBy(e *event.Event, a *activity) forum.Ref {
	switch {
	case e.Topic == event.Edit:
		return forum.Ref{ForeignCommentID: a.ref(0).ForeignCommentID}
	case a.EntityType == model.EntityPost:
		return forum.Ref{PostID: a.EntityID}
	case a.EntityType == model.EntityUser:
		return forum.Ref{ActorID: a.EntityID}
	default:
		return forum.Ref{}
	}
}

// request notes what is unknown or stale in a reference.
func (l *lookups) request(ref forum.Ref) {
	for _, entity := range forum.Read(l.tx).Unregistered(ref) {
		if last := l.tx.Lookups.Get(entity); last == nil || !last.Pending && last.RequestedAt.Add(lookupLife) < model.Now() {
			l.requested[entity] = true
		}
		if l.awaits(entity) {
			l.recipients[ref.UserID] = true
		}
	}
}

// awaits reports whether an answer about the entity is still to come.
func (l *lookups) awaits(entity model.Entity) bool {
	last := l.tx.Lookups.Get(entity)
	return l.requested[entity] || last != nil && last.Pending
}

// awaitsAny reports whether an answer about anything that the reference names is still to come.
func (l *lookups) awaitsAny(ref forum.Ref) bool {
	return slices.ContainsFunc(forum.Read(l.tx).Unregistered(ref), l.awaits)
}

func (l *lookups) enqueue() {
	if len(l.requested) > 0 {
		l.tx.RequestLookups(slices.Collect(maps.Keys(l.requested)))
	}
	for recipients := range slices.Chunk(slices.Sorted(maps.Keys(l.recipients)), task.RowsPerStep) {
		payload, _ := json.Marshal(LookupJob{recipients}) // Ids always encode.
		// They all have one key, so only one worker at a time asks the forum.
		l.tx.Enqueue(model.Job{Queue: LookupQueue, Key: LookupQueue, Origin: rand.Text(), Payload: payload})
	}
}

// forgetExcerpt deletes what a lookup has stored of the forum's own comment, if the subject is on one.
func forgetExcerpt(tx *store.Tx, kind model.SubjectKind, comment model.ID) {
	if kind.IsForeign() {
		tx.ForgetLookup(model.EntityForeignComment.Of(comment))
	}
}

// Refresh has the users' streams send a summary, so that their open lists read the new names.
func Refresh(tx *store.Tx, users []model.ID) {
	for _, box := range tx.Inboxes.GetAll(users) {
		box.Version++
	}
}
