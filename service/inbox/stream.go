package inbox

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/model"
	"tidings/service"
)

const (
	maxStreamsPerUser = 20
	// streamPoll is the longest that a stream lags when a wake-up is lost, or there is no Redis to
	// carry it between processes.
	streamPoll = 2 * time.Second
)

// FromNow is the position of a stream that wants only what happens after it opens.
const FromNow = service.End

// Stream follows one inbox. It reads what comes after its position, so a wake-up only ever makes it
// quicker, and a lost one loses nothing. One goroutine uses it at a time.
type Stream struct {
	// Changed receives when Next may have something new.
	Changed <-chan struct{}

	service  *Service
	caller   service.Caller
	position int64
	// version is one more than that of the inbox as last sent whole, and 0 while the stream is behind.
	version     atomic.Int64
	unsubscribe func()
}

// Update is what a stream has to send: items, oldest first, and then, once no more are waiting, a
// summary. After the summary, the stream stands at its Seq.
type Update struct {
	Items   []Notification
	Summary *Summary
}

// streams holds the open streams of this process, by user.
type streams struct {
	mu     sync.Mutex
	byUser map[model.ID][]*Stream
}

// OpenStream subscribes to the caller's inbox after a seq. The caller must Close the stream.
func (s *Service) OpenStream(caller service.Caller, after int64) (*Stream, error) {
	s.streams.mu.Lock()
	defer s.streams.mu.Unlock()
	if len(s.streams.byUser[caller.UserID]) >= maxStreamsPerUser {
		return nil, model.Errorf(model.TooMany, "too_many_streams", "a user may have %d streams open at most", maxStreamsPerUser)
	}
	stream := &Stream{service: s, caller: caller, position: after}
	stream.Changed, stream.unsubscribe = s.opts.Bus.Subscribe(store.InboxTopic(caller.UserID))
	s.streams.byUser[caller.UserID] = append(s.streams.byUser[caller.UserID], stream)
	s.opts.Metrics.OpenStreams.Inc()
	return stream, nil
}

// Close ends the subscription.
func (st *Stream) Close() {
	st.unsubscribe()
	st.service.opts.Metrics.OpenStreams.Dec()
	open, user := &st.service.streams, st.caller.UserID
	open.mu.Lock()
	defer open.mu.Unlock()
	open.byUser[user] = slices.DeleteFunc(open.byUser[user], func(other *Stream) bool { return other == st })
	if len(open.byUser[user]) == 0 {
		delete(open.byUser, user)
	}
}

// Next returns what has happened since the last call. The first call always gives an update, and a
// later one gives an empty one if nothing has changed. Items without a summary mean that more wait.
func (st *Stream) Next(ctx context.Context) (Update, error) {
	s := st.service
	var position, version int64
	update, err := viewInbox(ctx, s, st.caller, func(tx *store.Tx, box *model.Inbox) (update Update, _ error) {
		position, version = box.Seq, box.Version+1
		if version == st.version.Load() {
			return update, nil
		}
		if st.position < box.Seq {
			entries := tx.ListRanges(box.UserID, s.ranges(Filter{}, box, st.position, service.End), false, service.MaxLimit)
			if len(entries) >= service.MaxLimit {
				position, version = entries[service.MaxLimit-1].Seq, 0
				return Update{Items: s.presentEntries(tx, st.caller, entries[:service.MaxLimit])}, nil
			}
			update.Items = s.presentEntries(tx, st.caller, entries)
		}
		update.Summary = new(s.summarize(tx, st.caller, box))
		return update, nil
	})
	if err == nil {
		st.position = position
		st.version.Store(version)
	}
	return update, err
}

// pollStreams wakes the streams that are behind their inboxes, with one query for a thousand users, until
// ctx is cancelled.
func (s *Service) pollStreams(ctx context.Context) {
	for wait.Pause(ctx, streamPoll) {
		s.streams.mu.Lock()
		users := slices.Collect(maps.Keys(s.streams.byUser))
		s.streams.mu.Unlock()

		for some := range slices.Chunk(users, 1000) {
			var versions map[model.ID]int64
			err := s.store.Read(ctx, func(tx *store.Tx) error {
				versions = tx.InboxVersions(some)
				return nil
			})
			if err != nil {
				break // The next round makes up for this one.
			}
			s.streams.mu.Lock()
			for _, user := range some {
				if slices.ContainsFunc(s.streams.byUser[user], func(st *Stream) bool { return st.version.Load() != versions[user]+1 }) {
					s.opts.Bus.NotifyLocal(store.InboxTopic(user))
				}
			}
			s.streams.mu.Unlock()
		}
	}
}
