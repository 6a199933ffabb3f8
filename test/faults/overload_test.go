//go:build integration && linux

package faults

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"

	"tidings/handler"
	"tidings/handler/token"
	"tidings/internal/apptest"
	"tidings/model"
)

const (
	// memoryCap is enforced by the kernel. It also counts address space that is mapped and not used, such
	// as threads' stacks, so the tests hold resident memory to less.
	memoryCap   = 1 << 30
	residentMiB = 400
	// gcLimit is what an operator sets beside a cap, so that garbage is collected before it is reached.
	gcLimit = "GOMEMLIMIT=200MiB"
)

// flood sends likes that are all different, once each, and sorts them by their answers.
type flood struct {
	*crowd
	mu                       sync.Mutex
	sent                     model.ID
	stored, unknown, refused []toggle
	refusals                 []time.Duration
}

func (f *flood) like() {
	f.mu.Lock()
	post := f.sent/f.users%posts + 1
	like := toggle{model.EntityPost.Of(post), f.sent%f.users + 1, f.author(post)}
	f.sent++
	f.mu.Unlock()

	start := time.Now()
	status, answer, err := (&caller{crowd: f.crowd, patient: true}).try(like.actor, http.MethodPut, "/posts/"+post.String()+"/like", "", "")
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case status == http.StatusOK:
		f.stored = append(f.stored, like)
	case bytes.Contains(answer, []byte(`"overloaded"`)):
		f.refused, f.refusals = append(f.refused, like), append(f.refusals, time.Since(start))
	default:
		assert.True(f.t, status == http.StatusServiceUnavailable || err != nil, "%d %s", status, answer)
		f.unknown = append(f.unknown, like)
	}
}

func (f *flood) counts() (stored, refused int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.stored), len(f.refused)
}

// A test cannot send ten times what the machine that it runs on can take, so it narrows the api's link
// to MySQL, measures what gets through, and offers ten times that.
func TestTenTimesTheSustainableLoadIsShedAndLosesNothing(t *testing.T) {
	s := sharedSite(t)
	l, setting := s.throughLink()
	api := s.node("api", setting, gcLimit)
	s.apis, s.workers, s.urls = []*node{api}, []*node{s.node("worker")}, []string{"http://" + api.addr}
	each(s.nodes(), (*node).start)
	api.limit(unix.RLIMIT_DATA, memoryCap)
	f := &flood{crowd: newCrowd(s, 64, 16)}
	f.observe = func(response *http.Response) {
		assert.True(t, response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") != "")
	}
	_, widen := l.poison("bandwidth", "upstream", `{"rate":60}`)

	const sample = 512
	var senders sync.WaitGroup
	start := time.Now()
	for range sample / 4 {
		senders.Go(func() {
			for range 4 {
				f.like()
			}
		})
	}
	senders.Wait()
	sustainable := sample / time.Since(start).Seconds()

	// The flood goes on until likes are being stored again after the shedding has begun.
	pace, storedBefore := rate.NewLimiter(rate.Limit(10*sustainable), 1024), 0
	start = time.Now()
	for stored, refused := 0, 0; refused < 5000 || stored < storedBefore+1500; stored, refused = f.counts() {
		require.NoError(t, pace.Wait(t.Context()))
		require.Less(t, time.Since(start), patience, "%d stored, %d refused", stored, refused)
		if senders.Go(f.like); refused == 0 {
			storedBefore = stored
		}
	}
	took := time.Since(start).Seconds()
	senders.Wait()
	slices.Sort(f.refusals)
	t.Logf("sustainable %.0f/s, offered %.0f/s for %.0f s: %d stored, %d refused (median %s), %d timed out; peak %d MiB", sustainable,
		float64(f.sent-sample)/took, took, len(f.stored)-sample, len(f.refused), f.refusals[len(f.refusals)/2], len(f.unknown), api.peakMemory())
	assert.Less(t, api.peakMemory(), residentMiB)

	// The record gets no refused like, so the check also shows that a refusal left nothing behind.
	widen()
	f.forEach(model.ID(len(f.unknown)), func(via *caller, i model.ID) {
		like := f.unknown[i-1]
		via.call(like.actor, http.MethodPut, "/posts/"+like.EntityID.String()+"/like", "", "")
	})
	each(slices.Concat(f.stored, f.unknown), func(like toggle) { f.clients[0].toggles[like] = toggleState{on: true} })
	f.roundTrip()
	f.verify()
}

func TestSlowClientsCostBoundedMemoryAndLockNobodyOut(t *testing.T) {
	runBesideFaults(t)
	const (
		maxConnections = 400
		// Slow clients are users outside the crowd, with a post of their own.
		outsider, outsiders = model.ID(1_000_000), 30
	)
	s := newSite(t).start(1, 0, gcLimit, fmt.Sprint("TIDINGS_MAX_CONNECTIONS=", maxConnections))
	n, c := s.apis[0], newCrowd(s, 16, 8)
	n.limit(unix.RLIMIT_DATA, memoryCap)

	api, long := apptest.NewClient(t, s.urls[0], s.cfg), strings.Repeat("长", 10_000)
	var everyone []model.ID
	for i := range model.ID(outsiders) {
		everyone = append(everyone, outsider+i)
	}
	api.Publish(outsider, outsider)
	for range 100 {
		api.As(outsider).Comment(outsider, 0, long)
		api.Do(http.MethodPost, "/announcements", apptest.Body{"title": "News", "body": long[:3*2000], "userIds": everyone})
	}
	c.settle()

	head := func(i int, line string) string {
		signed, err := token.NewKeys(s.cfg.JWTSecret).Sign(everyone[i%outsiders], token.API, time.Now().Add(time.Hour))
		require.NoError(t, err)
		return fmt.Sprintf(line+" HTTP/1.1\r\nHost: forum\r\nAuthorization: Bearer %s\r\n", handler.Prefix, signed)
	}
	const comment = "POST %s/posts/1000000/comments"
	chunk := fmt.Appendf(nil, "%x\r\n%s", 4<<20, bytes.Repeat([]byte(" "), 3<<20))
	for _, slow := range []struct {
		name  string
		count int
		line  string
		rest  []byte
	}{
		{"headers that never end", 4 * maxConnections, comment, bytes.Repeat([]byte("X-Padding: 0123456789\r\n"), 1000)},
		{"bodies that never come", 4 * maxConnections, comment, []byte("Content-Length: 4000000\r\n\r\n{")},
		{"chunked bodies that stop near the limit", 300, comment, append([]byte("Transfer-Encoding: chunked\r\n\r\n"), chunk...)},
		{"large replies that are never read", 200, "GET %s/posts/1000000/comments?limit=100", []byte("\r\n")},
		{"streams that are never read", 20 * outsiders, "GET %s/notifications/stream?after=0", []byte("\r\n")},
	} {
		var conns []net.Conn
		for i := range slow.count {
			conn, err := net.Dial("tcp", n.addr)
			require.NoError(t, err)
			require.NoError(t, conn.(*net.TCPConn).SetReadBuffer(1))
			require.NoError(t, conn.SetWriteDeadline(time.Now().Add(5*time.Second)))
			_, _ = (&net.Buffers{[]byte(head(i, slow.line)), slow.rest}).WriteTo(conn) // The server may well hang up.
			conns = append(conns, conn)
		}
		c.work(200)
		c.roundTrip()
		t.Logf("%d %s: peak %d MiB, %d sockets", slow.count, slow.name, n.peakMemory(), n.sockets())
		assert.Less(t, n.peakMemory(), residentMiB, slow.name)
		assert.LessOrEqual(t, n.sockets(), maxConnections+10, "%s: besides the listener and those coming and going", slow.name)
		each(conns, func(conn net.Conn) { require.NoError(t, conn.Close()) })
	}
	c.verify()
}
