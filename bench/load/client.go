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
}

func dial(ctx context.Context, addr string) (*client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return &client{conn: conn, reader: bufio.NewReader(conn)}, nil
}

// do fails unless the reply is a success.
func (c *client) do(a Action, token string) error {
	start, id, end, body := "PUT /api/v1/posts/", a.Post, "/like", ""
	switch a.Type {
	case model.TypeFollow:
		start, id, end = "PUT /api/v1/users/", a.Recipient, "/follow"
	case model.TypeComment:
		start, end, body = "POST /api/v1/posts/", "/comments", `{"content":"`+Content+`"}`
	case model.TypeReply:
		start, end, body = "POST /api/v1/posts/", "/comments", `{"content":"`+Content+`","parentId":`+strconv.FormatInt(a.Post, 10)+`}`
	default:
	}
	c.request = fmt.Appendf(c.request[:0],
		"%s%d%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		start, id, end, token, len(body), body)
	if err := c.conn.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		return err
	}
	if _, err := c.conn.Write(c.request); err != nil {
		return err
	}
	if err := c.readReply(); err != nil {
		return fmt.Errorf("%s%d%s: %w", start, id, end, err)
	}
	return nil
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
	_, err = c.reader.Discard(length)
	return err
}
