package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// backend is the caller that is no user: the forum itself.
const backend int64 = 0

// call uses the API as any forum's backend would: over HTTP, with the service
// key, and with X-User-Id to act for a user. It returns the reply's body.
func (f *forum) call(ctx context.Context, user int64, method, path string, body map[string]any) (json.RawMessage, error) {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, f.url+"/api/v1"+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+f.cfg.ServiceKey[0])
	request.Header.Set("Content-Type", "application/json")
	if user != backend {
		request.Header.Set("X-User-Id", strconv.FormatInt(user, 10))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer, nil
}

func (f *forum) put(ctx context.Context, user int64, path string, body map[string]any) error {
	_, err := f.call(ctx, user, http.MethodPut, path, body)
	return err
}

// awardBadge sends an event of the forum's own type. It has no actor and is about no post.
func (f *forum) awardBadge(ctx context.Context, owner int64, badge string) error {
	data := map[string]any{"badge": badge, "owner": owner}
	event := map[string]any{"topic": badgeType.Name, "entityUserId": owner, "data": data}
	_, err := f.call(ctx, backend, http.MethodPost, "/events", event)
	return err
}

// comment answers the comment parentID, or the post if that is empty. It returns the new comment's id.
func (f *forum) comment(ctx context.Context, user, post int64, parentID, content string) (string, error) {
	body := map[string]any{"content": content}
	if parentID != "" {
		body["parentId"] = parentID
	}
	answer, err := f.call(ctx, user, http.MethodPost, fmt.Sprintf("/posts/%d/comments", post), body)
	if err != nil {
		return "", err
	}
	var created struct{ ID string }
	err = json.Unmarshal(answer, &created)
	return created.ID, err
}
