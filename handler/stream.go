package handler

import (
	"bytes"
	"cmp"
	"net/http"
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

// stream reads the first update, so that a failure can still be an ordinary error, and then hands the
// connection to a feed.
func (h *Handler) stream(r *request) (_ any, err error) {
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
	h.feeds.Add(1) // While the server still has the connection, so a shutdown cannot miss it.
	release := func() {
		stream.Close()
		leave()
		h.feeds.Done()
	}

	f := &feed{h: h, stream: stream, caller: r.caller, expires: r.expires}
	first, err := f.read(r.ctx)
	if err == nil {
		if f.conn, _, err = r.Writer.Hijack(); err != nil {
			first.release()
		}
	}
	if err != nil {
		release()
		return nil, err
	}
	head := streamHead(r.Writer.Header())
	go func() {
		defer release()
		f.run(head, first)
	}()
	return nil, nil
}

// streamHead returns the start of a response whose body ends when its connection does.
func streamHead(header http.Header) []byte {
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
	header.Set("Connection", "close")
	head := bytes.NewBufferString("HTTP/1.1 200 OK\r\n")
	_ = header.Write(head) // A buffer takes every write.
	return append(head.Bytes(), "\r\n"...)
}
