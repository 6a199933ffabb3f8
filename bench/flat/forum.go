package flat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tidings/internal/store"
	"tidings/model"
)

// Size is how much a seeded forum holds.
type Size struct {
	// Notifications counts those in all the inboxes, to within a few.
	Notifications int64
	// Unread is the size of the reader's inbox. A tenth as many again are read, and are its newest.
	Unread int64
	// Thread counts the comments on the busy post, and those on the spammed post. Half are replies to the first.
	Thread int64
	// Actors counts the likes of the busy post, which share the reader's oldest item. It is also the
	// length of every other list: the reader's follows, mutes and blocks, a post's watchers, the announcements.
	Actors int64
	// Followers is how many users follow the star.
	Followers   int64
	DeadLetters int64
}

// Small is just large enough to fill each page of the tour, and one step of a sweep.
func Small() Size {
	return Size{Notifications: 10_000, Unread: 1000, Thread: 400, Actors: 200, Followers: 2000, DeadLetters: 50}
}

// Large returns the large forum, scaled, and in no respect smaller than Small.
func Large(scale float64) Size {
	s := Small()
	for field, full := range map[*int64]float64{
		&s.Notifications: 5_000_000, &s.Unread: 200_000, &s.Thread: 100_000, &s.Actors: 100_000, &s.Followers: 1_000_000,
	} {
		*field = max(*field, int64(full*scale))
	}
	return s
}

// The users.
const (
	reader        = 1 // Has the large inbox, and wrote the busy post.
	star          = 2 // Has the followers, whose inboxes hold the star's posts.
	talker        = 3 // Mentions the reader, again and again.
	insider       = 4 // Has a few public comments, and then many private ones.
	spammer       = 5 // Wrote all the hidden comments, and all the pending ones.
	firstFollower = 11
)

// The posts.
const (
	busyPost     = 1
	quietPost    = 2
	privatePost  = 3
	spammedPost  = 4  // Nearly all of its comments are hidden.
	starPost     = 11 // The first of starPosts, and the one with watchers.
	followerPost = 101
)

const (
	starPosts       = 5
	publicComments  = 50 // Each has been reported, and the first has extraReports more.
	extraReports    = 25
	pendingComments = 50
	// strangers is where the ids of users with no account begin, and unused where those begin that the tour takes.
	strangers, unused = 1_000_000_000, 2_000_000_000
	// epoch is when the forum was written, in 2026.
	epoch = 1_767_225_600_000_000
)

// Comment ids run through the thread, the talker's mentions, the insider's comments, the spammed
// thread and the pending comments, in that order.
func (s Size) read() int64     { return s.Unread / 10 }
func (s Size) mentions() int64 { return s.Unread - 1 - s.Thread + s.read() }
func (s Size) private() int64  { return s.Thread / 4 }

// reported is the id of the comment that has the most reports.
func (s Size) reported() int64 { return s.Thread + s.mentions() + 1 }

// spammed is the id of the first comment on the spammed post.
func (s Size) spammed() int64 { return s.reported() + publicComments + s.private() }

// visibleEvery is the distance between the visible comments on the spammed post. At full size 99% are
// hidden. A smaller thread hides fewer, so that the visible ones still fill the tour's pages.
func (s Size) visibleEvery() int64 { return min(100, s.Thread/80) }

// visibleAmong counts the visible ones among the first n comments on the spammed post.
func (s Size) visibleAmong(n int64) int64 { return (n + s.visibleEvery() - 1) / s.visibleEvery() }

// lastSeq is the reader's last seq: one for each like, and then one for each comment that notified.
func (s Size) lastSeq() int64 { return s.Actors + s.Thread + s.mentions() }

// names gives the values of the $names in rows.
func (s Size) names() *strings.Replacer {
	var readers, followers model.Tallies
	unread := func(n int64) model.Tally { return model.Tally{Total: n, Unread: n, Unseen: n} }
	mentions := unread(s.mentions() - s.read())
	mentions.Total += s.read()
	readers.Set(model.TypeLike.BuiltInNumber(), unread(1))
	readers.Set(model.TypeComment.BuiltInNumber(), unread(s.Thread))
	readers.Set(model.TypeMention.BuiltInNumber(), mentions)
	followers.Set(model.TypePost.BuiltInNumber(), unread(starPosts))
	blob := func(t model.Tallies) string {
		packed, _ := t.Value() // It cannot fail.
		return fmt.Sprintf("x'%x'", packed)
	}

	var pairs []string
	for name, value := range map[string]any{
		"reader": reader, "star": star, "talker": talker, "insider": insider, "firstFollower": firstFollower, "strangers": strangers,
		"busy": busyPost, "quiet": quietPost, "private": privatePost, "firstOfStar": starPost, "firstOfFollowers": followerPost,
		"perFollower": starPosts, "public": publicComments, "epoch": epoch, "now": time.Now().UnixMicro(),
		"thread": s.Thread, "half": s.Thread / 2, "actors": s.Actors, "followers": s.Followers, "users": s.Followers + spammer,
		"mentions": s.mentions(), "unreadMentions": s.mentions() - s.read(), "hidden": s.private(), "lastSeq": s.lastSeq(),
		"notifying": s.Thread + s.mentions(), "comments": s.spammed() + s.Thread + pendingComments - 1,
		"spammer": spammer, "spammed": spammedPost, "firstSpammed": s.spammed(), "every": s.visibleEvery(),
		"visible": s.visibleAmong(s.Thread), "topVisible": s.visibleAmong(s.Thread / 2), "extraReports": extraReports,
		"statePending": int(model.CommentPending), "stateHidden": int(model.CommentHidden),
		"bigTallies": blob(readers), "smallTallies": blob(followers), "dead": int(model.JobDead),
		"onPost": int(model.EntityPost), "onComment": int(model.EntityComment),
		"kindLikes": int(model.KindPostLikes), "kindComment": int(model.KindComment), "kindPost": int(model.KindPost),
		"typeLike": model.TypeLike.BuiltInNumber(), "typeComment": model.TypeComment.BuiltInNumber(),
		"typeMention": model.TypeMention.BuiltInNumber(), "typePost": model.TypePost.BuiltInNumber(),
	} {
		pairs = append(pairs, "$"+name, fmt.Sprint(value))
	}
	return strings.NewReplacer(pairs...)
}

// rows begins with the two longest runs, which MySQL then writes side by side.
func (s Size) rows() []rows {
	const (
		items    = "notifications (user_id, id, seq, kind, subject_id, type, entity_type, entity_id, post_id, comment_id, actor_id, actor_count, latest, marked_read, created_at, updated_at)"
		notices  = "notices (actor_id, user_id, kind, subject_id, notification_id, seq, active, event_time)"
		inboxes  = "inboxes (user_id, seq, version, tallies, has_muted)"
		users    = "users (id, username, username_key, follower_count, following_count, likes_received, created_at)"
		posts    = "posts (id, author_id, title, audience, like_count, comment_count, top_level_count, watcher_count, last_comment_at, created_at)"
		comments = "comments (id, post_id, root_id, parent_id, author_id, content, mentioned, reply_count, created_at)"
		follows  = "follows (followee_id, follower_id, created_at)"

		follower, news, nth = "$firstFollower + n DIV $perFollower", "$firstOfStar + n % $perFollower", "1 + n % $perFollower"
		commenter, threadID = "$firstFollower + n % $actors", "1 + n"
		mentionID           = "$thread + 1 + n"
		threadSeq           = "$actors + " + threadID
		mentionSeq          = "$actors + " + mentionID
		name                = "CONCAT('user', 10000000 + n)"
	)
	told := min(s.Followers, (s.Notifications-s.Unread-s.read())/starPosts+1)
	return append([]rows{
		{items, told * starPosts, list(follower, nth, nth, "$kindPost", news, "$typePost, $onPost", news, news, "0, $star, 1, 1, 0, $epoch, $epoch")},
		{notices, told * starPosts, list("$star", follower, "$kindPost", news, nth, nth, "1, $epoch")},
		{inboxes, told, "$firstFollower + n, $perFollower, 1, $smallTallies, 0"},

		{users, 1, "$reader, 'reader', 'reader', 0, $actors, $actors, $epoch"},
		{users, 1, "$star, 'star', 'star', $followers, 0, 0, $epoch"},
		{users, 1, "$talker, 'talker', 'talker', 0, 0, 0, $epoch"},
		{users, 1, "$insider, 'insider', 'insider', 0, 0, 0, $epoch"},
		{users, 1, "$spammer, 'spammer', 'spammer', 0, 0, 0, $epoch"},
		{users, s.Followers, list("$firstFollower + n", name, name, "n < $actors, 1, (n = 0) * $actors, $epoch")},
		{follows, s.Followers, "$star, $firstFollower + n, $epoch + n"},
		{follows, s.Actors, "$firstFollower + n, $reader, $epoch + n"},

		{posts, 1, "$busy, $reader, 'Busy', '', $actors, $thread, $half, 0, $epoch + $thread, $epoch"},
		{posts, 1, "$quiet, $talker, 'Quiet', '', 0, $mentions + $public, $mentions + $public, 0, $epoch, $epoch"},
		{posts, 1, "$private, $insider, 'Private', 'staff', 0, $hidden, $hidden, 0, $epoch, $epoch"},
		{posts, 1, "$spammed, $talker, 'Spammed', '', 0, $visible, $topVisible, 0, $epoch, $epoch"},
		{posts, starPosts, "$firstOfStar + n, $star, 'News', '', 0, 0, 0, (n = 0) * $actors, 0, $epoch"},
		{posts, s.Actors, "$firstOfFollowers + n, $firstFollower + n, 'Hello', '', 0, 0, 0, 0, 0, $epoch"},
		{comments, s.Thread, list(threadID, "$busy, n >= $half, n >= $half", commenter, "'Well put.', '', (n = 0) * ($thread - $half), $epoch + 1 + n")},
		{comments, s.mentions(), list(mentionID, "$quiet, 0, 0, $talker, '@reader look', '', 0, $epoch")},
		{
			"comments (id, post_id, author_id, content, report_count, created_at)", publicComments,
			"$notifying + 1 + n, $quiet, $insider, 'In public.', 1 + (n = 0) * $extraReports, $epoch",
		},
		{
			"comments (id, post_id, author_id, audience, content, created_at)", s.private(),
			"$notifying + $public + 1 + n, $private, $insider, 'staff', 'Between us.', $epoch",
		},
		{"likes (entity_type, entity_id, user_id, created_at)", s.Actors, "$onPost, $busy, $firstFollower + n, $epoch"},

		{inboxes, 1, "$reader, $lastSeq, 1, $bigTallies, 1"},
		{items, 1, "$reader, 1, $actors, $kindLikes, $busy, $typeLike, $onPost, $busy, $busy, 0, 0, $actors, 1, 0, $epoch, $epoch"},
		{notices, s.Actors, "$firstFollower + n, $reader, $kindLikes, $busy, 1, 1 + n, 1, $epoch"},
		{items, s.Thread, list("$reader", threadSeq, threadSeq, "$kindComment", threadID, "$typeComment, $onPost, $busy, $busy", threadID, commenter, "1, 1, 0, $epoch, $epoch")},
		{notices, s.Thread, list(commenter, "$reader, $kindComment", threadID, threadSeq, threadSeq, "1, $epoch")},
		{items, s.mentions(), list("$reader", mentionSeq, mentionSeq, "$kindComment", mentionID, "$typeMention, $onPost, $quiet, $quiet", mentionID, "$talker, 1, 1, n >= $unreadMentions, $epoch, $epoch")},
		{notices, s.mentions(), list("$talker, $reader, $kindComment", mentionID, mentionSeq, mentionSeq, "1, $epoch")},

		{"subscriptions (post_id, user_id, level, since)", s.Actors, "$firstOfStar, $firstFollower + n, 'watch', $epoch"},
		{"mutes (user_id, muted_id, created_at)", s.Actors, "$reader, $strangers + n, $epoch"},
		{"blocks (user_id, blocked_id, created_at)", s.Actors, "$reader, $strangers + n, $epoch"},
		{"announcements (id, title, created_at)", s.Actors, "1 + n, 'Delivery', $epoch"},
		{"tombstones (entity_type, entity_id)", s.Actors, "$onComment, $strangers + n"},
		{"receipts (high, low, created_at)", s.Actors, "n, 1, $now"},
		{
			"jobs (id, queue, order_key, origin, payload, state, attempts, run_at, owner, last_error, created_at)", s.DeadLetters,
			"1 + n, CASE n WHEN 0 THEN 'rare' ELSE 'retired' END, '', CONCAT('seed/', n), x'00', $dead, 1, 0, '', 'unreadable', $epoch",
		},
	}, slices.Concat(s.moderationRows(), s.subtotals())...)
}

// moderationRows are the comments on the spammed post, the likes of the first of them, and the reports.
func (s Size) moderationRows() []rows {
	const (
		comments = "comments (id, post_id, root_id, parent_id, author_id, content, state, unannounced, listed_for, like_count, reply_count, held_reply_count, created_at)"
		reports  = "reports (comment_id, user_id, reason, created_at)"

		hidden  = "(n % $every > 0)"
		root    = "(n >= $half) * $firstSpammed"
		author  = "CASE WHEN " + hidden + " THEN $spammer ELSE $firstFollower + n % $actors END"
		replies = "($visible - $topVisible)"
	)
	return []rows{
		{comments, s.Thread, list(
			"$firstSpammed + n, $spammed", root, root, author, "'Buy now.'", hidden+" * $stateHidden", hidden, hidden+" * $spammer",
			"(n = 0) * $actors", "(n = 0) * "+replies, "(n = 0) * ($thread - $half - "+replies+")", "$epoch",
		)},
		{comments, pendingComments, "$firstSpammed + $thread + n, $spammed, 0, 0, $spammer, 'Last offer.', $statePending, 1, $spammer, 0, 0, 0, $epoch"},
		{"likes (entity_type, entity_id, user_id, created_at)", s.Actors, "$onComment, $firstSpammed, $firstFollower + n, $epoch"},
		{reports, publicComments, "$notifying + 1 + n, $reader, 'Rude.', $epoch"},
		{reports, extraReports, "$notifying + 1, $firstFollower + n, 'Rude.', $epoch"},
	}
}

func list(values ...string) string { return strings.Join(values, ", ") }

// subtotals are the reader's, whose unread items are one run of seqs for each type.
func (s Size) subtotals() (all []rows) {
	for t, run := range map[model.Type]struct{ first, last int64 }{
		model.TypeLike:    {s.Actors, s.Actors},
		model.TypeComment: {s.Actors + 1, s.Actors + s.Thread},
		model.TypeMention: {s.Actors + s.Thread + 1, s.lastSeq() - s.read()},
	} {
		for block := int64(1); block*store.SeqsPerBlock <= run.last; block++ {
			first, end := block*store.SeqsPerBlock, (block+block&-block)*store.SeqsPerBlock
			if items := min(end, run.last+1) - max(first, run.first); items > 0 {
				all = append(all, rows{"subtotals (user_id, type, block, items)", 1, fmt.Sprintf("$reader, %d, %d, %d", t.BuiltInNumber(), block, items)})
			}
		}
	}
	return all
}
