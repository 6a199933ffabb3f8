package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"tidings/bench/server"
	"tidings/handler"
	"tidings/model"
	"tidings/service/inbox"
)

// call makes a request of the API as the forum's backend, and decodes the JSON of a success into reply.
func (s *site) call(ctx context.Context, method, path, body string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.servers[0].Addr+handler.Prefix+path, bytes.NewBufferString(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.spec.Config.ServiceKey[0])
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return json.Unmarshal(answer, reply)
}

// announce sends an announcement to everyone, and returns once it is stored. Asking for its progress
// reads one row, and is too rare to slow it.
func (s *site) announce(ctx context.Context) error {
	var created inbox.Created
	if err := s.call(ctx, http.MethodPost, "/announcements", `{"title":"The forum moves tonight","all":true}`, &created); err != nil {
		return err
	}
	for stored, moved := int64(0), time.Now(); time.Since(moved) < server.Patience; time.Sleep(25 * time.Millisecond) {
		var progress struct {
			Stored int64
			Done   bool
		}
		if err := s.call(ctx, http.MethodGet, "/announcements/"+created.ID.String(), "", &progress); err != nil || progress.Done {
			return err
		}
		if progress.Stored > stored {
			stored, moved = progress.Stored, time.Now()
		}
	}
	return fmt.Errorf("the announcement has made no progress for %v", server.Patience)
}

// verifyAnnounced checks that the users numbered 1 to count, and no others, have the announcement once.
func (s *site) verifyAnnounced(ctx context.Context, count int64) error {
	table := "notifications WHERE hidden = 0 AND"
	if s.isBaseline() {
		table = "messages WHERE"
	}
	query := fmt.Sprintf("SELECT COUNT(*), COUNT(DISTINCT user_id), COALESCE(MIN(user_id), 0), COALESCE(MAX(user_id), 0) FROM %s type = %d",
		table, model.TypeAnnouncement.BuiltInNumber())
	return s.expect(ctx, "the announcement's items, recipients, first and last", query, rows{{count, count, 1, count}: 1})
}
