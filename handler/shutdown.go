package handler

import (
	"context"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"tidings/model"
)

var errStopping = model.Errorf(model.Unavailable, "stopping", "the server is stopping")

// lifecycle is how a Handler stops. It cannot leave that to the http.Server, which may belong to another
// program and outlive it.
type lifecycle struct {
	draining chan struct{}
	// inProgress counts the requests, and the streams that have taken their connections.
	inProgress sync.WaitGroup

	mu      sync.Mutex
	stopped bool
	// shutdowns holds, for each server that has carried a stream, a context that its Shutdown cancels.
	shutdowns map[*http.Server]context.Context
}

func newLifecycle() *lifecycle {
	return &lifecycle{draining: make(chan struct{}), shutdowns: map[*http.Server]context.Context{}}
}

// Drain ends the open streams, and fails readiness. Requests are still answered.
func (l *lifecycle) Drain() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.isDraining() {
		close(l.draining)
	}
}

func (l *lifecycle) isDraining() bool {
	select {
	case <-l.draining:
		return true
	default:
		return false
	}
}

// Stop drains, and refuses every further request. It then waits for the requests and streams in
// progress, or until ctx ends.
func (l *lifecycle) Stop(ctx context.Context) {
	l.Drain()
	l.mu.Lock()
	l.stopped = true
	l.mu.Unlock()

	ctx, finished := context.WithCancel(ctx)
	go func() {
		l.inProgress.Wait()
		finished()
	}()
	<-ctx.Done()
}

// begin counts a request as in progress, unless Stop has been called.
func (l *lifecycle) begin() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return errStopping
	}
	l.inProgress.Add(1)
	return nil
}

// shutdownOf returns a context that is cancelled when the request's server starts to shut down. Shutdown
// waits for every response and cancels none, so it would wait for a stream for ever.
func (l *lifecycle) shutdownOf(request *http.Request) context.Context {
	server, known := request.Context().Value(http.ServerContextKey).(*http.Server)
	if !known {
		return context.Background()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shutdowns[server] == nil {
		ctx, cancel := context.WithCancel(context.Background())
		server.RegisterOnShutdown(cancel)
		l.shutdowns[server] = ctx //nolint:fatcontext // It is made once for each server, from no other.
	}
	return l.shutdowns[server]
}

// untilStopped keeps requests from reaching services that have stopped.
func (h *Handler) untilStopped(c *gin.Context) {
	if err := h.begin(); err != nil {
		h.fail(c, err)
		return
	}
	defer h.inProgress.Done()
	c.Next()
}
