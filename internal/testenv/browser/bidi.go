package browser

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"
)

const bidiOrigin = "http://127.0.0.1"

type object = map[string]any

// bidiSession speaks WebDriver BiDi, the protocol through which Firefox is driven.
type bidiSession struct {
	t *testing.T

	mu     sync.Mutex
	conn   *websocket.Conn
	lastID int
}

// bidiMessage is the answer to a command, or an entry in a page's log.
type bidiMessage struct {
	ID      int
	Result  json.RawMessage
	Error   string
	Message string
	Params  struct{ Type, Level, Text string }
}

func openBiDi(t *testing.T, port int) *bidiSession {
	t.Helper()
	conn, err := websocket.Dial(fmt.Sprintf("ws://127.0.0.1:%d/session", port), "", bidiOrigin)
	require.NoError(t, err)
	s := &bidiSession{t: t, conn: conn}
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, s.call("session.new", object{"capabilities": object{}}, nil))
	require.NoError(t, s.call("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil))
	return s
}

// call sends a command and decodes its result, unless result is nil. An uncaught exception that a page
// reports meanwhile fails the test.
func (s *bidiSession) call(method string, params object, result any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	if err := s.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if err := websocket.JSON.Send(s.conn, object{"id": s.lastID, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var message bidiMessage
		if err := websocket.JSON.Receive(s.conn, &message); err != nil {
			return fmt.Errorf("%s: %w", method, err)
		}
		if entry := message.Params; entry.Type == "javascript" && entry.Level == "error" {
			s.t.Errorf("in the page: %s", entry.Text)
		}
		switch {
		case message.ID != s.lastID:
			continue
		case message.Error != "":
			return fmt.Errorf("%s: %s: %s", method, message.Error, message.Message)
		case result == nil:
			return nil
		}
		return json.Unmarshal(message.Result, result)
	}
}
