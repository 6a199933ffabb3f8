//go:build integration && linux

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"tidings/handler"
	"tidings/handler/token"
	"tidings/internal/wait"
	"tidings/model"
	"tidings/service"
	"tidings/service/inbox"
	"tidings/service/upkeep"
)

const (
	posts   = 256
	authors = 64
	// probes is enough recipients to reach every partition.
	probes = 16
	// One client in eight moderates, up to this many.
	maxModerators = 8
	// forum stands for the backend where a user is asked for.
	forum = model.ID(0)
)

// crowd is a site's users, the clients that act for them, and the streams that some keep open.
//
// Users 1 to users act, and the first of them wrote the posts. Each of the next few has a probe, and
// one post on which only another probe comments.
type crowd struct {
	t    *testing.T
	site *site
	http *http.Client
	// ctx ends with the test, or at the first failure that no retry can mend.
	ctx   context.Context
	abort func()

	users       model.ID
	credentials []string
	clients     []*client
	probes      []*client
	streams     []*stream
	pings       int64

	// timeout is how long a client waits for an answer before it tries the other api.
	timeout time.Duration
	// observe, if set, is shown every answer.
	observe func(response *http.Response)
	acked   atomic.Int64
}

func newCrowd(s *site, clients, usersEach int) *crowd {
	transport := &http.Transport{MaxIdleConnsPerHost: 2 * clients, DisableCompression: true}
	s.t.Cleanup(transport.CloseIdleConnections)
	c := &crowd{t: s.t, site: s, http: &http.Client{Transport: transport}, users: model.ID(clients * usersEach), timeout: 3 * time.Second}
	c.ctx, c.abort = context.WithCancel(s.t.Context())

	c.credentials = []string{"Bearer " + s.cfg.ServiceKey[0]}
	for user := range c.users + probes {
		signed, err := token.NewKeys(s.cfg.JWTSecret).Sign(user+1, token.API, time.Now().Add(24*time.Hour))
		require.NoError(s.t, err)
		c.credentials = append(c.credentials, "Bearer "+signed)
	}
	for i := range clients {
		c.clients = append(c.clients, c.newClient(model.ID(i*usersEach+1), usersEach))
		c.clients[i].moderates = i%8 == 0 && i/8 < maxModerators
	}
	for i := range model.ID(probes) {
		c.probes = append(c.probes, c.newClient(c.users+i+1, 1))
	}

	c.forEach(c.users+probes, func(via *caller, user model.ID) {
		via.call(forum, http.MethodPut, "/users/"+user.String(), fmt.Sprintf(`{"username":"u%d"}`, user), "")
	})
	c.forEach(posts+probes, func(via *caller, post model.ID) {
		via.call(forum, http.MethodPut, "/posts/"+post.String(), fmt.Sprintf(`{"authorId":%d,"title":"A post"}`, c.author(post)), "")
		for _, watcher := range c.watchers(post) {
			via.call(watcher, http.MethodPut, "/posts/"+post.String()+"/subscription", `{"level":"watch"}`, "")
		}
	})
	require.NoError(s.t, c.ctx.Err())
	for _, user := range []model.ID{2, 9, 17, 33, 40, 64, c.users, c.users + 1} {
		c.streams = append(c.streams, c.follow(user))
	}
	return c
}

func (c *crowd) author(post model.ID) model.ID {
	if post > posts {
		return c.users + post - posts
	}
	return (post-1)%authors + 1
}

// watchers returns who watches a post besides its author.
func (c *crowd) watchers(post model.ID) []model.ID {
	if post > posts || post%8 != 0 {
		return nil
	}
	return []model.ID{c.users, c.users - 1, c.users - 2}
}

// forEach calls do with the ids from 1 to last, some at a time.
func (c *crowd) forEach(last model.ID, do func(via *caller, id model.ID)) {
	var group errgroup.Group
	group.SetLimit(16)
	for id := range last {
		group.Go(func() error {
			do(&caller{crowd: c, api: int(id), patient: true}, id+1)
			return nil
		})
	}
	require.NoError(c.t, group.Wait())
}

// run has the clients act, so many times a second between them. Stopping waits until each has the
// answer to its last action, so that the record leaves nothing in doubt.
func (c *crowd) run(perSecond rate.Limit) (stop func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	pace := rate.NewLimiter(perSecond, len(c.clients))
	var running sync.WaitGroup
	for _, cl := range c.clients {
		running.Go(func() {
			// In bursts, since a timer for every action would cost more than the action.
			const burst = 4
			for pace.WaitN(ctx, burst) == nil {
				for i := 0; i < burst && ctx.Err() == nil; i++ {
					cl.act()
				}
			}
		})
	}
	stop = func() {
		cancel()
		running.Wait()
	}
	c.t.Cleanup(stop)
	return stop
}

// progress waits until more actions are acknowledged.
func (c *crowd) progress(actions int64) {
	goal := c.acked.Load() + actions
	await(c.t, "requests to succeed", func() bool { return c.acked.Load() >= goal })
}

// ping has each probe comment on the next one's post, and returns once all are acknowledged.
func (c *crowd) ping() {
	c.pings++
	c.forEach(probes, func(_ *caller, i model.ID) {
		probe := c.probes[i-1]
		probe.comment(&comment{author: probe.first, post: posts + i%probes + 1})
	})
}

// awaitPings waits until every ping is in its inbox, and so is all that was before it in its partition.
func (c *crowd) awaitPings() {
	for _, probe := range c.probes {
		await(c.t, "a notification to arrive", func() bool {
			return get[inbox.Summary](&probe.caller, probe.first, "/notifications/summary").Types[model.TypeComment].Total >= c.pings
		})
	}
}

func (c *crowd) roundTrip() {
	c.ping()
	c.awaitPings()
}

func (c *crowd) status() upkeep.Status {
	return get[upkeep.Status](&caller{crowd: c, patient: true}, forum, "/admin/status")
}

func (c *crowd) settle() (status upkeep.Status) {
	await(c.t, "delivery to settle", func() bool {
		status = c.status()
		return status.Pending != nil && *status.Pending == 0
	})
	return status
}

// caller makes requests as a careful frontend does: after a 5xx or no answer it sends the same again,
// to the next api.
type caller struct {
	crowd *crowd
	api   int
	// patient callers work while no fault is under way, and wait as long as an answer takes.
	patient bool
}

// call returns the body of a success, and whether an earlier try may have had an effect, or may yet.
func (c *caller) call(as model.ID, method, path, body, key string) (answer []byte, retried bool) {
	crowd := c.crowd
	for start := time.Now(); crowd.ctx.Err() == nil; retried = true {
		status, answer, err := c.try(as, method, path, body, key)
		switch {
		case err == nil && status < http.StatusMultipleChoices:
			return answer, retried
		case retried && method == http.MethodDelete && status == http.StatusNotFound:
			return nil, retried
		case err == nil && status != http.StatusServiceUnavailable, time.Since(start) > patience:
			crowd.t.Errorf("%s %s as %d: %d %s, error %v", method, path, as, status, answer, err)
			crowd.abort()
		}
		c.api++
		wait.Pause(crowd.ctx, 100*time.Millisecond+rand.N(400*time.Millisecond))
	}
	return nil, retried
}

func (c *caller) try(as model.ID, method, path, body, key string) (status int, answer []byte, err error) {
	timeout := c.crowd.timeout
	if c.patient {
		timeout = patience
	}
	ctx, cancel := context.WithTimeout(c.crowd.ctx, timeout)
	defer cancel()
	response, err := c.open(ctx, as, method, path, body, key)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	if c.crowd.observe != nil {
		c.crowd.observe(response)
	}
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

func (c *caller) open(ctx context.Context, as model.ID, method, path, body, key string) (*http.Response, error) {
	urls := c.crowd.site.urls
	request, err := http.NewRequestWithContext(ctx, method, urls[c.api%len(urls)]+handler.Prefix+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if as >= firstDiscussionID { // These users have no tokens, so the forum acts as them.
		request.Header.Set("X-User-Id", as.String())
		as = forum
	}
	request.Header.Set("Authorization", c.crowd.credentials[as])
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	return c.crowd.http.Do(request)
}

func (c *caller) decode(answer []byte, into any) {
	if answer != nil {
		assert.NoError(c.crowd.t, json.Unmarshal(answer, into), "%s", answer)
	}
}

func get[T any](via *caller, as model.ID, path string) (value T) {
	answer, _ := via.call(as, http.MethodGet, path, "", "")
	via.decode(answer, &value)
	return value
}

// list reads every page.
func list[T any](via *caller, as model.ID, path string) (items []T) {
	for page := (service.Page[T]{}); ; {
		page = get[service.Page[T]](via, as, fmt.Sprintf("%s?limit=100&cursor=%s", path, page.NextCursor))
		if items = append(items, page.Items...); page.NextCursor == "" {
			return items
		}
	}
}
