package handler

import (
	"cmp"
	"strconv"
	"time"

	"tidings/handler/token"
	"tidings/model"
	"tidings/service/inbox"
)

// streamTimes are how a stream finds out that its client is gone.
type streamTimes struct {
	// heartbeat must be well inside the 60 s after which a stock nginx drops a silent upstream.
	heartbeat time.Duration
	// write drops a client that has stopped reading, once the socket's buffer is full.
	write time.Duration
}

const (
	// streamPace lets the changes to a busy inbox share one read.
	streamPace = 50 * time.Millisecond
	// backendStreamLife is that of a stream token for the backend, whose key has no expiry to share.
	backendStreamLife = time.Hour
)

func (h *Handler) streamToken(r *request) (any, error) {
	if err := h.opts.Forum.CheckCaller(r.ctx, r.caller); err != nil {
		return nil, err
	}
	expires := cmp.Or(r.expires, time.Now().Add(backendStreamLife).Truncate(time.Second))
	signed, err := h.keys.Sign(r.caller.UserID, token.Stream, expires)
	return map[string]any{"token": signed, "expiresAt": model.TimeOf(expires)}, err
}

// resumeAfter prefers the header, which a browser updates when it reconnects to the same URL.
func (r *request) resumeAfter() (int64, error) {
	after := cmp.Or(r.GetHeader("Last-Event-ID"), r.Query("after"))
	if after == "" {
		return inbox.FromNow, nil
	}
	seq, err := strconv.ParseUint(after, 10, 63)
	if err != nil {
		return 0, invalidParameter("after or Last-Event-ID", "a seq")
	}
	return int64(seq), nil
}

// stream reads the first update before the response starts, so that a failure can still be an ordinary error.
func (h *Handler) stream(r *request) (any, error) {
	shutdown := h.shutdownOf(r.Request) // This comes first, or a Shutdown during the read would be missed.
	f, err := h.openFeed(r)
	if err != nil {
		return nil, err
	}
	first, err := f.read(r.ctx)
	if err != nil {
		f.close()
		return nil, err
	}
	if r.mayHijack() {
		err = f.startOnConnection(r, first)
	} else {
		err = f.runOnResponse(shutdown, r, first)
	}
	if err != nil {
		first.release()
		f.close()
	}
	return nil, err
}

func (h *Handler) openFeed(r *request) (*eventStream, error) {
	after, err := r.resumeAfter()
	if err != nil {
		return nil, err
	}
	leave, err := h.load.admitStream(r)
	if err != nil {
		return nil, err
	}
	stream, err := h.opts.Inbox.OpenStream(r.caller, after)
	if err != nil {
		leave()
		return nil, err
	}
	closeFeed := func() {
		stream.Close()
		leave()
	}
	return &eventStream{h: h, stream: stream, caller: r.caller, expires: r.expires, close: closeFeed}, nil
}
