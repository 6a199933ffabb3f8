package wiring_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/transfer"
)

// A change is made in numbered steps, and none undoes an earlier one.
type change struct {
	name string
	make func(c apptest.Client, step int)
	// shows reports whether a read shows that the step has been made.
	shows func(c apptest.Client, step int) bool
}

// The users of the race. The audience and the likers are numbered on from theirs, one for each step.
const (
	author, editor, renamed model.ID = 1, 2, 3
	audience, likers        model.ID = 100, 200
)

// twoInstances share a database, and have a Redis that is down.
func twoInstances(t *testing.T) (instances [2]*apptest.Server, db *sql.DB) {
	t.Helper()
	cfg := testenv.Config(t)
	cfg.RedisURL, cfg.WriteRate = "redis://"+servers.FreeAddr(t), 0
	cfg.Transport, cfg.Kafka.Brokers = configs.TransportMemory, nil
	instances = [2]*apptest.Server{apptest.StartWith(t, cfg), apptest.StartWith(t, cfg)}
	driver, source := "mysql", cfg.MySQLDSN
	if source == "" {
		driver, source = "sqlite", filepath.Join(cfg.DataDir, store.SQLiteFile)+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return instances, db
}

func atLeast(text string, step int) bool {
	n, _ := strconv.Atoi(text) // Before the first step it is no number, and counts as 0.
	return n >= step
}

// prepareChanges fills a forum, and returns every kind of change that a page shows.
func prepareChanges(c apptest.Client, steps int) []change {
	c.Register(author, editor, renamed)
	for post := range model.ID(4) {
		c.Publish(post+1, author)
	}
	c.Publish(5, editor)
	c.Do("PUT", "/posts/4", apptest.Body{"audience": "staff"})
	edited := c.As(editor).Comment(1, 0, "Before").ID
	c.As(renamed).Do("PUT", fmt.Sprintf("/users/%d/follow", author), nil)
	var toHide []model.ID
	for step := range model.ID(steps + 1) {
		c.Do("PUT", "/users/"+(audience+step+1).String(), apptest.Body{"username": "member" + step.String(), "audiences": []string{"staff"}})
		toHide = append(toHide, c.As(author).Comment(3, 0, "Spam").ID)
		c.As(author).Comment(5, 0, "Unread")
	}
	c.Settle()

	latest := func(c apptest.Client, as model.Type) *inbox.Notification {
		return apptest.Get[inbox.Summary](c.As(author), "/notifications/summary").Types[as].Latest
	}
	thread := func(c apptest.Client, post model.ID) []forum.Comment {
		return apptest.Get[forum.ThreadPage](c.As(renamed), "/posts/%d/comments", post).Items
	}
	return []change{
		{"an edit", func(c apptest.Client, step int) {
			c.As(editor).Do("PATCH", "/comments/"+edited.String(), apptest.Body{"content": strconv.Itoa(step)})
		}, func(c apptest.Client, step int) bool {
			inThread, inInbox := thread(c, 1)[0].Content, latest(c, model.TypeComment).Excerpt
			return atLeast(inThread, step) && atLeast(string(inInbox), step)
		}},
		{"a rename", func(c apptest.Client, step int) {
			c.Do("PUT", "/users/"+renamed.String(), apptest.Body{"displayName": strconv.Itoa(step)})
		}, func(c apptest.Client, step int) bool {
			return atLeast(string(latest(c, model.TypeFollow).Actors[0].DisplayName), step)
		}},
		{"a like", func(c apptest.Client, step int) {
			c.As(likers+model.ID(step)).Do("PUT", "/posts/2/like", nil)
		}, func(c apptest.Client, step int) bool {
			post := apptest.Get[service.Page[forum.Post]](c.As(likers+model.ID(step)), "/posts?ids=2").Items[0]
			return post.Liked && post.LikeCount >= int64(step)
		}},
		{"a read mark", func(c apptest.Client, step int) {
			c.As(editor).Do("POST", "/notifications/read", apptest.Body{"through": step})
		}, func(c apptest.Client, step int) bool {
			return len(apptest.Get[service.Page[json.RawMessage]](c.As(editor), "/notifications?unread=true&limit=100").Items) <= steps+1-step
		}},
		{"a hidden comment", func(c apptest.Client, step int) {
			c.Do("PATCH", "/comments/"+toHide[step-1].String(), apptest.Body{"state": "hidden"})
		}, func(c apptest.Client, step int) bool {
			return !slices.ContainsFunc(thread(c, 3), func(shown forum.Comment) bool { return shown.ID == toHide[step-1] })
		}},
		{"a lost audience", func(c apptest.Client, step int) {
			c.Do("PUT", "/users/"+(audience+model.ID(step)).String(), apptest.Body{"audiences": []string{}})
		}, func(c apptest.Client, step int) bool {
			return c.As(audience+model.ID(step)).Try("GET", "/posts/4/comments", nil).Status == http.StatusNotFound
		}},
	}
}

// race makes all the changes side by side, each step on either instance. Meanwhile readers ask either
// instance for the last step that was acknowledged, and for the next, which puts the old state in its
// cache. It returns the changes of which a read was stale.
func race(instances [2]*apptest.Server, changes []change, steps int) (stale []string) {
	var mu sync.Mutex
	var all sync.WaitGroup
	for seed, c := range changes {
		var acknowledged atomic.Int64
		check := func(instance, step int) {
			if step > 0 && !c.shows(instances[instance].Client, step) {
				mu.Lock()
				defer mu.Unlock()
				stale = append(stale, c.name)
			}
			c.shows(instances[instance].Client, step+1)
		}
		all.Go(func() {
			defer acknowledged.Store(int64(steps)) // Or the reader would never stop after a failed request.
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for step := 1; step <= steps; step++ {
				writer := random.IntN(2)
				c.make(instances[writer].Client, step)
				acknowledged.Store(int64(step))
				check(1-writer, step)
			}
		})
		all.Go(func() {
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			for step := 0; step < steps; step = int(acknowledged.Load()) {
				check(random.IntN(2), step)
			}
		})
	}
	all.Wait()
	slices.Sort(stale)
	return slices.Compact(stale)
}

func TestAnAcknowledgedChangeShowsInTheNextReadOnAnyInstance(t *testing.T) {
	t.Parallel()
	const steps = 30
	instances, _ := twoInstances(t)
	assert.Empty(t, race(instances, prepareChanges(instances[0].Client, steps), steps))
	for _, instance := range instances {
		assert.Positive(t, instance.App.Store.CacheStats().Hits)
	}
}

func TestTheRaceFindsStaleReadsWithoutValidation(t *testing.T) {
	t.Parallel()
	const steps = 8
	instances, db := twoInstances(t)
	changes := prepareChanges(instances[0].Client, steps)
	// From here on, every commit claims to have changed one scope, which nothing uses.
	trigger := "BEFORE INSERT ON changes FOR EACH ROW SET NEW.scopes = x'00000000'"
	if instances[0].App.Config.MySQLDSN == "" {
		trigger = "AFTER INSERT ON changes BEGIN UPDATE changes SET scopes = x'00000000' WHERE nonce = NEW.nonce; END"
	}
	_, err := db.ExecContext(t.Context(), "CREATE TRIGGER no_validation "+trigger)
	require.NoError(t, err)
	assert.Len(t, race(instances, changes, steps), len(changes))
}

func TestAnOperatorsCommandsLeaveNoCacheStale(t *testing.T) {
	t.Parallel()
	instances, db := twoInstances(t)
	server, operator := instances[0], instances[1].App
	server.Register(author)
	server.Publish(1, author)
	title := func() string { return apptest.Get[forum.Post](server.Client, "/posts/1").Title }
	require.Equal(t, "Post 1", title())

	require.Empty(t, apptest.Get[forum.ThreadPage](server.Client, "/posts/1/comments").Items)
	line := `{"kind":"comment","id":7,"postId":1,"authorId":1,"content":"Imported","createdAt":"2020-01-01T00:00:00Z"}`
	_, err := transfer.Import(t.Context(), operator.Store, strings.NewReader(line), transfer.ImportOptions{})
	require.NoError(t, err)
	assert.Len(t, apptest.Get[forum.ThreadPage](server.Client, "/posts/1/comments").Items, 1)

	for name, command := range map[string]func() error{
		"restored": func() error { return operator.Upkeep.SkipIDs(t.Context(), 1) },
		"repair": func() error {
			_, err := operator.Upkeep.Check(t.Context(), true)
			return err
		},
	} {
		title()
		_, err := db.ExecContext(t.Context(), "UPDATE posts SET title = ?", name)
		require.NoError(t, err)
		require.NoError(t, command())
		assert.Equal(t, name, title())
	}
}
