package model

import (
	"slices"
)

// CommentState says who can see a comment. The numbers are stored.
type CommentState int8

// The states. A pending or hidden comment exists only for its author and the forum.
const (
	CommentVisible CommentState = iota
	CommentPending              // It awaits review.
	CommentHidden
)

var commentStateNames = []string{"visible", "pending", "hidden"}

// CommentStates returns every state.
func CommentStates() []CommentState {
	return []CommentState{CommentVisible, CommentPending, CommentHidden}
}

// MarshalText implements encoding.TextMarshaler.
func (s CommentState) MarshalText() ([]byte, error) { return []byte(commentStateNames[s]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *CommentState) UnmarshalText(name []byte) error {
	i := slices.Index(commentStateNames, string(name))
	if i < 0 {
		return Errorf(Invalid, "invalid_field", "state is %.40q: use visible, pending or hidden", name)
	}
	*s = CommentState(i)
	return nil
}

// The values of Comment.ListedFor that are not a user's id.
const (
	ListedForAll   ID = 0
	ListedForForum ID = -1
)

// Comment is a top-level comment, or a reply under the one that RootID names.
type Comment struct {
	ID       ID
	PostID   ID
	RootID   ID
	ParentID ID
	// AuthorID is 0 for a guest. Only an import brings those.
	AuthorID  ID
	ReplyToID ID
	// Audience is a copy of the post's CommentAudience, for finding a user's comments. It can lag, so it
	// grants nothing.
	Audience string
	Content  string

	// Mentioned holds the ids of the users whom it mentions now. MentionNames holds "id name" for each
	// of them that the text names.
	Mentioned    Set
	MentionNames Set
	// EverMentioned holds the ids of all who were told of a mention, also if an edit has taken it out.
	EverMentioned Set

	State CommentState
	// Unannounced is true until the comment is first visible, which is when its event is fired.
	Unannounced bool
	// ListedFor is what Listing returns. It is stored for the index, so that a thread is read without
	// passing the comments that its reader cannot see.
	ListedFor ID

	LikeCount int64
	// ReplyCount counts the visible replies, and HeldReplyCount the pending and hidden ones.
	ReplyCount     int64
	HeldReplyCount int64
	ReportCount    int64
	// Deleted marks a placeholder, which has no author or content and stays while it has replies.
	Deleted   bool
	CreatedAt Time
	EditedAt  Time
}

// Key returns the primary key.
func (c Comment) Key() ID { return c.ID }

// Listing says whose threads show the comment, besides the forum's. One with visible replies is in
// everybody's, if only as a placeholder. Otherwise a pending or hidden one is in its author's, unless
// a guest wrote it.
func (c *Comment) Listing() ID {
	switch {
	case c.ReplyCount > 0:
		return ListedForAll
	case c.Deleted, c.State != CommentVisible && c.AuthorID == 0:
		return ListedForForum
	case c.State != CommentVisible:
		return c.AuthorID
	default:
		return ListedForAll
	}
}

// ReportKey says who reported which comment.
type ReportKey struct {
	CommentID ID `gorm:"primaryKey"`
	UserID    ID `gorm:"primaryKey"`
}

// Report asks the forum to look at a comment.
type Report struct {
	ReportKey
	Reason    string
	CreatedAt Time
}

// Key returns the primary key.
func (r Report) Key() ReportKey { return r.ReportKey }
