package handler

import (
	linked "container/list"
	"context"
	"net"
	"net/http"
	"sync"
)

// connections bounds a server's open connections. At the bound, a new one replaces the one that has
// gone longest without being served, whether it is idle or slow to send or to read. Refusing the new
// one instead would let slow clients lock everybody out.
type connections struct {
	limit int

	mu sync.Mutex
	// open holds each connection's place in spare, or nil while it carries a request or a stream.
	open  map[net.Conn]*linked.Element
	spare linked.List
}

type connectionKey struct{}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: map[net.Conn]*linked.Element{}}
}

// Guard makes a server our own: it is held to Options.MaxConnections, and streams take their connections
// from it. Call it before the server starts.
func (h *Handler) Guard(server *http.Server) {
	server.ConnState = h.load.connections.track
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, conn)
	}
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		if oldest := c.add(conn); oldest != nil {
			_ = oldest.Close() // It fails only if the client has closed it first.
		}
	case http.StateClosed: // A eventStream's connection counts until the event stream reports this.
		c.mu.Lock()
		defer c.mu.Unlock()
		c.remove(conn)
	default:
	}
}

// add returns the connection that has to go, if any. That is conn itself if all the others are busy.
func (c *connections) add(conn net.Conn) (oldest net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open[conn] = c.spare.PushBack(conn)
	if len(c.open) > c.limit {
		oldest = c.spare.Front().Value.(net.Conn)
		c.remove(oldest)
	}
	return oldest
}

func (c *connections) remove(conn net.Conn) {
	if place := c.open[conn]; place != nil {
		c.spare.Remove(place)
	}
	delete(c.open, conn)
}

func (c *connections) setBusy(conn net.Conn, busy bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, open := c.open[conn]; !open {
		return
	}
	c.remove(conn)
	if busy {
		c.open[conn] = nil
	} else {
		c.open[conn] = c.spare.PushBack(conn)
	}
}
