package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/segmentio/kafka-go/sasl"
)

const (
	clientID       = "tidings"
	dialTimeout    = 5 * time.Second
	requestTimeout = 15 * time.Second
	// maxIdleTime is below the time after which load balancers and NATs forget a connection.
	maxIdleTime  = time.Minute
	maxIdleConns = 16
)

// conn is an authenticated connection that carries one request at a time.
type conn struct {
	*protocol.Conn
	newest   map[protocol.ApiKey]int16 // the newest version of each request that the broker takes
	lastUsed time.Time
}

// lane names connections that can stand in for each other. Requests that get no answer have their
// own, where they stay in order and delay nothing else.
type lane struct {
	addr   string
	oneWay bool
}

// pool lends connections. It runs nothing in the background.
type pool struct {
	tls  *tls.Config
	sasl sasl.Mechanism

	mu   sync.Mutex
	idle map[lane][]*conn // nil once closed
}

// call sends a request to one broker and returns the answer.
func call[Response protocol.Message](ctx context.Context, p *pool, addr string, req protocol.Message) (res Response, err error) {
	err = p.do(ctx, lane{addr: addr}, func(c *conn) error {
		msg, err := c.RoundTrip(req)
		res, _ = msg.(Response)
		return err
	})
	return res, err
}

// do runs exchange on a connection, which it closes as soon as ctx ends. The broker may have hung
// up on an idle connection, so a failure on one is followed by a second run on a new one.
func (p *pool) do(ctx context.Context, l lane, exchange func(*conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	run := func(c *conn) error {
		if err := interruptible(limited, c, func() error { return exchange(c) }); err != nil {
			return err
		}
		p.put(l, c)
		return nil
	}
	if c := p.take(l); c != nil && run(c) == nil {
		return nil
	}
	c, err := p.connect(limited, l.addr)
	if err == nil {
		err = run(c)
	}
	if err != nil {
		return fmt.Errorf("kafka broker %s: %w", l.addr, err)
	}
	return nil
}

// interruptible runs f, which uses c. Unless it returns nil, c has been closed.
func interruptible(ctx context.Context, c net.Conn, f func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	err := f()
	if !stop() {
		return ctx.Err()
	}
	if err != nil {
		_ = c.Close()
	}
	return err
}

func (p *pool) take(l lane) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for idle := p.idle[l]; len(idle) > 0; idle = p.idle[l] {
		c := idle[len(idle)-1]
		p.idle[l] = idle[:len(idle)-1]
		if time.Since(c.lastUsed) < maxIdleTime {
			return c
		}
		_ = c.Close()
	}
	return nil
}

func (p *pool) put(l lane, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle == nil || len(p.idle[l]) == maxIdleConns {
		_ = c.Close()
		return
	}
	c.lastUsed = time.Now()
	p.idle[l] = append(p.idle[l], c)
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, idle := range p.idle {
		for _, c := range idle {
			_ = c.Close()
		}
	}
	p.idle = nil
}

// dial opens a socket, with TLS if that is configured.
func (p *pool) dial(ctx context.Context, addr string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if p.tls == nil {
		return dialer.DialContext(ctx, "tcp", addr)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: p.tls}).DialContext(ctx, "tcp", addr)
}

// dialer returns a kafka-go dialer that logs in on the sockets that open gives it.
func (p *pool) dialer(open func(addr string) (net.Conn, error)) *kafkago.Dialer {
	return &kafkago.Dialer{
		ClientID:      clientID,
		SASLMechanism: p.sasl,
		DialFunc:      func(_ context.Context, _, addr string) (net.Conn, error) { return open(addr) },
	}
}

// connect dials, logs in and agrees on request versions.
func (p *pool) connect(ctx context.Context, addr string) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	socket, err := p.dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	var offered []kafkago.ApiVersion
	err = interruptible(ctx, socket, func() error {
		session, err := p.dialer(func(string) (net.Conn, error) { return socket, nil }).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		if offered, err = session.ApiVersions(); err == nil && p.sasl == nil {
			// A listener that wants a login still gives its versions, and hangs up on the next request.
			_, err = protocol.RoundTrip(socket, 4, 0, clientID, &metadata.Request{TopicNames: []string{}})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("handshake (do the TLS and SASL settings match the listener's?): %w", err)
	}
	c := &conn{Conn: protocol.NewConn(socket, clientID), newest: map[protocol.ApiKey]int16{}}
	agreed := map[protocol.ApiKey]int16{}
	for _, v := range offered {
		key := protocol.ApiKey(v.ApiKey)
		agreed[key], c.newest[key] = key.SelectVersion(v.MinVersion, v.MaxVersion), v.MaxVersion
	}
	if c.newest[protocol.Fetch] < fetchVersion {
		_ = c.Close()
		return nil, errors.New("the broker is older than Kafka 2.1")
	}
	c.SetVersions(agreed)
	return c, nil
}
