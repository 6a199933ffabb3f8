package handler

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"tidings/internal/jobs"
	"tidings/model"
	"tidings/service"
)

const (
	// Between minPlaces and maxPlaces reads may be in progress, and as many writes. Every answer that
	// takes longer than slowAnswer closes a place and every other opens one, so behind a slow database
	// the queue shortens until the requests in it are answered in time.
	minPlaces, maxPlaces = 256, 2048
	slowAnswer           = 2 * time.Second

	// A body or a reply of up to freeBytes is covered by the bound on connections. Larger ones share
	// heldBytes, of which the forum has its own so that no user can hold it up.
	freeBytes = 4 << 10
	heldBytes = 8 * maxBody

	// streamReads is how many streams read their inboxes at once. It is enough to fill the database's pool.
	streamReads = 32
)

var errOverloaded = model.Errorf(model.Unavailable, "overloaded", "too many requests are in progress: try again shortly")

// loadLimiter bounds the requests and streams in progress, and the memory of their bodies and replies.
// What does not fit is refused at once, so that the rest is still answered quickly.
type loadLimiter struct {
	reads, writes, streams *budget
	userBytes, forumBytes  *budget
	connections            *connections
	reading                chan struct{}
}

func newLoadLimiter(maxConnections int) *loadLimiter {
	return &loadLimiter{
		reads: newBudget(maxPlaces), writes: newBudget(maxPlaces), streams: newBudget(maxConnections / 4 * 3),
		userBytes: newBudget(heldBytes), forumBytes: newBudget(heldBytes),
		connections: newConnections(maxConnections), reading: make(chan struct{}, streamReads),
	}
}

// admit gives a request whose body has arrived a place.
func (l *loadLimiter) admit(r *request) (release func(), err error) {
	places, start := l.writes, time.Now()
	if r.Request.Method == http.MethodGet {
		places = l.reads
	}
	leave, err := l.enter(places, r)
	return func() {
		leave()
		places.adapt(time.Since(start))
	}, err
}

func (l *loadLimiter) admitStream(r *request) (release func(), err error) {
	return l.enter(l.streams, r)
}

// readAside waits for a turn, and runs a stream's read in a goroutine of its own. A query takes a deep
// stack, which each of thousands of streams would otherwise keep while it waits.
func (l *loadLimiter) readAside(ctx context.Context, read func() error) (err error) {
	select {
	case l.reading <- struct{}{}:
		defer func() { <-l.reading }()
	case <-ctx.Done():
		return errOverloaded
	}
	var aside sync.WaitGroup
	aside.Go(func() { err = jobs.Guard(read) }) // Gin's recovery does not reach here.
	aside.Wait()
	return err
}

func (l *loadLimiter) enter(places *budget, r *request) (leave func(), err error) {
	if !places.take(r.caller, 1) {
		return nil, errOverloaded
	}
	// A stream's leave outlives its request, and must not keep it in memory.
	caller := r.caller
	conn, _ := r.Request.Context().Value(connectionKey{}).(net.Conn)
	l.connections.setBusy(conn, true)
	return func() {
		l.connections.setBusy(conn, false)
		places.give(caller, 1)
	}, nil
}

func (l *loadLimiter) bytesOf(caller service.Caller) *budget {
	if caller.Backend {
		return l.forumBytes
	}
	return l.userBytes
}

// holdBytes accounts for a reply until the client has taken it. None counts for more than the largest
// body, or it might never fit.
func (l *loadLimiter) holdBytes(caller service.Caller, size int) (release func(), err error) {
	if size <= freeBytes {
		return func() {}, nil
	}
	bytes, size := l.bytesOf(caller), min(size, maxBody)
	if !bytes.take(caller, size) {
		return nil, errOverloaded
	}
	return func() { bytes.give(caller, size) }, nil
}

// receive reads the body into r.content. It pays for memory as the bytes arrive, whatever length was
// announced, so a client holds about as much as it has really sent.
func (l *loadLimiter) receive(r *request) (forget func(), err error) {
	bytes, paid := l.bytesOf(r.caller), 0
	forget = func() {
		if paid > 0 {
			bytes.give(r.caller, paid)
		}
	}
	for r.Request.ContentLength != 0 && err == nil {
		if size := len(r.content); size == cap(r.content) {
			more := min(max(size, 512), maxBody+1-size)
			if size+more > freeBytes {
				if !bytes.take(r.caller, more) {
					err = errOverloaded
					break
				}
				paid += more
			}
			r.content = slices.Grow(r.content, more)[: size : size+more]
		}
		err = r.readMore()
	}
	if err == nil || err == io.EOF { //nolint:errorlint // A Reader returns it bare.
		return forget, nil
	}
	forget()
	r.content = nil
	r.Header("Connection", "close") // Or the server would wait for the rest of the body before it answers.
	return nil, err
}

// readMore reads into the room that r.content has left.
func (r *request) readMore() error {
	n, err := r.Request.Body.Read(r.content[len(r.content):cap(r.content)])
	r.content = r.content[:len(r.content)+n]
	switch {
	case len(r.content) > maxBody:
		return errBodyTooLarge
	case err != nil && err != io.EOF:
		return model.Errorf(model.Malformed, "incomplete_body", "the body did not arrive whole and in time")
	}
	return err
}
