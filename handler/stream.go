package handler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"tidings/handler/token"
	"tidings/internal/broker"
	"tidings/model"
	"tidings/service"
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
	if err := h.service.CheckCaller(r.ctx, r.caller); err != nil {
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
		return service.FromNow, nil
	}
	seq, err := strconv.ParseUint(after, 10, 63)
	if err != nil {
		return 0, invalidParameter("after or Last-Event-ID", "a seq")
	}
	return int64(seq), nil
}

// stream sends server-sent events until the client leaves, its token expires or the server stops.
func (h *Handler) stream(r *request) (any, error) {
	after, err := r.resumeAfter()
	if err != nil {
		return nil, err
	}
	release, err := h.load.admitStream(r)
	if err != nil {
		return nil, err
	}
	defer release()
	stream, err := h.service.OpenStream(r.caller, after)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	ctx := r.ctx
	if !r.expires.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.expires)
		defer cancel()
	}
	beat := time.NewTicker(h.pulse.heartbeat)
	defer beat.Stop()
	// The last write's deadline may have passed, and the server has yet to write the end of the body.
	defer h.allowWrite(r)

	for {
		more, err := h.sendUpdate(ctx, r, stream)
		// Once the stream is open it rides out an outage: the poll wakes it when the database is back.
		if err != nil && (!r.Writer.Written() || model.KindOf(err) != model.Unavailable) {
			return nil, err
		}
		for waiting := !more && !r.IsAborted() && broker.Pause(ctx, streamPace); waiting; {
			select {
			case <-stream.Changed:
				waiting = false
			case <-beat.C:
				waiting = h.push(r, []byte(": heartbeat\n\n"))
			case <-h.draining:
				return nil, nil
			case <-ctx.Done():
				waiting = false
			}
		}
		if ctx.Err() != nil || r.IsAborted() {
			return nil, nil // That is how a stream ends.
		}
	}
}

// sendUpdate sends what is new, and reports whether more is waiting.
func (h *Handler) sendUpdate(ctx context.Context, r *request, stream *service.Stream) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	update, err := stream.Next(ctx)
	if err != nil {
		return false, err
	}
	var frames bytes.Buffer
	// The id comes last, so a client never takes the id of a frame that was cut short.
	frame := func(name string, id int64, value any) {
		fmt.Fprintf(&frames, "event: %s\ndata: ", name)
		err = cmp.Or(err, json.NewEncoder(&frames).Encode(value))
		fmt.Fprintf(&frames, "id: %d\n\n", id)
	}
	for _, item := range update.Items {
		frame("notification", item.Seq, item)
	}
	if update.Summary != nil {
		frame("summary", update.Summary.Seq, update.Summary)
	}
	if err != nil || frames.Len() == 0 {
		return false, err
	}
	release, err := h.load.holdBytes(r.caller, frames.Len())
	if err != nil {
		r.Abort() // The stream has moved past these frames, so the client must resume from its last id.
		return false, err
	}
	defer release()
	return h.push(r, frames.Bytes()) && update.Summary == nil, nil
}

// push writes to the stream, opening it if need be. If the client does not take the bytes in time, it
// aborts the request and reports false.
func (h *Handler) push(r *request, frames []byte) bool {
	if !r.Writer.Written() {
		r.Header("Content-Type", "text/event-stream")
		r.Header("Cache-Control", "no-store, no-transform")
		r.Header("X-Accel-Buffering", "no")
	}
	h.allowWrite(r)
	if _, err := r.Writer.Write(frames); err != nil {
		r.Abort()
		return false
	}
	r.Writer.Flush() // If this fails, the server cancels the request.
	return true
}

// allowWrite replaces the server's timeouts, which are for a whole request, with one for the next write.
func (h *Handler) allowWrite(r *request) {
	// These fail only on a closed connection, as the write then does.
	control := http.NewResponseController(r.Writer)
	_ = control.SetReadDeadline(time.Time{})
	_ = control.SetWriteDeadline(time.Now().Add(h.pulse.write))
}
