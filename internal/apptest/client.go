package apptest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/handler"
	"tidings/handler/token"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/upkeep"
)

// Patience is how long a test waits for something that should happen.
const Patience = 60 * time.Second

// Body is a JSON object.
type Body = map[string]any

// Client calls a server's API as one caller. Its methods fail the test on anything unexpected.
type Client struct {
	URL    string
	Header http.Header
	t      testing.TB
	cfg    configs.Config
	http   *http.Client
}

// NewClient returns a client that calls as the forum.
func NewClient(t testing.TB, url string, cfg configs.Config) Client {
	c := Client{URL: url, Header: http.Header{}, t: t, cfg: cfg}
	c.http = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: Patience}
	t.Cleanup(c.http.CloseIdleConnections)
	return c.Forum()
}

// In returns a client whose failures are those of a subtest.
func (c Client) In(t testing.TB) Client {
	c.t = t
	return c
}

// Through returns a client that reaches the API at another URL, by the transport.
func (c Client) Through(url string, transport http.RoundTripper) Client {
	c.URL, c.http = url, &http.Client{Transport: transport, Timeout: Patience}
	return c
}

// With returns a client that also sends the header, or no longer sends it if the value is empty.
func (c Client) With(name, value string) Client {
	if c.Header = c.Header.Clone(); value == "" {
		c.Header.Del(name)
	} else {
		c.Header.Set(name, value)
	}
	return c
}

// Forum returns a client that calls with the service key.
func (c Client) Forum() Client {
	return c.With("X-User-Id", "").With("Authorization", "Bearer "+c.cfg.ServiceKey[0])
}

// As returns a client that calls with a user's token.
func (c Client) As(user model.ID) Client {
	signed, err := token.NewKeys(c.cfg.JWTSecret).Sign(user, token.API, time.Now().Add(time.Hour))
	require.NoError(c.t, err)
	return c.With("X-User-Id", "").With("Authorization", "Bearer "+signed)
}

// Reply is a response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	t      testing.TB
}

// Into decodes the body.
func (r Reply) Into(value any) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal(r.Body, value), "%s", r.Body)
}

// Code returns the code of an error.
func (r Reply) Code() string {
	var problem struct{ Code string }
	r.Into(&problem)
	return problem.Code
}

// Try is Send for a path under the API's prefix.
func (c Client) Try(method, path string, body any) Reply {
	c.t.Helper()
	return c.Send(method, handler.Prefix+path, body)
}

// Send sends a request, and checks the reply against the OpenAPI file. A string body goes as it is, an
// io.Reader in chunks, and any other but nil as JSON.
func (c Client) Send(method, path string, body any) Reply {
	c.t.Helper()
	return c.finish(c.start(method, path, body)) //nolint:bodyclose // finish does.
}

func (c Client) start(method, path string, body any) *http.Response {
	c.t.Helper()
	var content io.Reader
	switch body := body.(type) {
	case nil:
	case string:
		content = strings.NewReader(body)
	case io.Reader:
		content = io.NopCloser(body) // This hides its length.
	default:
		encoded, err := json.Marshal(body)
		require.NoError(c.t, err)
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, content)
	require.NoError(c.t, err)
	request.Header = c.With("Content-Type", "application/json").Header
	response, err := c.http.Do(request)
	require.NoError(c.t, err)
	return response
}

func (c Client) finish(response *http.Response) Reply {
	c.t.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	request, reply := response.Request, Reply{Status: response.StatusCode, Header: response.Header, Body: body, t: c.t}
	require.NoError(c.t, conform(c.t.Context(), request, reply), "%s %s answered %d, against openapi.yaml", request.Method, request.URL.Path, reply.Status)
	return reply
}

// Do is Try for a request that must succeed.
func (c Client) Do(method, path string, body any) Reply {
	c.t.Helper()
	reply := c.Try(method, path, body)
	require.Less(c.t, reply.Status, http.StatusMultipleChoices, "%s %s: %s", method, path, reply.Body)
	return reply
}

// Get reads a path, written as for fmt.Sprintf.
func Get[T any](c Client, path string, args ...any) (value T) {
	c.t.Helper()
	c.Do(http.MethodGet, fmt.Sprintf(path, args...), nil).Into(&value)
	return value
}

// All reads every page of a list. The path must end in ? or &.
func All[T any](c Client, path string) (items []T) {
	c.t.Helper()
	for page := (service.Page[T]{}); ; {
		page = Get[service.Page[T]](c, "%slimit=100&cursor=%s", path, page.NextCursor)
		if items = append(items, page.Items...); page.NextCursor == "" {
			return items
		}
	}
}

// Register registers users, each named "u" and their id.
func (c Client) Register(users ...model.ID) {
	c.t.Helper()
	for _, user := range users {
		c.Forum().Do(http.MethodPut, "/users/"+user.String(), Body{"username": "u" + user.String()})
	}
}

// Publish registers a public post, titled "Post" and its id.
func (c Client) Publish(post, author model.ID) {
	c.t.Helper()
	c.Forum().Do(http.MethodPut, "/posts/"+post.String(), Body{"authorId": author, "title": "Post " + post.String()})
}

// Comment comments on a post, or replies to a parent that is not 0.
func (c Client) Comment(post, parent model.ID, content string) (comment forum.Comment) {
	c.t.Helper()
	c.Do(http.MethodPost, "/posts/"+post.String()+"/comments", Body{"content": content, "parentId": parent}).Into(&comment)
	return comment
}

// Settle waits until all that was accepted has reached the inboxes.
func (c Client) Settle() {
	c.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(10 * time.Millisecond) {
		status := Get[upkeep.Status](c.Forum(), "/admin/status")
		if status.Pending != nil && *status.Pending == 0 {
			return
		}
		require.True(c.t, time.Now().Before(deadline), "delivery did not settle: %s", c.Forum().Do(http.MethodGet, "/admin/status", nil).Body)
	}
}

// Inbox settles, and returns all of a user's notifications. It checks that the summary counts them exactly.
func (c Client) Inbox(user model.ID) []inbox.Notification {
	c.t.Helper()
	c.Settle()
	items := All[inbox.Notification](c.As(user), "/notifications?")
	total, unread := map[model.Type]int64{}, map[model.Type]int64{}
	for _, item := range items {
		if total[item.Type]++; !item.Read {
			unread[item.Type]++
		}
	}
	for t, counts := range Get[inbox.Summary](c.As(user), "/notifications/summary").Types {
		require.Equal(c.t, [2]int64{total[t], unread[t]}, [2]int64{counts.Total, counts.Unread}, "total and unread %s items of user %d", t, user)
	}
	return items
}
