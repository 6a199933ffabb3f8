package mail

import (
	"context"
	"sync"
	"time"

	"tidings/configs"
	"tidings/model"
)

const (
	// idleLife is how long a connection is kept for the next mail.
	idleLife = 20 * time.Second
	// outagePause is how long the server is left alone after an outage. Without it, a wrong password would be
	// tried once for each waiting mail, and get the account locked.
	outagePause = 10 * time.Second
)

// Client sends mail through one server, and is safe for concurrent use. It opens a connection only when
// all that it has are busy, so it has at most as many as it has callers.
type Client struct {
	dialer dialer

	mu sync.Mutex
	// idle holds each unused connection, and the timer that will close it.
	idle     map[*connection]*time.Timer
	outage   error
	outageAt time.Time
}

// NewClient returns a Client, which connects when it is first used.
func NewClient(cfg configs.Config) (*Client, error) {
	d, err := newDialer(cfg.SMTPURL, cfg.SMTPCAFile)
	if err != nil {
		return nil, err
	}
	return &Client{dialer: d, idle: map[*connection]*time.Timer{}}, nil
}

// Check fails if the server cannot be reached or signed in to.
func (c *Client) Check(ctx context.Context) error {
	conn, _, err := c.take(ctx)
	if err == nil {
		c.keep(conn)
	}
	return err
}

// Send returns once the server has accepted the mail. Its errors name no address.
func (c *Client) Send(ctx context.Context, m Mail) error {
	content, err := m.encode()
	if err != nil {
		return err
	}
	for {
		conn, reused, err := c.take(ctx)
		if err != nil {
			return err
		}
		at, err := conn.send(ctx, m.From.Address, m.To, content)
		if err == nil {
			c.keep(conn)
			return nil
		}
		conn.quit()
		// Servers close a connection that is idle, or has carried many mails. Nothing was sent, so take another.
		if !reused || at != stepSender {
			return c.failed(ctx, at, err)
		}
	}
}

// Close closes the idle connections.
func (c *Client) Close() {
	var closing sync.WaitGroup
	for conn := c.takeIdle(); conn != nil; conn = c.takeIdle() {
		closing.Go(conn.quit)
	}
	closing.Wait()
}

func (c *Client) take(ctx context.Context) (conn *connection, reused bool, err error) {
	if err := c.recentOutage(); err != nil {
		return nil, false, err
	}
	if conn := c.takeIdle(); conn != nil {
		return conn, true, nil
	}
	conn, err = c.dialer.dial(ctx)
	if err != nil {
		return nil, false, c.failed(ctx, stepConnect, err)
	}
	return conn, false, nil
}

func (c *Client) takeIdle() *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn, timer := range c.idle {
		if timer.Stop() { // Otherwise the timer is closing it.
			delete(c.idle, conn)
			return conn
		}
	}
	return nil
}

func (c *Client) keep(conn *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle[conn] = time.AfterFunc(idleLife, func() {
		c.mu.Lock()
		delete(c.idle, conn)
		c.mu.Unlock()
		conn.quit()
	})
}

// failed classifies an error, and remembers it if it is an outage. One that came in answer to a recipient may
// concern that recipient alone after all, so it does not hold up the others.
func (c *Client) failed(ctx context.Context, at step, cause error) error {
	err := classify(at, cause)
	if model.KindOf(err) == model.Unavailable && at != stepRecipient && ctx.Err() == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.outage, c.outageAt = err, time.Now()
	}
	return err
}

func (c *Client) recentOutage() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.outageAt) < outagePause {
		return c.outage
	}
	return nil
}
