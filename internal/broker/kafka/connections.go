package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/sasl"

	"tidings/internal/wait"
)

const (
	clientID       = "tidings"
	dialTimeout    = 5 * time.Second
	requestTimeout = 15 * time.Second
	// maxIdleTime is below the time after which load balancers and NATs forget a connection.
	maxIdleTime = time.Minute
	// throttleLogGap is the least time between two log lines about one quota.
	throttleLogGap = time.Minute
)

var errOldBroker = errors.New("the broker is older than Kafka 2.1")

// traffic is a kind of request that has connections of its own. A broker stops reading from a
// connection that has passed a quota, and that must not delay the other kinds.
type traffic string

const (
	controlTraffic traffic = "control"
	produceTraffic traffic = "produce"
	fetchTraffic   traffic = "fetch"
)

// connections sends requests to brokers, over connections that kafka-go opens and pools.
//
// The caller names the broker. kafka-go would choose it from a cache that cannot be refreshed on
// demand, lists every topic of the cluster, and stays stale once the configured brokers are gone.
type connections struct {
	tls  *tls.Config
	sasl sasl.Mechanism
	log  *slog.Logger

	mu        sync.Mutex
	endpoints map[endpointKey]*endpoint
}

type endpointKey struct {
	addr    string
	traffic traffic
}

// endpoint is one broker, for one kind of traffic.
type endpoint struct {
	addr net.Addr
	pool *kafkago.Transport
	log  *slog.Logger

	mu             sync.Mutex
	throttledUntil time.Time
	throttleLogged time.Time
}

func (c *connections) endpoint(addr string, kind traffic) *endpoint {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := endpointKey{addr, kind}
	if c.endpoints[key] == nil {
		c.endpoints[key] = &endpoint{
			addr: kafkago.TCP(addr),
			log:  c.log.With("broker", addr, "requests", string(kind)),
			pool: &kafkago.Transport{
				Dial: c.dial, DialTimeout: dialTimeout, IdleTimeout: maxIdleTime, ClientID: clientID, SASL: c.sasl,
				// The cache cannot be turned off, so it is kept empty.
				MetadataTopics: []string{}, MetadataTTL: requestTimeout,
			},
		}
	}
	return c.endpoints[key]
}

// dial opens a socket, with TLS if that is configured.
func (c *connections) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if c.tls == nil {
		return dialer.DialContext(ctx, network, addr)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: c.tls}).DialContext(ctx, network, addr)
}

func (c *connections) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.endpoints {
		e.pool.CloseIdleConnections()
	}
}

// client returns a kafka-go client that sends every request to the broker at addr.
func (c *connections) client(addr string) *kafkago.Client {
	e := c.endpoint(addr, controlTraffic)
	return &kafkago.Client{Addr: e.addr, Transport: e}
}

// RoundTrip implements kafkago.RoundTripper.
func (e *endpoint) RoundTrip(ctx context.Context, _ net.Addr, req kafkago.Request) (res kafkago.Response, err error) {
	err = e.do(ctx, func(conn *protocol.Conn) (err error) {
		res, err = conn.RoundTrip(req)
		return err
	})
	return res, err
}

// call sends one of kafka-go's protocol messages, for when its client leaves out a field that we need.
func call[Response protocol.Message](ctx context.Context, c *connections, addr string, req protocol.Message) (Response, error) {
	msg, err := c.endpoint(addr, controlTraffic).RoundTrip(ctx, nil, req)
	res, _ := msg.(Response)
	return res, err
}

// throttle holds back the next requests for as long as the broker has asked. It would not read them
// before then, so they would time out here, be sent again, and be stored twice.
func (e *endpoint) throttle(milliseconds int32) {
	if milliseconds <= 0 {
		return
	}
	pause := time.Duration(milliseconds) * time.Millisecond
	e.mu.Lock()
	defer e.mu.Unlock()
	if until := time.Now().Add(pause); until.After(e.throttledUntil) {
		e.throttledUntil = until
	}
	if time.Since(e.throttleLogged) > throttleLogGap {
		e.throttleLogged = time.Now()
		e.log.Warn("a kafka quota is exceeded; pausing as the broker asks", "pause", pause)
	}
}

func (e *endpoint) throttledFor() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	return time.Until(e.throttledUntil)
}

// do runs use on a connection. The broker may have hung up on an idle one, so if the connection
// turns out to be broken, use runs a second time on a new one.
func (e *endpoint) do(ctx context.Context, use func(*protocol.Conn) error) error {
	for ctx.Err() == nil && e.throttledFor() > 0 {
		wait.Pause(ctx, e.throttledFor())
	}
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	connected, err := e.try(limited, use)
	if err != nil && connected && limited.Err() == nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		e.pool.CloseIdleConnections()
		_, err = e.try(limited, use)
	}
	var network *net.OpError
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil, errors.Is(err, os.ErrDeadlineExceeded):
		e.pool.CloseIdleConnections() // The others are likely to be as dead.
		return fmt.Errorf("kafka broker %s did not answer in time: %w", e.addr, err)
	case errors.As(err, &network) && network.Op == "dial", errors.Is(err, errOldBroker), errors.Is(err, errMalformed):
		return fmt.Errorf("kafka broker %s: %w", e.addr, err)
	default:
		return fmt.Errorf("kafka broker %s (do the TLS and SASL settings match the listener's?): %w", e.addr, err)
	}
}

// try runs use once, and reports whether it got a connection. By the time it returns, use has ended.
func (e *endpoint) try(ctx context.Context, use func(*protocol.Conn) error) (connected bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	// kafka-go runs the exchange on another goroutine, and stops waiting for it when ctx ends.
	var running sync.Mutex
	var started bool
	_, err = e.pool.RoundTrip(ctx, e.addr, &exchange{run: func(conn *protocol.Conn) error {
		running.Lock()
		defer running.Unlock()
		if err := ctx.Err(); err != nil {
			return err
		}
		started = true
		stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
		err := use(conn)
		if !stop() {
			return ctx.Err()
		}
		return err
	}})
	running.Lock()
	defer running.Unlock()
	return started, err
}

// exchange is a protocol.RawExchanger: a message to which kafka-go lends a connection, without
// routing it or answering it from its cache. After an error the connection is closed.
type exchange struct {
	run       func(*protocol.Conn) error
	supported bool
}

func (*exchange) ApiKey() protocol.ApiKey { return protocol.ApiVersions } //nolint:revive // kafka-go's name.

func (x *exchange) Required(versions map[protocol.ApiKey]int16) bool {
	x.supported = versions[protocol.Fetch] >= fetchVersion
	return true
}

func (x *exchange) RawExchange(rw io.ReadWriter) (protocol.Message, error) {
	conn, ok := rw.(*protocol.Conn)
	switch {
	case !ok:
		return nil, fmt.Errorf("kafka-go lent a %T, not a connection", rw)
	case !x.supported:
		return nil, errOldBroker
	default:
		return nil, x.run(conn)
	}
}
