package handler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"tidings/internal/wait"
	"tidings/model"
	"tidings/service"
	"tidings/service/inbox"
)

// feed is an open stream. It takes its connection from net/http, whose buffers and stacks would cost
// several times as much for as long as the stream waits.
type feed struct {
	h       *Handler
	conn    net.Conn
	stream  *inbox.Stream
	caller  service.Caller
	expires time.Time
}

// burst is frames that are ready to send. They count against the server's memory until release.
type burst struct {
	frames  []byte
	more    bool
	release func()
}

// errNoRoom ends a feed: the stream has moved past frames that cannot be held, so the client must
// resume from its last id.
var errNoRoom = model.Errorf(model.Unavailable, "overloaded", "too many replies are in hand: try again shortly")

// run sends events until the client leaves, its token expires or the server stops.
func (f *feed) run(head []byte, first burst) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer f.h.load.connections.track(f.conn, http.StateClosed)
	defer f.conn.Close()
	go func() {
		// The client has nothing more to say, so this returns when it leaves or its token expires.
		_ = f.conn.SetReadDeadline(f.expires)
		_, _ = f.conn.Read(make([]byte, 1))
		cancel()
	}()
	beat := time.NewTicker(f.h.pulse.heartbeat)
	defer beat.Stop()

	first.frames = append(head, first.frames...)
	for next := first; f.send(next) && (next.more || f.wait(ctx, beat.C)); {
		var err error
		next, err = f.read(ctx)
		switch {
		case ctx.Err() != nil:
			next.release()
			return
		case err == nil:
		case errors.Is(err, errNoRoom), model.KindOf(err) == model.Unauthorized:
			return
		case model.KindOf(err) == model.Unavailable: // The poll wakes the stream when the database is back.
		default:
			f.h.opts.Logger.Error("a stream failed", "error", err)
			return
		}
	}
}

// wait sends heartbeats until the inbox may have changed. It reports false if the feed should end.
func (f *feed) wait(ctx context.Context, beat <-chan time.Time) bool {
	for open := wait.Pause(ctx, streamPace); open; {
		select {
		case <-f.stream.Changed:
			return true
		case <-beat:
			open = f.write([]byte(": heartbeat\n\n"))
		case <-f.h.draining:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// read returns what is new. After an error the burst is empty.
func (f *feed) read(ctx context.Context) (burst, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var frames bytes.Buffer
	var more bool
	none := burst{release: func() {}}
	err := f.h.load.readAside(ctx, func() error {
		update, err := f.stream.Next(ctx)
		if err != nil {
			return err
		}
		more = update.Summary == nil && len(update.Items) > 0
		return writeFrames(&frames, update)
	})
	if err != nil {
		return none, err
	}
	release, err := f.h.load.holdBytes(f.caller, frames.Len())
	if err != nil {
		return none, errNoRoom
	}
	return burst{frames.Bytes(), more, release}, nil
}

// send reports whether the feed goes on.
func (f *feed) send(b burst) bool {
	defer b.release()
	sent := len(b.frames) == 0 || f.write(b.frames)
	select {
	case <-f.h.draining:
		return false
	default:
		return sent
	}
}

// write reports whether the client took the bytes in time.
func (f *feed) write(frames []byte) bool {
	_ = f.conn.SetWriteDeadline(time.Now().Add(f.h.pulse.write)) // It fails only if the write will.
	_, err := f.conn.Write(frames)
	return err == nil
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

// AwaitStreams ends the open streams and waits for them, which http.Server.Shutdown does not.
func (h *Handler) AwaitStreams() {
	h.Drain()
	h.feeds.Wait()
}
