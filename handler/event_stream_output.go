package handler

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"
)

// streamOpenedKey names, in the Gin context, the time when a stream's response began.
const streamOpenedKey = "streamOpened"

var errNoFlusher = errors.New("a stream cannot be sent, because a middleware's ResponseWriter has neither Flush nor Unwrap")

// mayHijack reports whether a stream may take its connection from net/http. It does so only on our own
// server: in any other, the middleware must see the response, and Shutdown must know of it.
func (r *request) mayHijack() bool {
	_, possible := r.serverWriter().(http.Hijacker)
	return possible && r.Request.Context().Value(connectionKey{}) != nil
}

// serverWriter returns the writer that Gin was given. Gin's own claims to flush and hijack even where
// that one cannot.
func (r *request) serverWriter() http.ResponseWriter {
	return r.Writer.(unwrapper).Unwrap()
}

type unwrapper interface{ Unwrap() http.ResponseWriter }

// startOnConnection takes the connection and runs the event stream in the background. The buffers and stacks of
// net/http would cost several times as much for as long as the stream waits.
func (es *eventStream) startOnConnection(r *request, first encodedUpdate) error {
	conn, _, err := r.Writer.Hijack()
	if err != nil {
		return err
	}
	header := r.Writer.Header()
	setStreamHeaders(header)
	header.Set("Connection", "close") // The body ends when the connection does.
	opening := bytes.NewBufferString("HTTP/1.1 200 OK\r\n")
	_ = header.Write(opening) // A buffer takes every write.
	opening.WriteString("\r\n")
	first.frames = append(opening.Bytes(), first.frames...)

	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		// The client has nothing more to say, so this returns when either side closes the connection.
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	}()
	// The request still counts as in progress, so Stop cannot miss this.
	es.h.inProgress.Go(func() {
		defer es.close()
		defer es.h.load.connections.track(conn, http.StateClosed)
		defer conn.Close()
		es.run(ctx, conn, first)
	})
	return nil
}

// runOnResponse runs the event stream as an ordinary response, and returns when it has ended, at the latest when
// shutdown is cancelled. After an error it has not started.
func (es *eventStream) runOnResponse(shutdown context.Context, r *request, first encodedUpdate) error {
	if !canFlush(r.serverWriter()) {
		return errNoFlusher
	}
	defer es.close()
	ctx, cancel := context.WithCancel(r.Request.Context())
	defer cancel()
	stopWatching := context.AfterFunc(shutdown, cancel)
	defer stopWatching()

	setStreamHeaders(r.Writer.Header())
	r.Set(streamOpenedKey, time.Now())
	client := flushingWriter{r.Writer, http.NewResponseController(r.serverWriter())}
	es.run(ctx, client, first)
	// The server has yet to write the end of the response.
	_ = client.SetWriteDeadline(time.Now().Add(es.h.streamTimes.write))
	return nil
}

func setStreamHeaders(header http.Header) {
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
}

// canFlush looks where http.ResponseController does, but without starting the response.
func canFlush(w http.ResponseWriter) bool {
	switch w := w.(type) {
	case http.Flusher, interface{ FlushError() error }:
		return true
	case unwrapper:
		return canFlush(w.Unwrap())
	default:
		return false
	}
}

// flushingWriter sends each write to the client at once.
type flushingWriter struct {
	response http.ResponseWriter
	*http.ResponseController
}

func (w flushingWriter) Write(data []byte) (int, error) {
	n, err := w.response.Write(data)
	if err != nil {
		return n, err
	}
	return n, w.Flush()
}
