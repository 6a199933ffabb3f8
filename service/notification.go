package service

import (
	"cmp"
	"strings"

	"tidings/internal/store"
	"tidings/model"
)

const (
	shownActors   = 3
	excerptLength = 200
)

// Notification is an item as it is shown.
type Notification struct {
	ID         model.ID   `json:"id"`
	Seq        int64      `json:"seq"`
	Type       model.Type `json:"type"`
	Read       bool       `json:"read"`
	ActorCount int64      `json:"actorCount"`
	// Actors holds the newest three.
	Actors     []Actor           `json:"actors"`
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

	// fallen marks an item that a sweep is about to remove. It is shown without any of its text.
	fallen bool
}

func (s *Service) showListed(tx *store.Tx, caller Caller, entries []store.Listed) []Notification {
	keys := each(entries, func(entry store.Listed) model.NotificationKey { return entry.NotificationKey })
	return s.showItems(tx, caller, tx.Notifications.GetAll(keys))
}

// showItems takes a fixed number of round trips, for any items of any users. Of the caller it uses
// only the languages.
func (s *Service) showItems(tx *store.Tx, caller Caller, items []*model.Notification) []Notification {
	var grouped []model.NotificationKey
	for _, item := range items {
		tx.Inboxes.Want(item.UserID)
		tx.Users.Want(item.UserID)
		tx.Users.Want(item.ActorID)
		tx.Comments.Want(item.CommentID)
		wantFacts(tx, item.UserID, causeOfItem(item))
		if item.Kind == model.KindAnnouncement {
			tx.Announcements.Want(item.SubjectID)
		} else if item.Kind.Grouped() {
			grouped = append(grouped, item.NotificationKey)
		}
	}
	notices := tx.Actors(grouped, end, shownActors)
	for _, list := range notices {
		for _, notice := range list {
			tx.Users.Want(notice.ActorID)
		}
	}
	gone := fallen(tx, items)

	return each(items, func(item *model.Notification) Notification {
		actors := actorsOf(notices[item.NotificationKey])
		if item.ActorID != 0 {
			actors = []model.ID{item.ActorID}
		}
		n := Notification{
			ID: item.ID, Seq: item.Seq, Type: item.Type, Read: tx.Inbox(item.UserID).IsRead(item),
			ActorCount: item.ActorCount, Actors: showActors(tx, actors), EntityID: item.EntityID,
			PostID: item.PostID, CommentID: item.CommentID, CreatedAt: item.CreatedAt, UpdatedAt: item.UpdatedAt, fallen: gone[item],
		}
		if item.Kind == model.KindAnnouncement {
			n.ActorCount = 0
		} else {
			n.EntityType = &item.EntityType
		}
		if !n.fallen {
			n.describe(tx, item)
		}
		if n.Text == "" {
			locale := cmp.Or(tx.Users.Get(item.UserID), &model.User{}).Locale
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
	post := tx.Posts.Get(item.PostID)
	if post == nil {
		return
	}
	commentID := ""
	if item.CommentID != 0 {
		commentID = item.CommentID.String()
	}
	n.PostTitle, n.URL = model.Text(post.Title), model.Text(strings.ReplaceAll(post.URL, "{commentId}", commentID))
	// Another producer's comment id may be that of one of ours, on a post closed to this user.
	if comment := tx.Comments.Get(item.CommentID); comment != nil && comment.PostID == post.ID {
		n.Excerpt = model.Text(excerpt(comment.Content))
	}
}

func excerpt(content string) string {
	line := []rune(strings.Join(strings.Fields(content), " "))
	if len(line) > excerptLength {
		line = append(line[:excerptLength-1], '…')
	}
	return string(line)
}

func actorsOf(notices []*model.Notice) []model.ID {
	ids := make([]model.ID, 0, len(notices))
	for _, notice := range notices {
		if notice.ActorID != 0 { // An announcement has no actor.
			ids = append(ids, notice.ActorID)
		}
	}
	return ids
}
