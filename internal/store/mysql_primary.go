package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
)

// A failover is noticed within one interval, or one timeout if a check was waiting on the old server.
const (
	watchInterval = time.Second
	watchTimeout  = 3 * time.Second
)

// mysqlPrimary keeps all of a Store's connections on one writable server, and moves them in a failover.
//
// A pool alone would not move. Its connections to the old server stay open, and reads on them succeed
// with stale rows. So each new connection asks its server who it is, and two checks run in the
// background. Connections to a server are closed, even in the middle of a query, as soon as it is found
// to be read-only or a new connection reaches another that is writable.
type mysqlPrimary struct {
	// probe keeps no idle connection, so each use shows where new connections go now.
	probe *sql.DB

	mu      sync.Mutex
	current *mysqlServer // nil while no usable server is known.
}

// mysqlServer is a server for as long as it is the primary.
type mysqlServer struct {
	uuid    string
	inUse   context.Context //nolint:containedctx // Its end closes the server's connections.
	abandon context.CancelFunc
}

func (s *mysqlServer) abandoned() bool { return s.inUse.Err() != nil }

// findPrimary connects without the session settings, since an unsupported server would fail on those
// before it could be named.
func findPrimary(ctx context.Context, cfg *mysql.Config) (*mysqlPrimary, error) {
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	p := &mysqlPrimary{probe: sql.OpenDB(connector)}
	p.probe.SetMaxIdleConns(0)
	err = checkVersion(ctx, p.probe)
	if err == nil {
		err = p.check(ctx, p.probe)
	}
	if err != nil {
		return nil, errors.Join(err, p.probe.Close())
	}
	return p, nil
}

// watch runs the background checks until stop is called. The probe finds a new primary even if the old
// one hangs. The pool finds the old one demoted even if no new connection can be made.
func (p *mysqlPrimary) watch(ctx context.Context, pool *sql.DB) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var checks sync.WaitGroup
	checks.Go(func() { p.keepChecking(ctx, p.probe) })
	checks.Go(func() { p.keepChecking(ctx, pool) })
	return func() {
		cancel()
		checks.Wait()
		_ = p.probe.Close() // It has no connection left that could fail to close.
	}
}

func (p *mysqlPrimary) keepChecking(ctx context.Context, db *sql.DB) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		checkCtx, cancel := context.WithTimeout(ctx, watchTimeout)
		_ = p.check(checkCtx, db) // Requests and the readiness check meet the same error, and report it.
		cancel()
	}
}

// check inspects the server behind one of db's connections.
func (p *mysqlPrimary) check(ctx context.Context, db *sql.DB) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		state, err := readServerState(ctx, raw.(driver.QueryerContext)) //nolint:forcetypeassert // The driver's connections all are.
		if err != nil {
			return err
		}
		// An old connection says nothing about where new ones go, so it must not bring its server back.
		if _, pooled := raw.(*primaryConn); pooled && state.problem() == nil {
			return nil
		}
		_, err = p.update(state)
		return err
	})
}

// update makes a usable server the primary and returns it. It abandons the former primary, and likewise
// a primary that is no longer usable.
func (p *mysqlPrimary) update(state serverState) (*mysqlServer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isCurrent := p.current != nil && p.current.uuid == state.uuid
	if err := state.problem(); err != nil {
		if isCurrent {
			p.replace(nil)
		}
		return nil, err
	}
	if !isCurrent {
		inUse, abandon := context.WithCancel(context.Background())
		p.replace(&mysqlServer{uuid: state.uuid, inUse: inUse, abandon: abandon})
	}
	return p.current, nil
}

func (p *mysqlPrimary) replace(next *mysqlServer) {
	if p.current != nil {
		p.current.abandon()
	}
	p.current = next
}

// connector returns a source of connections that last only while their server is the primary.
func (p *mysqlPrimary) connector(cfg *mysql.Config) driver.Connector {
	return primaryConnector{primary: p, cfg: cfg}
}

type primaryConnector struct {
	primary *mysqlPrimary
	cfg     *mysql.Config
}

func (primaryConnector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c primaryConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, closeSocket, err := dialMySQL(ctx, c.cfg)
	if err != nil {
		return nil, err
	}
	state, err := readServerState(ctx, conn)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	server, err := c.primary.update(state)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &primaryConn{driverConn: conn, server: server, forget: context.AfterFunc(server.inUse, closeSocket)}, nil
}

// dialMySQL also returns a way to interrupt the connection from another goroutine, which the driver
// lacks. That does nothing on a network that a program has registered with the driver, whose dialer is
// out of our reach. There, a query that is under way runs until its timeout.
func dialMySQL(ctx context.Context, cfg *mysql.Config) (conn driverConn, closeSocket func(), err error) {
	closeSocket = func() {}
	cfg = cfg.Clone()
	switch cfg.Net {
	case "tcp", "tcp4", "tcp6", "unix":
		cfg.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
			socket, err := new(net.Dialer).DialContext(ctx, network, addr)
			closeSocket = func() { _ = socket.Close() } // It fails only if the driver has closed it first.
			return socket, err
		}
	}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, nil, err
	}
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	conn, ok := opened.(driverConn)
	if !ok {
		return nil, nil, errors.Join(fmt.Errorf("the MySQL driver's %T lacks a method", opened), opened.Close())
	}
	return conn, closeSocket, nil
}

// driverConn is all that database/sql uses of the driver's connection.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// primaryConn is a connection that its pool replaces once its server has been abandoned.
type primaryConn struct {
	driverConn
	server *mysqlServer
	// forget cancels the closing of the socket, which would otherwise keep it in memory.
	forget func() bool
}

// ResetSession is called each time that the pool hands the connection out again.
func (c *primaryConn) ResetSession(ctx context.Context) error {
	if c.server.abandoned() {
		return driver.ErrBadConn
	}
	return c.driverConn.ResetSession(ctx)
}

func (c *primaryConn) Close() error {
	c.forget()
	err := c.driverConn.Close()
	if c.server.abandoned() {
		return nil // The driver could not say goodbye on the closed socket.
	}
	return err
}
