package model

// SubjectKind says what a subject's id refers to. The numbers are stored, so new kinds go last.
type SubjectKind int8

// The kinds of subject.
const (
	KindPostLikes     SubjectKind = iota + 1 // Likes of the post.
	KindCommentLikes                         // Likes of the comment.
	KindFollows                              // Follows of the user.
	KindComment                              // The comment.
	KindBareComment                          // A comment known only by a digest of its event's id.
	KindEdit                                 // Edits of the comment. Its deliveries only stop repeats.
	KindPost                                 // The post.
	KindAnnouncement                         // The announcement.
	KindDeclared                             // An event of a declared type.
	KindDeclaredGroup                        // Events of a declared type that groups them.
	KindDeclaredEvent                        // An event of a declared type, by a digest of its id. Its deliveries only stop repeats.
)

// ForeignComment is added to the kind of a subject that is about a comment which the forum keeps itself.
// That keeps it apart from a comment of ours with the same id.
const ForeignComment SubjectKind = 32

// Base returns the kind without ForeignComment.
func (k SubjectKind) Base() SubjectKind { return k &^ ForeignComment }

// IsForeign reports whether the kind has ForeignComment.
func (k SubjectKind) IsForeign() bool { return k&ForeignComment != 0 }

// Grouped reports whether several actors share one notification.
func (k SubjectKind) Grouped() bool { return k.Base() <= KindFollows || k.Base() == KindDeclaredGroup }

// Declared reports whether the subject is that of a type which the forum has declared.
func (k SubjectKind) Declared() bool {
	return k.Base() == KindDeclared || k.Base() == KindDeclaredGroup
}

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
	// Data is that event's data as JSON, for a declared type.
	Data string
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
	Type       TypeNumber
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
