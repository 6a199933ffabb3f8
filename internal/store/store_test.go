package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tidings/internal/testenv"
	"tidings/model"
)

func place(t *testing.T) Options {
	return Options{MySQLDSN: testenv.MySQLDSN(t), DataDir: t.TempDir(), Pool: 8}
}

func connect(t *testing.T, opts Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func migrated(t *testing.T, opts Options) *Store {
	t.Helper()
	s := connect(t, opts)
	_, err := s.Migrate(t.Context())
	require.NoError(t, err)
	return s
}

// within runs work through Store.Write, Store.View or the like, and requires it to succeed.
func within(t *testing.T, transact func(context.Context, func(*Tx) error) error, work func(tx *Tx)) {
	t.Helper()
	require.NoError(t, transact(t.Context(), func(tx *Tx) error {
		work(tx)
		return nil
	}))
}

func TestRowsAreAddedChangedAndDeleted(t *testing.T) {
	s := migrated(t, place(t))
	const text = "😀 小明 '); DROP TABLE users; -- \\ ? \""
	user := model.User{ID: math.MaxInt64, Username: text, UsernameKey: sql.NullString{String: text, Valid: true}, Suspended: true, CreatedAt: 5}
	within(t, s.Write, func(tx *Tx) {
		assert.Same(t, tx.Users.Add(user), tx.Users.Get(user.ID))
		for id := range model.ID(3) {
			tx.Users.Add(model.User{ID: id + 1, Locale: "en"})
		}
	})
	within(t, s.Write, func(tx *Tx) {
		tx.Users.Get(user.ID).FollowerCount++
		tx.Users.Get(1).DisplayName = "changed"
		assert.True(t, tx.Users.Delete(2))
		assert.False(t, tx.Users.Delete(2))
		tx.Users.Delete(3)
		tx.Users.Add(model.User{ID: 3})
	})
	user.FollowerCount++
	within(t, s.Read, func(tx *Tx) {
		assert.Equal(t, []*model.User{&user, {ID: 1, Locale: "en", DisplayName: "changed"}, {ID: 3}}, tx.Users.GetAll([]model.ID{user.ID, 1, 2, 3}))
		assert.Len(t, tx.UsersNamed([]string{text}), 1)
	})
}

func TestAQuerySeesChangesThatAreNotYetWritten(t *testing.T) {
	within(t, migrated(t, place(t)).Write, func(tx *Tx) {
		like := tx.Likes.Add(model.Like{LikeKey: model.LikeKey{Entity: model.EntityPost.Of(1), UserID: 2}})
		found := tx.LikesBy(2, 10)
		require.Len(t, found, 1)
		assert.Same(t, like, found[0])
		tx.Likes.Delete(like.Key())
		assert.Empty(t, tx.LikesBy(2, 10))
	})
}

func TestMoreRowsThanOneStatementHolds(t *testing.T) {
	s := migrated(t, place(t))
	var keys []model.FollowKey
	long := strings.Repeat("😀", 10_000)
	within(t, s.Write, func(tx *Tx) {
		for i := range model.ID(2*rowsPerStatement + 1) {
			keys = append(keys, tx.Follows.Add(model.Follow{FollowKey: model.FollowKey{FolloweeID: i%7 + 1, FollowerID: i + 1}}).Key())
		}
		for id := range model.ID(2 * maxPipelined / len(long)) {
			tx.Comments.Add(model.Comment{ID: id + 1, PostID: 1, Content: long})
		}
	})
	within(t, s.Write, func(tx *Tx) {
		assert.Len(t, tx.Follows.GetAll(keys), len(keys))
		assert.Len(t, tx.CommentsOn(1, 1000), 2*maxPipelined/len(long))
		tx.Follows.DeleteAll(keys[1:])
	})
	within(t, s.Read, func(tx *Tx) { assert.Len(t, tx.Follows.GetAll(keys), 1) })
}

func TestKeysAreMatchedWhicheverColumnsVary(t *testing.T) {
	s := migrated(t, place(t))
	// The bits of n choose 1 or 2 for each of the four columns.
	key := func(n int) model.DeliveryKey {
		return model.DeliveryKey{ActorID: model.ID(1 + n&1), UserID: model.ID(1 + n>>1&1), Kind: model.SubjectKind(1 + n>>2&1), SubjectID: model.ID(1 + n>>3)}
	}
	for varying := range 16 {
		within(t, s.Write, func(tx *Tx) {
			for n := range 16 {
				tx.Deliveries.Ensure(model.Delivery{DeliveryKey: key(n)})
			}
		})
		pair := slices.Compact([]model.DeliveryKey{key(0), key(varying)})
		within(t, s.Write, func(tx *Tx) {
			assert.Len(t, tx.Deliveries.GetAll(pair), len(pair))
			assert.Equal(t, len(pair), tx.Deliveries.Held(), "no other row is read")
			tx.Deliveries.DeleteAll(pair)
		})
		within(t, s.View, func(tx *Tx) {
			assert.Empty(t, tx.Deliveries.GetAll(pair))
			assert.Len(t, Peek(&tx.Deliveries, model.DeliveryKey{}, 20), 16-len(pair))
		})
	}
}

func TestAFailedTransactionStoresAndAnnouncesNothing(t *testing.T) {
	opts := place(t)
	opts.Notify = func(topics ...string) { t.Errorf("announced %v", topics) }
	s := migrated(t, opts)
	errRefused := errors.New("refused")
	assert.Equal(t, errRefused, s.Act(t.Context(), func(tx *Tx) error {
		tx.Inbox(1).Seq++
		tx.Append(Record{Topic: "like"})
		records, _ := tx.RecordsAfter(0)
		assert.Len(t, records, 1)
		return errRefused
	}))

	err := s.Write(t.Context(), func(tx *Tx) error {
		tx.Inbox(1).Seq++
		tx.exec("NOT SQL")
		assert.Empty(t, tx.LikesBy(1, 1))
		assert.Error(t, tx.err)
		assert.NotNil(t, tx.Inbox(2), "callers go on after a failure")
		return errRefused
	})
	require.Error(t, err)
	assert.NotErrorIs(t, err, errRefused, "the first failure sticks")
	assert.Equal(t, model.Internal, model.KindOf(err), "a bad statement is no outage")

	within(t, s.Read, func(tx *Tx) {
		assert.Nil(t, tx.Inboxes.Get(1))
		records, _ := tx.RecordsAfter(0)
		assert.Empty(t, records)
	})
}

func TestAClosedDatabaseIsAnOutage(t *testing.T) {
	s := migrated(t, place(t))
	require.NoError(t, s.Close())
	for _, transact := range []func(context.Context, func(*Tx) error) error{s.Read, s.View, s.Write} {
		assert.Equal(t, model.Unavailable, model.KindOf(transact(t.Context(), func(*Tx) error { return nil })))
	}
}

func TestMySQLErrorsAreSortedByWhoIsToBlame(t *testing.T) {
	s := &Store{dialect: mysqlDialect{}}
	server := func(number uint16, state string) error {
		return &mysql.MySQLError{Number: number, SQLState: [5]byte([]byte(state))}
	}
	for name, c := range map[string]struct {
		err   error
		kind  model.ErrorKind
		retry bool
	}{
		"deadlock":        {server(1213, "40001"), model.Unavailable, true},
		"too large":       {mysql.ErrPktTooLarge, model.Internal, false},
		"read-only":       {server(1290, "HY000"), model.Unavailable, false},
		"lost connection": {mysql.ErrInvalidConn, model.Unavailable, false},
		"too long":        {server(1406, "22001"), model.Internal, false},
	} {
		assert.Equal(t, c.kind, model.KindOf(s.classify(failure{c.err})), name)
		assert.Equal(t, c.retry, s.dialect.lostRace(failure{c.err}), name)
	}
}

func TestAViewReadsOneSnapshot(t *testing.T) {
	s := migrated(t, place(t))
	within(t, s.View, func(view *Tx) {
		assert.Nil(t, view.Users.Get(1))
		within(t, s.Write, func(tx *Tx) { tx.Users.Add(model.User{ID: 2}) })
		assert.Nil(t, view.Users.Get(2))
	})
}

func TestActionsTakeTurns(t *testing.T) {
	s := migrated(t, place(t))
	var group errgroup.Group
	for range 20 {
		group.Go(func() error {
			return s.Act(t.Context(), func(tx *Tx) error {
				tx.Posts.Ensure(model.Post{ID: 1}).LikeCount++
				tx.Append(Record{Topic: "like"})
				return nil
			})
		})
	}
	require.NoError(t, group.Wait())
	within(t, s.Read, func(tx *Tx) {
		assert.EqualValues(t, 20, tx.Posts.Get(1).LikeCount)
		records, _ := tx.RecordsAfter(0)
		require.Len(t, records, 20)
		for i, r := range records[1:] {
			assert.Equal(t, records[i].Position+1, r.Position)
			assert.Greater(t, r.Time, records[i].Time)
		}
	})
}

// The first round races to make the inboxes, and the second deadlocks on them. SQLite has one writer,
// so there the two only take turns.
func TestALostRaceAndADeadlockAreRunAgain(t *testing.T) {
	opts := place(t)
	s := migrated(t, opts)
	for round := range int64(2) {
		var holding sync.WaitGroup
		var tries atomic.Int64
		var group errgroup.Group
		holding.Add(2)
		for _, order := range [][2]model.ID{{1, 2}, {2, 1}} {
			arrive := sync.OnceFunc(holding.Done)
			group.Go(func() error {
				return s.Write(t.Context(), func(tx *Tx) error {
					tries.Add(1)
					tx.Inbox(order[0]).Seq++
					if arrive(); opts.MySQLDSN != "" {
						holding.Wait()
					}
					tx.Inbox(order[1]).Seq++
					return nil
				})
			})
		}
		require.NoError(t, group.Wait())
		assert.Equal(t, opts.MySQLDSN != "", tries.Load() > 2)
		within(t, s.Read, func(tx *Tx) {
			assert.Equal(t, [2]int64{2*round + 2, 2*round + 2}, [2]int64{tx.Inbox(1).Seq, tx.Inbox(2).Seq})
		})
	}
}

func TestAwaitDeliveriesOutlastsADeliveryUnderWay(t *testing.T) {
	s := migrated(t, place(t))
	var sweep errgroup.Group
	var found *model.Inbox
	within(t, s.Write, func(tx *Tx) {
		tx.BeginDelivery()
		tx.Inbox(1).Seq++
		sweep.Go(func() error {
			return errors.Join(s.AwaitDeliveries(t.Context()), s.Read(t.Context(), func(tx *Tx) error {
				found = tx.Inboxes.Get(1)
				return nil
			}))
		})
		for range 200 { // Work enough for a sweep that does not wait to finish first.
			tx.LikesBy(1, 1)
		}
	})
	require.NoError(t, sweep.Wait())
	assert.NotNil(t, found)
}

func TestAJobQueuedTwiceInOneTransactionIsOne(t *testing.T) {
	s := migrated(t, place(t))
	for range 2 {
		within(t, s.Write, func(tx *Tx) {
			for _, origin := range []string{"a", "a", "b", "a"} {
				tx.Enqueue(model.Job{Queue: "fanout", Origin: origin})
			}
		})
	}
	within(t, s.Read, func(tx *Tx) { assert.Len(t, tx.Queue("fanout", "").Oldest(10), 2) })
}

// On MySQL each statement of a write sees what has committed by then.
func TestALookupIsReadBeforeTheRowsThatItsAnswerStores(t *testing.T) {
	s := migrated(t, place(t))
	var sent string
	s.Trace(func(_ context.Context, text string, _ []any) { sent += text })
	within(t, s.Write, func(tx *Tx) {
		tx.Users.Preload(1)
		tx.Posts.Preload(1)
		tx.Lookups.Get(model.EntityPost.Of(1))
	})
	assert.Regexp(t, "FROM lookups.*FROM users.*FROM posts", sent)
}
