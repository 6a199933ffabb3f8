//go:build integration && linux

package faults

import (
	"bufio"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"tidings/internal/wait"
	"tidings/model"
	"tidings/service/inbox"
)

// stream is a user's live stream, which resumes on the next api whenever it breaks.
type stream struct {
	caller
	user model.ID

	mu      sync.Mutex
	last    int64
	sent    map[int64]bool // by seq
	repeats []int64
	summary inbox.Summary
}

func (c *crowd) follow(user model.ID) *stream {
	s := &stream{caller: caller{crowd: c, api: int(user)}, user: user, sent: map[int64]bool{}}
	var running sync.WaitGroup
	running.Go(func() {
		for s.listen(); wait.Pause(c.ctx, 200*time.Millisecond); s.listen() {
			s.api++
		}
	})
	c.t.Cleanup(running.Wait)
	return s
}

func (s *stream) listen() {
	response, err := s.open(s.crowd.ctx, s.user, http.MethodGet, fmt.Sprint("/notifications/stream?after=", s.last), "", "")
	if err != nil {
		return
	}
	defer response.Body.Close()
	// As in a browser, a frame counts only once its blank line has come.
	frame := map[string]string{}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if field, value, _ := strings.Cut(lines.Text(), ": "); lines.Text() != "" {
			frame[field] = value
			continue
		}
		if id, err := strconv.ParseInt(frame["id"], 10, 64); err == nil {
			s.take(frame["event"], id, frame["data"])
		}
		clear(frame)
	}
}

func (s *stream) take(name string, id int64, data string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case name == "summary":
		s.summary = inbox.Summary{}
		s.decode([]byte(data), &s.summary)
	case id <= s.last:
		s.repeats = append(s.repeats, id)
	default:
		s.sent[id] = true
	}
	s.last = id
}

// reaches waits for the stream to say what the inbox's summary does, and reports whether it did.
func (s *stream) reaches(want inbox.Summary) bool {
	for start := time.Now(); time.Since(start) < patience/3 && wait.Pause(s.crowd.ctx, 10*time.Millisecond); {
		s.mu.Lock()
		same := countsOf(s.summary) == countsOf(want)
		s.mu.Unlock()
		if same {
			return true
		}
	}
	return false
}

func countsOf(summary inbox.Summary) string {
	counts := fmt.Sprint(summary.Seq, summary.Unread, summary.Unseen)
	for _, t := range model.BuiltInTypes() {
		counts += fmt.Sprint(" ", t, summary.Types[t].Total, summary.Types[t].Unread)
	}
	return counts
}
