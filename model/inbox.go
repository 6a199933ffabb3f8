package model

// Inbox is a user's counters and watermarks. Whoever changes the user's notifications locks this
// row first, so Seq rises in commit order.
type Inbox struct {
	UserID ID `gorm:"primaryKey"`
	// Seq is the last seq given to an item.
	Seq int64
	// Version rises with every change, so that a stream can poll for a wake-up that it missed.
	Version     int64
	SeenThrough int64
	Tallies     Tallies
	Preferences Preferences
	// HasMuted spares delivery the lookup for the many users who never muted or blocked anybody.
	HasMuted bool
	Timing
	// DigestSince is when the first item of the user's next digest came. It is 0 if no digest is collecting items.
	DigestSince Time
}

// Key returns the primary key.
func (b Inbox) Key() ID { return b.UserID }

// IsRead reports whether the item was read, by id or under a watermark.
func (b *Inbox) IsRead(n *Notification) bool {
	return n.MarkedRead || n.Seq <= b.Tallies.Get(n.Type).ReadThrough
}

// Joinable reports whether a new actor joins the item. If not, they start another.
func (b *Inbox) Joinable(n *Notification) bool {
	return n != nil && !n.Dismissed && !b.IsRead(n)
}

// NextID returns the id for a new item. It is a start that looks random for each user, plus the
// item's first seq: unique in the inbox, in practice unique everywhere, and with no shared counter.
func (b *Inbox) NextID() ID {
	const fibonacci = 0x9E3779B97F4A7C15 // 2^64 over the golden ratio spreads consecutive users evenly.
	return ID(uint64(b.UserID)*fibonacci>>2) + ID(b.Seq+1)
}

// Join adds a new actor to the item, which takes a new seq. A new item starts out Hidden.
func (b *Inbox) Join(n *Notification, at Time) {
	b.change(n, func() {
		n.ActorCount++
		b.alert(n, at)
	})
}

// Promote turns a comment into a mention, which is news even if the comment was read or dismissed.
func (b *Inbox) Promote(n *Notification, at Time) {
	b.change(n, func() {
		n.Type, n.MarkedRead, n.Dismissed = TypeMention.BuiltInNumber(), false, false
		b.alert(n, at)
	})
}

// Retype gives the item another type, and leaves its place as it is. If it was read, it stays read.
func (b *Inbox) Retype(n *Notification, to TypeNumber) {
	b.change(n, func() { n.MarkedRead, n.Type = b.IsRead(n), to })
}

// SetAway puts the item away, or brings it back to its old place.
func (b *Inbox) SetAway(n *Notification, away bool) { b.change(n, func() { n.Away = away }) }

// Redate gives the item a later time, with no new seq.
func (b *Inbox) Redate(n *Notification, at Time) {
	b.change(n, func() { n.UpdatedAt = max(n.UpdatedAt, at) })
}

// Leave takes an actor out of the item.
func (b *Inbox) Leave(n *Notification) { b.change(n, func() { n.ActorCount-- }) }

// Rejoin puts an actor back, with no new seq and no change to what is read.
func (b *Inbox) Rejoin(n *Notification) { b.change(n, func() { n.ActorCount++ }) }

// MarkRead marks the item read.
func (b *Inbox) MarkRead(n *Notification) { b.change(n, func() { n.MarkedRead = true }) }

// Dismiss hides the item for good.
func (b *Inbox) Dismiss(n *Notification) { b.change(n, func() { n.Dismissed = true }) }

func (b *Inbox) alert(n *Notification, at Time) {
	b.Seq++
	n.Seq, n.UpdatedAt = b.Seq, max(n.UpdatedAt, at)
}

// change is the one way in which an item changes, so the tallies cannot drift from the items.
func (b *Inbox) change(n *Notification, edit func()) {
	before := *n
	b.Count(n, -1)
	edit()
	n.Hidden = n.Dismissed || n.Away || n.ActorCount == 0
	b.Count(n, +1)
	if *n != before {
		b.Version++
	}
}

// Count adds the item's share to the tallies, or with a delta of -1 takes it away.
func (b *Inbox) Count(n *Notification, delta int64) {
	if n.Hidden {
		return
	}
	tally := b.Tallies.Get(n.Type)
	tally.Total += delta
	if !b.IsRead(n) {
		tally.Unread += delta
		if n.Seq > b.SeenThrough {
			tally.Unseen += delta
		}
	}
	b.Tallies.Set(n.Type, tally)
}
