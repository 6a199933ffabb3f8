package transfer

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"strings"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
)

// exported is a line of any of the kinds that a forum also writes. It leaves out what is empty, and the counts, which follow from the lines.
type exported struct {
	Kind               string              `json:"kind"`
	ID                 model.ID            `json:"id,omitzero"`
	UserID             model.ID            `json:"userId,omitzero"`
	FollowerID         model.ID            `json:"followerId,omitzero"`
	FolloweeID         model.ID            `json:"followeeId,omitzero"`
	BlockedID          model.ID            `json:"blockedId,omitzero"`
	PostID             model.ID            `json:"postId,omitzero"`
	CommentID          model.ID            `json:"commentId,omitzero"`
	MutedID            model.ID            `json:"mutedId,omitzero"`
	AuthorID           *model.ID           `json:"authorId,omitzero"`
	RootID             model.ID            `json:"rootId,omitzero"`
	ParentID           model.ID            `json:"parentId,omitzero"`
	ReplyToID          *model.ID           `json:"replyToId,omitzero"`
	Username           string              `json:"username,omitzero"`
	DisplayName        string              `json:"displayName,omitzero"`
	AvatarURL          string              `json:"avatarUrl,omitzero"`
	Locale             string              `json:"locale,omitzero"`
	Email              string              `json:"email,omitzero"`
	EmailRefused       bool                `json:"emailRefused,omitzero"`
	TimeZone           string              `json:"timeZone,omitzero"`
	Audiences          []string            `json:"audiences,omitempty"`
	Suspended          bool                `json:"suspended,omitzero"`
	Approved           bool                `json:"approved,omitzero"`
	Title              string              `json:"title,omitzero"`
	URL                string              `json:"url,omitzero"`
	Audience           string              `json:"audience,omitzero"`
	Locked             bool                `json:"locked,omitzero"`
	Hidden             bool                `json:"hidden,omitzero"`
	Content            string              `json:"content,omitzero"`
	MentionIDs         []string            `json:"mentionIds,omitzero"`
	MentionNames       map[model.ID]string `json:"mentionNames,omitzero"`
	NotifiedMentionIDs []string            `json:"notifiedMentionIds,omitzero"`
	Level              model.Level         `json:"level,omitzero"`
	State              model.CommentState  `json:"state,omitzero"`
	Notified           *bool               `json:"notified,omitzero"`
	Pinned             bool                `json:"pinned,omitzero"`
	Reason             string              `json:"reason,omitzero"`
	LookedUp           bool                `json:"lookedUp,omitzero"`
	SuspendedByPut     bool                `json:"suspendedByPut,omitzero"`
	LockedByPut        bool                `json:"lockedByPut,omitzero"`
	HiddenByPut        bool                `json:"hiddenByPut,omitzero"`
	UsernameLost       bool                `json:"usernameLost,omitzero"`
	Deleted            bool                `json:"deleted,omitzero"`
	CreatedAt          model.Time          `json:"createdAt"`
	EditedAt           model.Time          `json:"editedAt,omitzero"`
}

// Export writes the forum and its inboxes as JSON Lines, from one snapshot and in an order that depends on
// them alone. It returns the number of lines.
func Export(ctx context.Context, s *store.Store, out io.Writer) (lines int64, err error) {
	buffered := bufio.NewWriterSize(out, 64<<10)
	e := exporter{encoder: json.NewEncoder(buffered)}
	e.encoder.SetEscapeHTML(false)
	err = s.View(ctx, func(tx *store.Tx) error {
		e.writeForum(tx)
		e.writeInboxes(tx)
		return e.err
	})
	return e.lines, cmp.Or(err, buffered.Flush())
}

// exporter keeps its first failure.
type exporter struct {
	encoder *json.Encoder
	lines   int64
	err     error
}

func (e *exporter) writeForum(tx *store.Tx) {
	if head := tx.Head(); head.Clock != 0 || head.CommentID != 0 || head.AnnouncementID != 0 {
		e.write(exportCounters(head))
	}
	export(e, tx.AllUsers(), exportUser)
	export(e, tx.AllModeratedUnregistered(), exportUnregistered)
	export(e, tx.AllPosts(), exportPost)
	pinned := tx.PinnedComments()
	export(e, tx.AllComments(), func(c model.Comment) exported {
		line := exportComment(c)
		line.Pinned = pinned[c.ID]
		return line
	})
	export(e, tx.AllPlaceholders(), exportPlaceholder)
	export(e, tx.AllReplies(), exportComment)
	export(e, tx.AllAnnouncements(), exportAnnouncement)
	export(e, tx.AllTombstones(), exportTombstone)
	export(e, tx.AllLikes(), exportLike)
	export(e, tx.AllFollows(), exportFollow)
	export(e, tx.AllReports(), exportReport)
	export(e, tx.AllSubscriptions(), exportSubscription)
}

// writeInboxes gives types by name, since their numbers differ between databases.
func (e *exporter) writeInboxes(tx *store.Tx) {
	names := map[model.TypeNumber]model.Type{}
	for _, t := range tx.NotificationTypes() {
		names[t.Number] = t.Name
	}
	export(e, tx.AllMutes(), exportMute)
	export(e, tx.AllBlocks(), exportBlock)
	export(e, tx.AllPreferences(), exportPreferences)
	export(e, tx.AllPushSubscriptions(), exportPushSubscription)
	export(e, tx.AllInboxes(), func(box model.Inbox) inboxLine { return exportInbox(box, names) })
	export(e, tx.AllItems(), func(item model.Notification) itemLine { return exportItem(item, names[item.Type]) })
	export(e, tx.AllDeliveries(), exportDelivery)
}

func (e *exporter) write(line any) {
	e.err = e.encoder.Encode(line)
	e.lines++
}

func export[R, L any](e *exporter, rows iter.Seq[R], convert func(R) L) {
	for row := range rows {
		if e.err != nil {
			return
		}
		e.write(convert(row))
	}
}

func exportUser(u model.User) exported {
	return exported{
		Kind: "user", ID: u.ID, Username: u.Username, DisplayName: u.DisplayName, AvatarURL: u.AvatarURL,
		Locale: u.Locale, Audiences: u.Audiences.Members(), Suspended: u.Suspended, Approved: u.Approved, CreatedAt: u.CreatedAt,
		LookedUp: u.LookedUp, SuspendedByPut: u.SuspendedByPut, UsernameLost: !forum.HasUsernameKey(&u),
		Email: u.Email, EmailRefused: u.EmailRefused, TimeZone: u.TimeZone,
	}
}

func exportPost(p model.Post) exported {
	return exported{
		Kind: "post", ID: p.ID, AuthorID: &p.AuthorID, Title: p.Title, URL: p.URL, Audience: p.Audience,
		Locked: p.Locked, Hidden: p.Hidden, LookedUp: p.LookedUp, LockedByPut: p.LockedByPut, HiddenByPut: p.HiddenByPut, CreatedAt: p.CreatedAt,
	}
}

// exportComment spells out whatever an import would otherwise work out, perhaps differently by then.
func exportComment(c model.Comment) exported {
	e := exported{
		Kind: "comment", ID: c.ID, PostID: c.PostID, AuthorID: &c.AuthorID, RootID: c.RootID, ParentID: c.ParentID,
		Content: c.Content, State: c.State, CreatedAt: c.CreatedAt, EditedAt: c.EditedAt,
	}
	if notified := !c.Unannounced; notified != notifiedByDefault(c.State) {
		e.Notified = &notified
	}
	if c.RootID != 0 {
		e.ReplyToID = &c.ReplyToID
	}
	if c.Mentioned != "" || strings.ContainsAny(c.Content, atSigns) {
		e.MentionIDs = c.Mentioned.Members()
	}
	if c.Mentioned != "" {
		e.MentionNames = forum.MentionNames(&c)
	}
	if c.EverMentioned != notifiedMentionsByDefault(&c) {
		e.NotifiedMentionIDs = c.EverMentioned.Members()
	}
	return e
}

func exportPlaceholder(c model.Comment) exported {
	return exported{Kind: "comment", ID: c.ID, PostID: c.PostID, Deleted: true, CreatedAt: c.CreatedAt}
}

func exportLike(l model.Like) exported {
	if l.EntityType == model.EntityPost {
		return exported{Kind: "like", UserID: l.UserID, PostID: l.EntityID, CreatedAt: l.CreatedAt}
	}
	return exported{Kind: "like", UserID: l.UserID, CommentID: l.EntityID, CreatedAt: l.CreatedAt}
}

func exportFollow(f model.Follow) exported {
	return exported{Kind: "follow", FollowerID: f.FollowerID, FolloweeID: f.FolloweeID, CreatedAt: f.CreatedAt}
}

func exportReport(r model.Report) exported {
	return exported{Kind: "report", UserID: r.UserID, CommentID: r.CommentID, Reason: r.Reason, CreatedAt: r.CreatedAt}
}

func exportBlock(b model.Block) exported {
	return exported{Kind: "block", UserID: b.UserID, BlockedID: b.BlockedID, CreatedAt: b.CreatedAt}
}

func exportMute(m model.Mute) exported {
	return exported{Kind: "mute", UserID: m.UserID, MutedID: m.MutedID, CreatedAt: m.CreatedAt}
}

func exportSubscription(s model.Subscription) exported {
	return exported{Kind: "subscription", UserID: s.UserID, PostID: s.PostID, Level: s.Level, CreatedAt: s.Since}
}
