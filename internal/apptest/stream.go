package apptest

import (
	"bufio"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"tidings/handler"
)

// Stream is a live stream, or the Reply that refused one. It lasts for Patience at most.
type Stream struct {
	Reply
	// Close disconnects. The test's cleanup does so too.
	Close func()
	lines *bufio.Reader
}

// Frame is one server-sent event, whose data is its Body. A heartbeat has no Event.
type Frame struct {
	Reply
	Event string
	ID    int64
}

// Listen opens the caller's stream. The query may be empty.
func (c Client) Listen(query string) *Stream {
	c.t.Helper()
	response := c.start(http.MethodGet, handler.Prefix+"/notifications/stream?"+query, nil) //nolint:bodyclose // The Stream has it.
	s := &Stream{Close: func() { _ = response.Body.Close() }, lines: bufio.NewReader(response.Body)}
	c.t.Cleanup(s.Close)
	if response.StatusCode != http.StatusOK {
		s.Reply = c.finish(response)
		return s
	}
	s.Reply = Reply{Status: response.StatusCode, Header: response.Header, t: c.t}
	require.Equal(c.t, "text/event-stream", s.Header.Get("Content-Type"))
	return s
}

// Next returns the next frame, checked against the OpenAPI file, or false once the server has ended
// the stream in good order.
func (s *Stream) Next() (Frame, bool) {
	s.t.Helper()
	require.Equal(s.t, http.StatusOK, s.Status, "%s", s.Body)
	fields := map[string]string{}
	for {
		line, err := s.lines.ReadString('\n')
		if err == io.EOF && line == "" && len(fields) == 0 {
			return Frame{}, false
		}
		require.NoError(s.t, err, "reading the stream")
		if line == "\n" {
			break
		}
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		fields[name] = value
	}
	frame := Frame{Event: fields["event"], Reply: Reply{Body: []byte(fields["data"]), t: s.t}}
	if frame.Event == "" {
		return frame, true
	}
	var err error
	frame.ID, err = strconv.ParseInt(fields["id"], 10, 64)
	require.NoError(s.t, err)
	schema := map[string]string{"notification": "Notification", "summary": "Summary"}[frame.Event]
	require.NotEmpty(s.t, schema, "the event %q is unknown", frame.Event)
	var data any
	frame.Into(&data)
	require.NoError(s.t, Spec().Components.Schemas[schema].Value.VisitJSON(data))
	return frame, true
}
