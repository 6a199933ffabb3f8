package transfer

import (
	"cmp"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
)

// The lines in this file and in site_inbox.go move a site from one database to another. Only an export
// writes them, so one struct serves both ways, and dates have one spelling.

// countersLine keeps ids from being given twice, and times from going backwards.
type countersLine struct {
	kindField
	LastCommentID      model.ID   `json:"lastCommentId,omitzero"`
	LastAnnouncementID model.ID   `json:"lastAnnouncementId,omitzero"`
	LastActionAt       model.Time `json:"lastActionAt,omitzero"`
}

func exportCounters(head *model.Head) countersLine {
	return countersLine{countersStage.kindField(), head.CommentID, head.AnnouncementID, head.Clock}
}

func (l *countersLine) check(c checker) error { return c.checkPast("lastActionAt", l.LastActionAt) }

func (l *countersLine) preload(*store.Tx) {}

func (l *countersLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	head := tx.Head()
	before := *head
	head.CommentID = max(head.CommentID, l.LastCommentID)
	head.AnnouncementID = max(head.AnnouncementID, l.LastAnnouncementID)
	head.Clock = max(head.Clock, l.LastActionAt)
	if *head == before {
		return linePresent, nil
	}
	return lineAdded, nil
}

// unregisteredLine is what moderation has decided about a user who has no user line.
type unregisteredLine struct {
	kindField
	UserID    model.ID `json:"userId"`
	Approved  bool     `json:"approved,omitzero"`
	Suspended bool     `json:"suspended,omitzero"`
}

func exportUnregistered(u model.User) unregisteredLine {
	return unregisteredLine{unregisteredStage.kindField(), u.ID, u.Approved, u.Suspended}
}

func (l *unregisteredLine) check(checker) error { return requiredID("userId", l.UserID) }

func (l *unregisteredLine) preload(tx *store.Tx) { forum.PreloadUser(tx, l.UserID) }

func (l *unregisteredLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	if isErased(tx, l.UserID) {
		return lineDeleted, nil
	}
	user := forum.UserRow(tx, l.UserID)
	before := *user
	user.Approved = user.Approved || l.Approved
	forum.SetSuspended(tx, l.UserID, user.Suspended || l.Suspended)
	if *user == before {
		return linePresent, nil
	}
	return lineAdded, nil
}

// announcementLine is an announcement's text and counts. It sends nothing: its items have lines of their own.
type announcementLine struct {
	kindField
	ID           model.ID   `json:"id"`
	Title        string     `json:"title"`
	Body         string     `json:"body,omitzero"`
	URL          string     `json:"url,omitzero"`
	Audience     string     `json:"audience,omitzero"`
	Total        int64      `json:"total"`
	Unregistered int64      `json:"unregistered,omitzero"`
	Stored       int64      `json:"stored"`
	CreatedAt    model.Time `json:"createdAt"`
}

func exportAnnouncement(a model.Announcement) announcementLine {
	return announcementLine{announcementStage.kindField(), a.ID, a.Title, a.Body, a.URL, a.Audience, a.TotalCount, a.UnregisteredCount, a.StoredCount, a.CreatedAt}
}

func (l *announcementLine) check(c checker) error {
	if l.Audience != "" && l.Audience != inbox.AudienceAll && l.Audience != inbox.AudienceListed {
		return model.Errorf(model.Invalid, "invalid_field", "audience must be %s or %s", inbox.AudienceAll, inbox.AudienceListed)
	}
	text := inbox.AnnouncementInput{Title: l.Title, Body: l.Body, URL: l.URL}
	return cmp.Or(requiredID("id", l.ID), text.CheckText(), c.checkPast("createdAt", l.CreatedAt))
}

func (l *announcementLine) preload(tx *store.Tx) {
	tx.Announcements.Preload(l.ID)
	tx.Tombstones.Preload(model.EntityAnnouncement.Of(l.ID))
}

func (l *announcementLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	entity := model.EntityAnnouncement.Of(l.ID)
	switch stored := tx.Announcements.Get(l.ID); {
	case forum.IsDeleted(tx, entity):
		return lineDeleted, nil
	case stored == nil:
	case stored.CreatedAt == l.CreatedAt && stored.Title == l.Title:
		return linePresent, nil
	default:
		h.conflicts[entity] = true
		return 0, errAnnouncementConflict(l.ID)
	}
	tx.Announcements.Add(model.Announcement{
		ID: l.ID, Title: l.Title, Body: l.Body, URL: l.URL, TotalCount: l.Total, StoredCount: l.Stored, CreatedAt: l.CreatedAt,
		Audience: l.Audience, UnregisteredCount: l.Unregistered,
	})
	head := tx.Head()
	head.AnnouncementID = max(head.AnnouncementID, l.ID)
	return lineAdded, nil
}

func errAnnouncementConflict(id model.ID) error {
	return model.Errorf(model.Conflict, "id_taken", "another announcement has the id %d: %s", id, moveIntoEmpty)
}

const moveIntoEmpty = "move a site into an empty database"

// tombstoneLine is something that was deleted for good or, with RemovedThrough, named by a delete event.
type tombstoneLine struct {
	kindField
	EntityType     model.EntityType `json:"entityType"`
	EntityID       model.ID         `json:"entityId"`
	RemovedThrough model.Time       `json:"removedThrough,omitzero"`
}

func exportTombstone(t model.Tombstone) tombstoneLine {
	line := tombstoneLine{kindField: tombstoneStage.kindField(), EntityType: t.EntityType, EntityID: t.EntityID}
	if !t.Permanent {
		line.RemovedThrough = max(t.RemovedThrough, 1) // With 0, it would be left out.
	}
	return line
}

func (l *tombstoneLine) entity() model.Entity { return l.EntityType.Of(l.EntityID) }

func (l *tombstoneLine) check(c checker) error {
	if l.EntityType < model.EntityPost || l.EntityType > model.EntityForeignComment {
		return badLine("entityType must be from %d to %d", model.EntityPost, model.EntityForeignComment)
	}
	return cmp.Or(requiredID("entityId", l.EntityID), c.checkPast("removedThrough", l.RemovedThrough))
}

func (l *tombstoneLine) preload(tx *store.Tx) {
	tx.Tombstones.Preload(l.entity())
	switch l.EntityType {
	case model.EntityPost:
		tx.Posts.Preload(l.EntityID)
	case model.EntityComment:
		tx.Comments.Preload(l.EntityID)
	case model.EntityUser:
		tx.Users.Preload(l.EntityID)
	case model.EntityAnnouncement:
		tx.Announcements.Preload(l.EntityID)
	default:
	}
}

func (l *tombstoneLine) isStored(tx *store.Tx) bool {
	switch l.EntityType {
	case model.EntityPost:
		return tx.Posts.Get(l.EntityID) != nil
	case model.EntityComment:
		return tx.Comments.Get(l.EntityID) != nil
	case model.EntityUser:
		return tx.Users.Get(l.EntityID).Registered()
	case model.EntityAnnouncement:
		return tx.Announcements.Get(l.EntityID) != nil
	default:
		return false
	}
}

func (l *tombstoneLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	stored, permanent := tx.Tombstones.Get(l.entity()), l.RemovedThrough == 0
	switch {
	case stored != nil && stored.Permanent, stored != nil && !permanent && stored.RemovedThrough >= l.RemovedThrough:
		return linePresent, nil
	case !permanent:
		inbox.ImportRemoval(tx, l.entity(), l.RemovedThrough)
	case l.isStored(tx):
		return 0, model.Errorf(model.Conflict, "id_taken", "entityId %d is in the database, and an import deletes nothing: %s", l.EntityID, moveIntoEmpty)
	default:
		forum.ImportDeletion(tx, l.entity())
	}
	return lineAdded, nil
}
