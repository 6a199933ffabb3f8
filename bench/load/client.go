package load

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"strconv"
	"time"

	"tidings/model"
)

// Content is the text of every comment.
const Content = "Thanks for writing this up. I tried the second approach last week, and it worked as you describe."

const requestTimeout = 30 * time.Second

// client is one persistent connection. It speaks just enough HTTP for the benchmark's requests,
// because net/http's client would take a large share of the cores from the server.
type client struct {
	conn    net.Conn
	reader  *bufio.Reader
	request []byte
	// received counts the bytes of the replies' bodies.
	received int64
}

func dial(ctx context.Context, addr string) (*client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return &client{conn: conn, reader: bufio.NewReaderSize(conn, 32<<10)}, nil
}

// do fails unless the reply is a success.
func (c *client) do(a Action, token string) error {
	request, body := appendRequest(c.request[:0], a)
	target := len(request)
	c.request = fmt.Appendf(request, " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		token, len(body), body)
	if err := c.conn.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		return err
	}
	if _, err := c.conn.Write(c.request); err != nil {
		return err
	}
	if err := c.readReply(); err != nil {
		return fmt.Errorf("%s: %w", c.request[:target], err)
	}
	return nil
}

// appendRequest appends the method and the path of a request, and returns its body.
func appendRequest(request []byte, a Action) (_ []byte, body string) {
	const content = `{"content":"` + Content + `"`
	switch {
	case a.Page != NoPage:
		return appendPage(request, a)
	case a.Type == model.TypeFollow:
		return appendPath(request, "PUT /api/v1/users/", a.Recipient, "/follow"), ""
	case a.Type == model.TypeComment:
		return appendPath(request, "POST /api/v1/posts/", a.Post, "/comments"), content + "}"
	case a.Type == model.TypeReply:
		return appendPath(request, "POST /api/v1/posts/", a.Post, "/comments"), content + `,"parentId":` + strconv.FormatInt(a.Post, 10) + "}"
	default:
		return appendPath(request, "PUT /api/v1/posts/", a.Post, "/like"), ""
	}
}

func (c *client) readReply() error {
	line, err := c.reader.ReadSlice('\n')
	if err != nil {
		return err
	}
	refusal, length := "", 0
	if !bytes.HasPrefix(line, []byte("HTTP/1.1 2")) {
		refusal = string(bytes.TrimSpace(line))
	}
	for len(line) > len("\r\n") {
		if line, err = c.reader.ReadSlice('\n'); err != nil {
			return err
		}
		if value, ok := bytes.CutPrefix(line, []byte("Content-Length:")); ok {
			if length, err = strconv.Atoi(string(bytes.TrimSpace(value))); err != nil {
				return err
			}
		}
	}
	if refusal != "" {
		body, _ := c.reader.Peek(length)
		return fmt.Errorf("%s: %s", refusal, body)
	}
	c.received += int64(length)
	_, err = c.reader.Discard(length)
	return err
}
