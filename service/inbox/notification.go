package inbox

import (
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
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
	CreatedAt  model.Time        `json:"createdAt"`
	UpdatedAt  model.Time        `json:"updatedAt"`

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
	var grouped []model.NotificationKey
	for _, item := range items {
		preloadReasons(tx, refOf(item))
		reader.PreloadDescription(refOf(item))
		if item.Kind == model.KindAnnouncement {
			tx.Announcements.Preload(item.SubjectID)
		} else if item.Kind.Grouped() {
			grouped = append(grouped, item.NotificationKey)
		}
	}
	deliveries := tx.Actors(grouped, service.End, shownActors)
	for _, list := range deliveries {
		for _, delivery := range list {
			reader.PreloadDescription(forum.Ref{ActorID: delivery.ActorID})
		}
	}
	gone := unavailable(tx, items)

	return slicesx.Map(items, func(item *model.Notification) Notification {
		actors := actorsOf(deliveries[item.NotificationKey])
		if item.ActorID != 0 {
			actors = []model.ID{item.ActorID}
		}
		n := Notification{
			ID: item.ID, Seq: item.Seq, Type: item.Type, Read: tx.Inbox(item.UserID).IsRead(item),
			ActorCount: item.ActorCount, Actors: reader.Actors(actors), EntityID: item.EntityID,
			PostID: item.PostID, CommentID: item.CommentID, CreatedAt: item.CreatedAt, UpdatedAt: item.UpdatedAt, unavailable: gone[item],
		}
		if item.Kind == model.KindAnnouncement {
			n.ActorCount = 0
		} else {
			n.EntityType = &item.EntityType
		}
		if !n.unavailable {
			n.describe(tx, item)
		}
		if n.Text == "" {
			locale := reader.Locale(item.UserID)
			n.Text = s.phrases.sentence(&n, caller.Language, locale, caller.AcceptLanguage, s.opts.Locale)
		}
		return n
	})
}

// describe fills in the words and the link of what the item is about.
func (n *Notification) describe(tx *store.Tx, item *model.Notification) {
	if item.Kind == model.KindAnnouncement {
		if a := tx.Announcements.Get(item.SubjectID); a != nil {
			n.Text, n.Excerpt, n.URL = a.Title, model.Text(a.Body), model.Text(a.URL)
		}
		return
	}
	about := forum.Read(tx).Describe(refOf(item))
	n.PostTitle, n.URL, n.Excerpt = model.Text(about.PostTitle), model.Text(about.URL), model.Text(about.Excerpt)
}

func actorsOf(deliveries []*model.Delivery) []model.ID {
	ids := make([]model.ID, 0, len(deliveries))
	for _, delivery := range deliveries {
		if delivery.ActorID != 0 { // An announcement has no actor.
			ids = append(ids, delivery.ActorID)
		}
	}
	return ids
}
