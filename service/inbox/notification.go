package inbox

import (
	"cmp"
	"encoding/json"

	"tidings/event"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/text"
)

const shownActors = 3

// Notification is an item as it is shown.
type Notification struct {
	ID         model.ID   `json:"id"`
	Seq        int64      `json:"seq"`
	Type       model.Type `json:"type"`
	Read       bool       `json:"read"`
	ActorCount int64      `json:"actorCount"`
	// Actors holds the newest three.
	Actors     []forum.Actor     `json:"actors"`
	EntityType *model.EntityType `json:"entityType"`
	EntityID   model.ID          `json:"entityId"`
	PostID     model.ID          `json:"postId"`
	PostTitle  model.Text        `json:"postTitle"`
	CommentID  model.ID          `json:"commentId"`
	Excerpt    model.Text        `json:"excerpt"`
	URL        model.Text        `json:"url"`
	Text       string            `json:"text"`
	// Data is that of the newest event, for a declared type.
	Data      event.Data `json:"data"`
	CreatedAt model.Time `json:"createdAt"`
	UpdatedAt model.Time `json:"updatedAt"`

	// unavailable marks an item that a sweep is about to remove. It is shown without any of its text.
	unavailable bool
}

func (s *Service) presentEntries(tx *store.Tx, caller service.Caller, entries []store.IndexEntry) []Notification {
	keys := slicesx.Map(entries, func(entry store.IndexEntry) model.NotificationKey { return entry.NotificationKey })
	return s.present(tx, caller, tx.Notifications.GetAll(keys))
}

// present takes a fixed number of round trips, for any items of any users. Of the caller it uses
// only the languages.
func (s *Service) present(tx *store.Tx, caller service.Caller, items []*model.Notification) []Notification {
	reader := forum.Read(tx)
	var withDeliveries []model.NotificationKey
	for _, item := range items {
		preloadReasons(tx, refOf(item))
		reader.PreloadDescription(refOf(item))
		if item.Kind == model.KindAnnouncement {
			tx.Announcements.Preload(item.SubjectID)
		} else if item.Kind.Grouped() || item.Kind.Declared() {
			withDeliveries = append(withDeliveries, item.NotificationKey)
		}
	}
	newest := tx.Actors(withDeliveries, service.End, shownActors+1) // One of them may have no actor.
	for _, records := range newest {
		for _, actor := range newestActors(records) {
			reader.PreloadDescription(forum.Ref{ActorID: actor})
		}
		tx.Deliveries.Preload(actorlessKey(records))
	}
	gone := unavailable(tx, items)

	return slicesx.Map(items, func(item *model.Notification) Notification {
		n := s.outline(tx, item, newest[item.NotificationKey])
		language := s.language(tx, caller, item.UserID)
		if gone[item] {
			n.unavailable, n.Text = true, language.Unavailable()
		} else {
			s.describe(tx, &n, item, newest[item.NotificationKey], language)
		}
		return n
	})
}

// outline returns the part of a notification that is shown even while it is unavailable.
func (s *Service) outline(tx *store.Tx, item *model.Notification, newest []*model.Delivery) Notification {
	n := Notification{
		ID: item.ID, Seq: item.Seq, Type: s.types.byNumber[item.Type], Read: tx.Inbox(item.UserID).IsRead(item),
		EntityID: item.EntityID, PostID: item.PostID, CommentID: item.CommentID, CreatedAt: item.CreatedAt, UpdatedAt: item.UpdatedAt,
	}
	if item.EntityType != 0 {
		n.EntityType = &item.EntityType
	}
	var actors []model.ID
	switch {
	case item.Kind.Grouped():
		actors, n.ActorCount = newestActors(newest), item.ActorCount
		if actorless := tx.Deliveries.Get(actorlessKey(newest)); itemKeyOf(actorless) == item.NotificationKey && actorless.Active {
			n.ActorCount--
		}
	case item.ActorID != 0:
		actors, n.ActorCount = []model.ID{item.ActorID}, 1
	}
	n.Actors = forum.Read(tx).Actors(actors)
	return n
}

// describe fills in the words and the link of what the item is about.
func (s *Service) describe(tx *store.Tx, n *Notification, item *model.Notification, newest []*model.Delivery, language *text.Language) {
	ref := refOf(item)
	if len(n.Actors) > 0 {
		ref.ActorID = n.Actors[0].ID
	}
	about := forum.Read(tx).Describe(ref, s.opts.Links)
	n.PostTitle, n.URL, n.Excerpt = model.Text(about.PostTitle), model.Text(about.URL), model.Text(about.Excerpt)
	if item.Kind.Declared() && len(newest) > 0 {
		_ = json.Unmarshal([]byte(newest[0].Data), &n.Data) // It was encoded from the same type.
	}
	facts := text.Facts{
		Type: string(n.Type), OnComment: item.EntityType == model.EntityComment, PostTitle: about.PostTitle, Data: n.Data,
		ByGuest:    item.Kind == model.KindComment && item.ActorID == 0,
		ActorCount: n.ActorCount, Actors: slicesx.Map(n.Actors, func(a forum.Actor) text.Person {
			return text.Person{ID: a.ID, Name: string(cmp.Or(a.DisplayName, a.Username))}
		}),
	}
	var title string
	if a := tx.Announcements.Get(ref.AnnouncementID); a != nil {
		title, facts.PostTitle, n.Excerpt, n.URL = a.Title, a.Title, model.Text(a.Body), model.Text(a.URL)
	}
	n.Text = cmp.Or(language.Sentence(facts), title)
	if link, declared := s.opts.Catalog.URL(facts); declared {
		n.URL = model.Text(link)
	}
}

func (s *Service) language(tx *store.Tx, caller service.Caller, user model.ID) *text.Language {
	return s.opts.Catalog.Language(caller.Language, forum.Read(tx).Locale(user), caller.AcceptLanguage, s.opts.Locale)
}

// actorlessKey returns the key that a declared event with no userId would have in the item of these
// deliveries. It is the zero key for a built-in type.
func actorlessKey(records []*model.Delivery) model.DeliveryKey {
	if len(records) == 0 || !records[0].Kind.Declared() {
		return model.DeliveryKey{}
	}
	key := records[0].DeliveryKey
	key.ActorID = 0
	return key
}

func newestActors(records []*model.Delivery) []model.ID {
	actors := actorsOf(records)
	return actors[:min(len(actors), shownActors)]
}

func actorsOf(deliveries []*model.Delivery) []model.ID {
	ids := make([]model.ID, 0, len(deliveries))
	for _, delivery := range deliveries {
		if delivery.ActorID != 0 { // An announcement has no actor, and a declared type need not have one.
			ids = append(ids, delivery.ActorID)
		}
	}
	return ids
}
