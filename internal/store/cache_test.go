package store

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tidings/model"
)

// writerAndReader returns two stores on one database, as two processes would have. The reader has a cache.
func writerAndReader(t *testing.T, cacheBytes int) (writer, reader *Store) {
	t.Helper()
	opts := place(t)
	writer = migrated(t, opts)
	opts.CacheBytes = cacheBytes
	return writer, connect(t, opts)
}

func retitle(t *testing.T, s *Store, post model.ID, title string) {
	t.Helper()
	within(t, s.Act, func(tx *Tx) { tx.Posts.Ensure(model.Post{ID: post}).Title = title })
}

func cachedTitle(t *testing.T, s *Store, post model.ID) (title string) {
	t.Helper()
	within(t, s.CachedView, func(tx *Tx) { title = tx.Posts.Get(post).Title })
	return title
}

func TestAReadFetchesOnlyWhatHasChanged(t *testing.T) {
	writer, reader := writerAndReader(t, 1<<20)
	retitle(t, writer, 1, "one")
	retitle(t, writer, 2, "two")
	for range 2 {
		assert.Equal(t, "one", cachedTitle(t, reader, 1))
		assert.Equal(t, "two", cachedTitle(t, reader, 2))
	}
	retitle(t, writer, 2, "deux")
	assert.Equal(t, "one", cachedTitle(t, reader, 1))
	assert.Equal(t, "deux", cachedTitle(t, reader, 2))
	stats := reader.CacheStats()
	assert.Equal(t, [2]uint64{3, 3}, [2]uint64{stats.Hits, stats.Misses})
}

func TestACacheIsEmptiedWhenTheLogCannotSayWhatChanged(t *testing.T) {
	for name, statements := range map[string]string{
		"the log was trimmed past it":         "UPDATE changes SET position = position + 5000 WHERE log_id = 0",
		"a backup was restored":               "DELETE FROM changes WHERE position > 1",
		"a replica used its position as well": "UPDATE changes SET nonce = 1 WHERE position = 2",
	} {
		t.Run(name, func(t *testing.T) {
			writer, reader := writerAndReader(t, 1<<20)
			retitle(t, writer, 1, "cached")
			retitle(t, writer, 2, "other")
			require.Equal(t, "cached", cachedTitle(t, reader, 1))
			_, err := writer.writer.ExecContext(t.Context(), "UPDATE posts SET title = 'replaced'; "+statements)
			require.NoError(t, err)
			assert.Equal(t, "replaced", cachedTitle(t, reader, 1))
		})
	}
}

func TestACacheFarBehindAnUntrimmedLogMissesNothing(t *testing.T) {
	writer, reader := writerAndReader(t, 1<<20)
	retitle(t, writer, 1, "cached")
	require.Equal(t, "cached", cachedTitle(t, reader, 1))
	within(t, writer.Act, func(tx *Tx) {
		for range keptChanges {
			tx.Head().ChangePosition++
			tx.exec("INSERT INTO changes (log_id, position, nonce, scopes) VALUES (0, ?, 1, x'00000000')", tx.Head().ChangePosition)
		}
		tx.Posts.Get(1).Title = "changed"
	})
	assert.Equal(t, "changed", cachedTitle(t, reader, 1))
}

func TestTheChangeLogDoesNotPileUp(t *testing.T) {
	writer, _ := writerAndReader(t, 0)
	retitle(t, writer, 1, "first")
	_, err := writer.writer.ExecContext(t.Context(), numbers("UPDATE heads SET change_position = change_position + %d", keptChanges))
	require.NoError(t, err)
	// A commit trims by chance. The chance that none of these does is under one in ten million.
	old := 1
	for n := 0; old > 0 && n < 1024; n++ {
		within(t, writer.Act, func(tx *Tx) { tx.Posts.Get(1).LikeCount++ })
		require.NoError(t, writer.reader.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM changes WHERE position = 1").Scan(&old))
	}
	assert.Zero(t, old)
}

func TestTheCacheKeepsToItsSize(t *testing.T) {
	const size, posts = 1 << 20, 4000
	writer, reader := writerAndReader(t, size)
	ids := make([]model.ID, posts)
	within(t, writer.Act, func(tx *Tx) {
		for i := range ids {
			ids[i] = tx.Posts.Add(model.Post{ID: model.ID(i + 1), Title: strings.Repeat("x", 500)}).ID
		}
	})
	within(t, reader.CachedView, func(tx *Tx) { assert.Len(t, tx.Posts.GetAll(ids), posts) })
	reader.cache.entries.CleanUp()
	assert.InDelta(t, size*0.9, reader.CacheStats().Bytes, size*0.1)
}

func TestAUserWithManyLikesIsAnsweredLikeAnyOther(t *testing.T) {
	writer, reader := writerAndReader(t, 1<<20)
	key := func(user, post model.ID) model.LikeKey {
		return model.LikeKey{Entity: model.EntityPost.Of(post), UserID: user}
	}
	for user, likes := range map[model.ID]model.ID{1: maxRowsOfUser, 2: maxRowsOfUser + 1} {
		within(t, writer.Act, func(tx *Tx) {
			for post := range likes {
				tx.Likes.Add(model.Like{LikeKey: key(user, post+1)})
			}
		})
		liked := func() (found []model.LikeKey) {
			within(t, reader.CachedView, func(tx *Tx) {
				found = Keys(tx.Likes.GetAll([]model.LikeKey{key(user, 1), key(user, likes), key(user, likes+1)}))
			})
			return found
		}
		assert.Equal(t, []model.LikeKey{key(user, 1), key(user, likes)}, liked())
		within(t, writer.Act, func(tx *Tx) { tx.Likes.Delete(key(user, 1)) })
		assert.Equal(t, []model.LikeKey{key(user, likes)}, liked())
	}
}

func TestAnAnswerIsKeptOnlyIfAllThatItReadIsTracked(t *testing.T) {
	writer, reader := writerAndReader(t, 1<<20)
	retitle(t, writer, 1, "one")
	computed := func(question string, read func(tx *Tx)) (called bool) {
		within(t, reader.CachedView, func(tx *Tx) {
			_, err := tx.Answer(1, question, func() ([]byte, error) {
				read(tx)
				called = true
				return nil, nil
			})
			require.NoError(t, err)
		})
		return called
	}
	for question, read := range map[string]func(tx *Tx){
		"a table that is not cached": func(tx *Tx) { tx.Head() },
		"a query":                    func(tx *Tx) { tx.NewestItemsOnPost(1, 1, 1, 1) },
		"a GORM query":               func(tx *Tx) { tx.CommentsOn(1, 1) },
	} {
		computed(question, read)
		assert.True(t, computed(question, read), question)
	}
	readPost := func(tx *Tx) { tx.Posts.Get(1) }
	assert.True(t, computed("post", readPost))
	assert.False(t, computed("post", readPost))
	retitle(t, writer, 1, "uno")
	assert.True(t, computed("post", readPost))
}

// Each commit moves one like from a post to another, so every snapshot has the same total. A read that mixed
// cached rows with later ones would find another.
func TestCachedRowsAndFetchedRowsAreOfOneMoment(t *testing.T) {
	const posts, commits = 8, 200
	writer, reader := writerAndReader(t, 1<<20)
	for post := range model.ID(posts) {
		retitle(t, writer, post+1, "")
	}
	var done atomic.Bool
	group, ctx := errgroup.WithContext(t.Context())
	group.Go(func() (err error) {
		defer done.Store(true)
		random := rand.New(rand.NewPCG(1, 1))
		for n := 0; n < commits && err == nil; n++ {
			from, to := model.ID(random.IntN(posts)+1), model.ID(random.IntN(posts)+1)
			err = writer.Act(ctx, func(tx *Tx) error {
				tx.Posts.Get(from).LikeCount--
				tx.Posts.Get(to).LikeCount++
				return nil
			})
		}
		return err
	})
	for range 6 {
		group.Go(func() (err error) {
			for !done.Load() && err == nil {
				err = reader.CachedView(ctx, func(tx *Tx) error {
					var total int64
					for post := range model.ID(posts) {
						total += tx.Posts.Get(post + 1).LikeCount // One round trip for each miss.
					}
					assert.Zero(t, total)
					return nil
				})
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
}

func TestAReadThatGivesUpOrPanicsHoldsUpNoOther(t *testing.T) {
	writer, reader := writerAndReader(t, 1<<20)
	retitle(t, writer, 1, "one")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var all errgroup.Group
	for range 50 {
		all.Go(func() error {
			_ = reader.CachedView(cancelled, func(*Tx) error { return nil }) // Either outcome is right.
			assert.Panics(t, func() { _ = reader.CachedView(t.Context(), func(*Tx) error { panic("a bug") }) })
			return reader.CachedView(t.Context(), func(tx *Tx) error {
				assert.Empty(t, tx.CommentsOn(1, 1))
				return nil
			})
		})
	}
	require.NoError(t, all.Wait())
}
