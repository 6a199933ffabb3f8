package model

import (
	"slices"
	"strings"
)

// Type is a notification's type. The numbers are stored, so a new type goes last, and comes with a
// migration, even an empty one, that keeps older binaries away.
type Type int8

// The types. For one comment, the first that applies to a person wins.
const (
	TypeReply Type = iota
	TypeMention
	TypeComment
	TypeLike
	TypeFollow
	TypePost
	TypeAnnouncement
	typeCount
)

var typeNames = [typeCount]string{"reply", "mention", "comment", "like", "follow", "post", "announcement"}

// Types returns every type.
func Types() []Type {
	types := make([]Type, typeCount)
	for i := range types {
		types[i] = Type(i)
	}
	return types
}

// ParseType returns the type with the name.
func ParseType(name string) (Type, error) {
	i := slices.Index(typeNames[:], name)
	if i < 0 {
		return 0, Errorf(Invalid, "unknown_type", "%.40q is not a notification type: use %s", name, strings.Join(typeNames[:], ", "))
	}
	return Type(i), nil
}

func (t Type) String() string { return typeNames[t] }

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(name []byte) (err error) {
	*t, err = ParseType(string(name))
	return err
}

// TypeSet is a set of types, one bit each.
type TypeSet int64

// Has reports whether t is in the set.
func (s TypeSet) Has(t Type) bool { return s&(1<<t) != 0 }

// With returns the set with t in it or out of it.
func (s TypeSet) With(t Type, in bool) TypeSet {
	if in {
		return s | 1<<t
	}
	return s &^ (1 << t)
}

// SubjectKind says what a subject's id refers to. The numbers are stored, so new kinds go last.
type SubjectKind int8

// The kinds of subject.
const (
	KindPostLikes    SubjectKind = iota + 1 // Likes of the post.
	KindCommentLikes                        // Likes of the comment.
	KindFollows                             // Follows of the user.
	KindComment                             // The comment.
	KindBareComment                         // A comment known only by a digest of its event's id.
	KindEdit                                // Edits of the comment. Its deliveries only stop repeats.
	KindPost                                // The post.
	KindAnnouncement                        // The announcement.
)

// Grouped reports whether several actors share one notification.
func (k SubjectKind) Grouped() bool { return k <= KindFollows }

// Subject is what a notification is about.
type Subject struct {
	Kind      SubjectKind
	SubjectID ID
}

// DeliveryKey is a recipient and an activity: who did what.
type DeliveryKey struct {
	ActorID   ID          `gorm:"primaryKey"`
	UserID    ID          `gorm:"primaryKey"`
	Kind      SubjectKind `gorm:"primaryKey"`
	SubjectID ID          `gorm:"primaryKey"`
}

// Delivery records that an actor's activity reached a recipient. It is at once the dedup key, an entry
// in a notification's list of actors, and the record that stays after the actor has taken it back.
type Delivery struct {
	DeliveryKey
	// NotificationID is the item that the actor joined, if they ever did, and Seq its seq then.
	NotificationID ID
	Seq            int64
	// Active is true while the actor is in the item.
	Active bool
	// Away is true while the actor is out of it only because of a mute, a block or a suspension.
	Away bool
	// EventTime is the time of the latest event about this activity.
	EventTime Time
}

// Key returns the primary key.
func (d Delivery) Key() DeliveryKey { return d.DeliveryKey }

// TableName implements GORM's schema.Tabler.
func (Delivery) TableName() string { return "notices" }

// OverruledBy reports whether an event overrules what is recorded. The later time wins, and an
// undo wins a tie, so the outcome is the same in any order of arrival.
func (d *Delivery) OverruledBy(at Time, undo bool) bool {
	return at > d.EventTime || at == d.EventTime && undo
}

// NotificationKey names an item in an inbox.
type NotificationKey struct {
	UserID ID `gorm:"primaryKey"`
	ID     ID `gorm:"primaryKey"`
}

// Notification is one item in an inbox. Change it only through its Inbox, which keeps the counts.
// It holds no text: titles and excerpts are read when it is shown, so edits and erasures reach it.
type Notification struct {
	NotificationKey
	Subject
	Type       Type
	Seq        int64
	EntityType EntityType
	EntityID   ID
	PostID     ID
	CommentID  ID
	// ActorID is the one actor of an item that is not grouped.
	ActorID    ID
	ActorCount int64
	// Latest marks the newest item on its subject, which is the only one that an actor can join.
	Latest bool
	// MarkedRead is set when the item is read by id. Inbox.IsRead also knows the watermarks.
	MarkedRead bool
	Dismissed  bool
	// Away is true while its post or comment is kept from the user, or its mention is edited out.
	Away bool
	// Hidden is true when the item is dismissed, is away or has no actors. It is stored for the index.
	Hidden    bool
	CreatedAt Time
	UpdatedAt Time
}

// Key returns the primary key.
func (n Notification) Key() NotificationKey { return n.NotificationKey }
