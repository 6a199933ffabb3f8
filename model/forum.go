package model

import "database/sql"

// EntityType says what an Entity is. The first three are the values of an event's entityType.
type EntityType int8

// The entity types.
const (
	EntityPost EntityType = iota + 1
	EntityComment
	EntityUser
	EntityAnnouncement
	// EntityForeignComment is a comment that the forum keeps itself. Its id may be that of one of ours.
	EntityForeignComment
)

// Entity names something that can be acted on or deleted.
type Entity struct {
	EntityType EntityType `gorm:"primaryKey"`
	EntityID   ID         `gorm:"primaryKey"`
}

// Of returns the entity of this type with the id.
func (t EntityType) Of(id ID) Entity { return Entity{EntityType: t, EntityID: id} }

// Tombstone keeps late events from bringing back what was deleted.
type Tombstone struct {
	Entity
	// Permanent is true once the entity has been deleted through the API. Its id is never used again.
	Permanent bool
	// RemovedThrough is the time of the latest delete event. Notifications up to then are removed.
	RemovedThrough Time
}

// Key returns the primary key.
func (t Tombstone) Key() Entity { return t.Entity }

// User is a forum account. One that acts or is liked before the forum registers it has a row with
// counts alone.
type User struct {
	ID       ID
	Username string
	// UsernameKey is the case-folded name, and null until the user is registered.
	UsernameKey sql.NullString
	DisplayName string
	AvatarURL   string
	Locale      string
	// Email and TimeZone are shown to no other user, and never logged.
	Email    string
	TimeZone string
	// EmailRefused is true once the mail server has refused Email, and until Email changes.
	EmailRefused bool
	Audiences    Set
	Suspended    bool
	// LookedUp is true for a profile that a lookup gave, which the next one may replace.
	LookedUp bool
	// SuspendedByPut is true while a PUT keeps a looked-up user suspended, which no lookup can then lift.
	SuspendedByPut bool
	// Approved is true once a comment of theirs has been visible.
	Approved       bool
	FollowerCount  int64
	FollowingCount int64
	LikesReceived  int64
	CreatedAt      Time
}

// Key returns the primary key.
func (u User) Key() ID { return u.ID }

// Registered reports whether the forum has given us this user's profile.
func (u *User) Registered() bool { return u != nil && u.UsernameKey.Valid }

// Post is a forum post, as far as Tidings needs to know it.
type Post struct {
	ID       ID
	AuthorID ID
	Title    string
	URL      string
	// Audience is empty for a public post.
	Audience string
	Locked   bool
	// Hidden makes the post exist for the forum alone.
	Hidden bool
	// LookedUp is true for a post that a lookup gave, which the next one may replace.
	LookedUp bool
	// LockedByPut and HiddenByPut are true while a PUT keeps a looked-up post so, which no lookup can then lift.
	LockedByPut, HiddenByPut bool
	// Pinned holds the ids of its pinned comments.
	Pinned       Set
	LikeCount    int64
	CommentCount int64
	// TopLevelCount counts the top-level comments that are listed for everybody, placeholders included.
	TopLevelCount int64
	WatcherCount  int64
	LastCommentAt Time
	CreatedAt     Time
}

// Key returns the primary key.
func (p Post) Key() ID { return p.ID }

// VisibleTo reports whether the post exists for the user, who is nil if unknown. Every channel asks
// this one question.
func (p *Post) VisibleTo(user *User) bool {
	return !p.Hidden && (p.Audience == "" || user != nil && user.Audiences.Has(p.Audience))
}

// CommentAudience returns the Audience of the post's comments. A hidden post's is one that no user
// can be in, since the name of an audience holds no control character.
func (p *Post) CommentAudience() string {
	if p.Hidden {
		return "\thidden"
	}
	return p.Audience
}

// LikeKey says who likes what.
type LikeKey struct {
	Entity
	UserID ID `gorm:"primaryKey"`
}

// Like is a user's like of a post or comment.
type Like struct {
	LikeKey
	CreatedAt Time
}

// Key returns the primary key.
func (l Like) Key() LikeKey { return l.LikeKey }

// FollowKey says who follows whom.
type FollowKey struct {
	FolloweeID ID `gorm:"primaryKey"`
	FollowerID ID `gorm:"primaryKey"`
}

// Follow is one user's following of another.
type Follow struct {
	FollowKey
	CreatedAt Time
}

// Key returns the primary key.
func (f Follow) Key() FollowKey { return f.FollowKey }

// Level is how much a user hears of a post.
type Level string

// The subscription levels.
const (
	LevelWatch  Level = "watch"
	LevelNormal Level = "normal"
	LevelMute   Level = "mute"
)

// SubscriptionKey names a user's subscription to a post.
type SubscriptionKey struct {
	PostID ID `gorm:"primaryKey"`
	UserID ID `gorm:"primaryKey"`
}

// Subscription is a level that a user chose. Without one, a post's author watches it.
type Subscription struct {
	SubscriptionKey
	Level Level
	Since Time
}

// Key returns the primary key.
func (s Subscription) Key() SubscriptionKey { return s.SubscriptionKey }

// MuteKey says who mutes whom.
type MuteKey struct {
	UserID  ID `gorm:"primaryKey"`
	MutedID ID `gorm:"primaryKey"`
}

// Mute keeps one user out of another's inbox.
type Mute struct {
	MuteKey
	CreatedAt Time
}

// Key returns the primary key.
func (m Mute) Key() MuteKey { return m.MuteKey }

// BlockKey says who blocks whom.
type BlockKey struct {
	UserID    ID `gorm:"primaryKey"`
	BlockedID ID `gorm:"primaryKey"`
}

// Block is a mute that also keeps the blocked user from commenting on, replying to or following the other.
type Block struct {
	BlockKey
	CreatedAt Time
}

// Key returns the primary key.
func (b Block) Key() BlockKey { return b.BlockKey }

// Announcement is a message from the forum to many users, with the progress of sending it.
type Announcement struct {
	ID    ID
	Title string
	Body  string
	URL   string
	// TotalCount is how many it is for, and StoredCount how many inboxes have taken it.
	TotalCount  int64
	StoredCount int64
	// Audience is "all" or "listed", and empty for one from before that was kept.
	Audience string
	// UnregisteredCount is how many of the listed ids were no registered user's when it was made.
	UnregisteredCount int64
	CreatedAt         Time
}

// Key returns the primary key.
func (a Announcement) Key() ID { return a.ID }
