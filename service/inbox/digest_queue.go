package inbox

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
)

// A digest is a range of one inbox's seqs, and is one job from start to end:
//
//  1. The first item that is to be mailed starts it, and schedules its job. Later items cost nothing.
//  2. When it is due, its job closes it, which stores the range's end. The next item starts another.
//  3. The job sends what is still unseen in the range.
//
// Ranges never overlap, so nothing is mailed twice. A job that runs again has the same range and id.

// DigestKey names a digest. As JSON, it is the payload of its job.
type DigestKey struct {
	UserID model.ID   `json:"userId"`
	Since  model.Time `json:"since"`
	// The digest holds the seqs above After, up to and including Through. Through is 0 until it is closed.
	After   int64 `json:"after"`
	Through int64 `json:"through,omitzero"`
	// TurnedOn takes the place of After for each type whose mail was turned on while the digest was open.
	TurnedOn map[model.TypeNumber]int64 `json:"turnedOn,omitzero"`
}

// ParseDigestKey reads the payload of a digest's job.
func ParseDigestKey(payload []byte) (k DigestKey, err error) {
	if err := json.Unmarshal(payload, &k); err != nil {
		return k, fmt.Errorf("%.60q names no digest: %w", payload, err)
	}
	return k, nil
}

func (k DigestKey) payload() []byte {
	payload, _ := json.Marshal(k) // Numbers and times always encode.
	return payload
}

// after returns the seq above which the digest holds items of a type.
func (k DigestKey) after(t model.TypeNumber) int64 { return max(k.After, k.TurnedOn[t]) }

// isOpen reports whether the digest is the one that is collecting the inbox's items.
func (k DigestKey) isOpen(box *model.Inbox) bool { return box != nil && box.DigestSince == k.Since }

// DigestOrigin returns the origin of the job of a user's digest.
func DigestOrigin(user model.ID, since model.Time) string { return fmt.Sprintf("%d_%d", user, since) }

// startDigests starts a digest for each user who is to be mailed of an item, and has no open one.
func (s *Service) startDigests(tx *store.Tx, route Route, alerted []*model.Notification) {
	if route.Off {
		// A digest from before mail was turned off would take in these items if it were turned on again.
		for _, item := range alerted {
			tx.Inbox(item.UserID).DigestSince = 0
		}
		return
	}
	newSeqs := map[model.ID]int64{}
	for _, item := range alerted {
		newSeqs[item.UserID]++
	}
	items := s.goingOut(tx, route, alerted)
	for _, item := range items {
		tx.Users.Preload(item.UserID)
	}
	for _, item := range items {
		box := tx.Inbox(item.UserID)
		if !s.mayHaveAddress(tx.Users.Get(item.UserID)) {
			box.DigestSince = 0 // As above, for an address that is given later.
			continue
		}
		if box.DigestSince != 0 || box.Digest == model.DigestNever {
			continue
		}
		box.DigestSince = model.Now()
		key := DigestKey{UserID: box.UserID, Since: box.DigestSince, After: box.Seq - newSeqs[box.UserID]}
		job := model.Job{Queue: route.Channel, Key: box.UserID.String(), Origin: DigestOrigin(key.UserID, key.Since), Payload: key.payload()}
		tx.Schedule(job, s.digestDue(tx, route, box))
	}
}

func hasAddress(user *model.User) bool { return user != nil && user.Email != "" && !user.EmailRefused }

// mayHaveAddress is also true if a lookup, which this delivery may have asked for, could bring an address.
func (s *Service) mayHaveAddress(user *model.User) bool {
	return hasAddress(user) || s.opts.Lookups && (!user.Registered() || user.LookedUp)
}

// digestDue returns when the inbox's open digest is to be sent.
func (s *Service) digestDue(tx *store.Tx, route Route, box *model.Inbox) model.Time {
	return model.TimeOf(box.DigestTime(box.DigestSince.Add(route.Delay).Std(), s.zoneOf(tx, box.UserID)))
}

// retimeDigest has the inbox's open digest, if it has one, follow a change of the user's timing.
func (s *Service) retimeDigest(tx *store.Tx, box *model.Inbox) {
	if box.DigestSince == 0 {
		return
	}
	route := s.digestRoute()
	origin, due := DigestOrigin(box.UserID, box.DigestSince), s.digestDue(tx, route, box)
	if box.Digest == model.DigestNever {
		box.DigestSince, due = 0, model.Now() // Its job then ends with nothing to send.
	}
	tx.Reschedule(route.Channel, origin, due)
}

// leaveOutPast keeps out of the inbox's open digest the items so far of each type whose mail has just been turned on.
func (s *Service) leaveOutPast(tx *store.Tx, box *model.Inbox, before model.Preferences) error {
	if box.DigestSince == 0 || box.Preferences == before {
		return nil
	}
	channel := s.digestRoute().Channel
	job := tx.JobFrom(channel, DigestOrigin(box.UserID, box.DigestSince))
	if job == nil {
		return nil
	}
	key, err := ParseDigestKey(job.Payload)
	if err != nil {
		return err
	}
	if key.TurnedOn == nil {
		key.TurnedOn = map[model.TypeNumber]int64{}
	}
	for t, number := range s.types.numbers {
		if box.Preferences.Allows(t, channel) && !before.Allows(t, channel) {
			key.TurnedOn[number] = box.Seq
		}
	}
	tx.SaveProgress(job.ID, key.payload())
	return nil
}

func (s *Service) digestRoute() Route {
	if i := slices.IndexFunc(s.opts.Routes, func(r Route) bool { return r.Style == StyleDigest }); i >= 0 {
		return s.opts.Routes[i]
	}
	return Route{Channel: model.ChannelEmail, Off: true}
}

// DigestOutlook is what can be said of a digest without reading its items.
type DigestOutlook struct {
	// NotBefore is set while it is too early to send it.
	NotBefore model.Time
	// Empty is true if there is nothing to send at present.
	Empty bool
}

// DigestOutlooks returns the outlook of each digest.
func (s *Service) DigestOutlooks(ctx context.Context, route Route, keys []DigestKey) ([]DigestOutlook, error) {
	return viewForChannel(ctx, s, func(tx *store.Tx) ([]DigestOutlook, error) {
		preloadDigestOwners(tx, keys)
		return slicesx.Map(keys, func(key DigestKey) DigestOutlook {
			box := tx.Inbox(key.UserID)
			outlook := DigestOutlook{Empty: len(s.digestRanges(tx, route, key)) == 0}
			if key.isOpen(box) {
				outlook.NotBefore = s.digestDue(tx, route, box) // A lookup may since have given the user's zone.
			}
			if outlook.NotBefore <= model.Now() {
				outlook.NotBefore = s.quietUntil(tx, key.UserID)
			}
			return outlook
		}), nil
	})
}

func preloadDigestOwners(tx *store.Tx, keys []DigestKey) {
	for _, key := range keys {
		tx.Inboxes.Preload(key.UserID)
		tx.Users.Preload(key.UserID)
	}
}

// DigestJob is a digest, and the id of its job.
type DigestJob struct {
	DigestKey
	JobID model.ID
}

// CloseDigests stores the end of each open digest in its job, and returns the keys as they then are.
func (s *Service) CloseDigests(ctx context.Context, jobs []DigestJob) (keys []DigestKey, err error) {
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		for _, job := range jobs {
			tx.Inboxes.Preload(job.UserID)
		}
		// The payloads are read again under the inboxes' locks: a worker that had a job before may have closed it.
		payloads := map[model.ID][]byte{}
		for _, stored := range tx.Jobs(slicesx.Map(jobs, func(job DigestJob) model.ID { return job.JobID })) {
			payloads[stored.ID] = stored.Payload
		}
		keys = make([]DigestKey, len(jobs))
		closed := map[model.ID][]byte{}
		for i, job := range jobs {
			key, err := ParseDigestKey(payloads[job.JobID])
			if err != nil {
				keys[i] = job.DigestKey // That worker has finished it, and the job is gone.
				continue
			}
			if box := tx.Inboxes.Get(key.UserID); key.isOpen(box) {
				key.Through, box.DigestSince = box.Seq, 0
				closed[job.JobID] = key.payload()
			}
			keys[i] = key
		}
		for id, payload := range closed {
			tx.SaveProgress(id, payload)
		}
		if s.opts.Lookups {
			s.lookUpAgain(tx, keys)
		}
		return nil
	})
	return keys, err
}

// lookUpAgain has the forum asked about what the digests name, where its answers are old. A digest may have waited
// for a week, in which its user's address or access has changed. Digests waits for the new answers.
func (s *Service) lookUpAgain(tx *store.Tx, keys []DigestKey) {
	preloadDigestOwners(tx, keys)
	var items []model.NotificationKey
	for _, key := range keys {
		if tx.Inboxes.Get(key.UserID) != nil { // Listing would give an erased user an inbox again.
			items = append(items, s.listDigest(tx, s.digestRoute(), key).items...)
		}
	}
	RequestLookups(tx, slicesx.Map(tx.Notifications.GetAll(items), refOf))
}
