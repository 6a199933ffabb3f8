package inbox

import (
	"context"
	"slices"
	"time"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// maxDigestItems keeps a mail under the size at which mail programs cut it off.
const maxDigestItems = 50

// Digest is all that a user has not seen, for one mail.
type Digest struct {
	// ID is the same each time that this digest is sent, so a receiver can drop repeats.
	ID        string
	Recipient Recipient
	Email     string
	TimeZone  *time.Location
	// Notifications holds the newest first, and at least one. More counts the older ones that did not fit.
	Notifications []Notification
	More          int64
}

// digestRanges returns where a digest's unseen items lie. There are none if the user takes no mail.
func (s *Service) digestRanges(tx *store.Tx, route Route, key DigestKey) (ranges []store.IndexRange) {
	box := tx.Inbox(key.UserID)
	if box.Digest == model.DigestNever || !hasAddress(tx.Users.Get(key.UserID)) {
		return nil
	}
	through := key.Through
	if key.isOpen(box) {
		through = box.Seq
	}
	for number, tally := range box.Tallies.All() {
		t, known := s.types.byNumber[number]
		above := max(key.after(number), box.SeenThrough, tally.ReadThrough)
		if known && route.takes(box, t) && tally.Unseen > 0 && above < through {
			ranges = append(ranges, store.IndexRange{Type: number, Above: above, Below: through + 1})
		}
	}
	return ranges
}

// digestContents is the newest of a digest's items, and a count of the rest.
type digestContents struct {
	items []model.NotificationKey
	more  int64
}

func (s *Service) listDigest(tx *store.Tx, route Route, key DigestKey) (contents digestContents) {
	ranges := s.digestRanges(tx, route, key)
	entries := tx.ListRanges(key.UserID, ranges, true, maxDigestItems+1)
	if len(entries) > maxDigestItems {
		entries, contents.more = entries[:maxDigestItems], -maxDigestItems
		for _, count := range tx.RecountRanges(key.UserID, ranges) {
			contents.more += count
		}
	}
	contents.items = slicesx.Map(entries, func(entry store.IndexEntry) model.NotificationKey { return entry.NotificationKey })
	return contents
}

// Digests returns what the channel should do with each closed digest, as things are now.
func (s *Service) Digests(ctx context.Context, route Route, keys []DigestKey) ([]Outgoing[Digest], error) {
	return viewForChannel(ctx, s, func(tx *store.Tx) ([]Outgoing[Digest], error) {
		preloadDigestOwners(tx, keys)
		contents := slicesx.Map(keys, func(key DigestKey) digestContents { return s.listDigest(tx, route, key) })
		var itemKeys []model.NotificationKey
		for _, c := range contents {
			itemKeys = append(itemKeys, c.items...)
		}
		items := tx.Notifications.GetAll(itemKeys)
		shown := s.present(tx, service.Caller{}, items)
		waiting := s.awaitingLookups(tx, items, shown)
		news := checkNews(tx, items)

		outgoing, first := make([]Outgoing[Digest], len(keys)), 0
		for i, key := range keys {
			end := first + len(contents[i].items)
			var unseen []Notification
			for j := first; j < end; j++ {
				if !shown[j].unavailable && news.isUnseen(items[j], key.after(items[j].Type)) {
					unseen = append(unseen, shown[j])
				}
			}
			switch {
			case slices.Contains(waiting[first:end], true), s.awaitsAddress(tx, key.UserID):
				outgoing[i].Wait = true
			case len(unseen) > 0:
				outgoing[i].Content = &Digest{
					ID: DigestOrigin(key.UserID, key.Since), Recipient: recipientOf(tx, key.UserID), Email: tx.Users.Get(key.UserID).Email,
					TimeZone: s.zoneOf(tx, key.UserID), Notifications: unseen, More: contents[i].more,
				}
			}
			first = end
		}
		return outgoing, nil
	})
}

// awaitsAddress reports whether the forum has yet to answer a lookup of the user.
func (s *Service) awaitsAddress(tx *store.Tx, user model.ID) bool {
	return s.opts.Lookups && newLookups(tx).awaitsAny(forum.Ref{UserID: user})
}

// RefuseAddress stops mail to the digest's address, until the user has another.
func (s *Service) RefuseAddress(ctx context.Context, d Digest) error {
	return s.store.Act(ctx, func(tx *store.Tx) error {
		forum.RefuseEmail(tx, d.Recipient.ID, d.Email)
		return nil
	})
}
