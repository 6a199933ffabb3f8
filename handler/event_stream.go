package handler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"tidings/internal/wait"
	"tidings/model"
	"tidings/service"
	"tidings/service/inbox"
)

// eventStream sends the changes of one inbox to one client, as server-sent events.
type eventStream struct {
	h       *Handler
	stream  *inbox.Stream
	caller  service.Caller
	expires time.Time
	// close gives back the stream and its place among the open ones.
	close func()
}

// deadlineWriter is a connection, or a response that flushes each write.
type deadlineWriter interface {
	io.Writer
	SetWriteDeadline(deadline time.Time) error
}

// encodedUpdate is an update that is ready to send. It counts against the server's memory until release.
type encodedUpdate struct {
	frames []byte
	// more says that further items can be read at once.
	more    bool
	release func()
}

// errNoMemory ends an event stream: the stream has moved past frames that cannot be held, so the client must
// resume from its last id.
var errNoMemory = model.Errorf(model.Unavailable, "overloaded", "too many replies are being sent: try again shortly")

// run sends the update, and those that follow, until ctx is cancelled, the client stops reading, its
// token expires or the Handler drains.
func (es *eventStream) run(ctx context.Context, client deadlineWriter, update encodedUpdate) {
	if !es.expires.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, es.expires)
		defer cancel()
	}
	heartbeat := time.NewTicker(es.h.streamTimes.heartbeat)
	defer heartbeat.Stop()

	for {
		err := es.write(client, update.frames)
		update.release()
		if err != nil || es.h.isDraining() {
			return
		}
		if !update.more && !es.awaitChange(ctx, client, heartbeat.C) {
			return
		}
		update, err = es.read(ctx)
		if err != nil && !es.survives(ctx, err) {
			return
		}
	}
}

// survives reports whether the event stream goes on after a failed read, and logs an unexpected failure.
func (es *eventStream) survives(ctx context.Context, err error) bool {
	switch {
	case ctx.Err() != nil, errors.Is(err, errNoMemory), model.KindOf(err) == model.Unauthorized:
		return false
	case model.KindOf(err) == model.Unavailable:
		return true // The poll wakes the stream when the database is back.
	default:
		es.h.opts.Logger.Error("a stream failed", "error", err)
		return false
	}
}

// awaitChange sends heartbeats until the inbox may have changed. It reports false if the event stream should end.
func (es *eventStream) awaitChange(ctx context.Context, client deadlineWriter, heartbeat <-chan time.Time) bool {
	if !wait.Pause(ctx, streamPace) {
		return false
	}
	for {
		select {
		case <-es.stream.Changed:
			return true
		case <-heartbeat:
			if err := es.write(client, []byte(": heartbeat\n\n")); err != nil {
				return false
			}
		case <-es.h.draining:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// read returns what is new. After an error the update is empty.
func (es *eventStream) read(ctx context.Context) (encodedUpdate, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var frames bytes.Buffer
	var more bool
	empty := encodedUpdate{release: func() {}}
	err := es.h.load.readAside(ctx, func() error {
		update, err := es.stream.Next(ctx)
		if err != nil {
			return err
		}
		more = update.Summary == nil && len(update.Items) > 0
		return writeFrames(&frames, update)
	})
	if err != nil {
		return empty, err
	}
	release, err := es.h.load.holdBytes(es.caller, frames.Len())
	if err != nil {
		return empty, errNoMemory
	}
	return encodedUpdate{frames: frames.Bytes(), more: more, release: release}, nil
}

// write fails if the client does not take the bytes in time. It ignores a failure to set the deadline:
// either the write fails too, or a middleware hides the connection and the server's own timeout applies.
func (es *eventStream) write(client deadlineWriter, frames []byte) error {
	if len(frames) == 0 {
		return nil
	}
	_ = client.SetWriteDeadline(time.Now().Add(es.h.streamTimes.write))
	if _, err := client.Write(frames); err != nil {
		return err
	}
	// HTTP/2 resets a stream when its deadline passes, even if nothing is being written.
	_ = client.SetWriteDeadline(time.Time{})
	return nil
}

func writeFrames(frames *bytes.Buffer, update inbox.Update) (err error) {
	// The id comes last, so a client never takes the id of a frame that was cut short.
	frame := func(name string, id int64, value any) {
		fmt.Fprintf(frames, "event: %s\ndata: ", name)
		err = cmp.Or(err, json.NewEncoder(frames).Encode(value))
		fmt.Fprintf(frames, "id: %d\n\n", id)
	}
	for _, item := range update.Items {
		frame("notification", item.Seq, item)
	}
	if update.Summary != nil {
		frame("summary", update.Summary.Seq, update.Summary)
	}
	return err
}
