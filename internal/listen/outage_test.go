//go:build integration

package listen_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/go-sql-driver/mysql"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/consumer"
	"tidings/event"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/wake"
)

func TestLosingMySQLMakesNoDeadLetters(t *testing.T) {
	dsn := testenv.MySQLDSN(t)
	require.NotEmpty(t, dsn, "export TIDINGS_MYSQL_DSN")
	cfg, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "mysql", "127.0.0.1:0", cfg.Addr)
	require.NoError(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	cfg.Addr = proxy.Listen

	bus := wake.New(nil, "", slog.New(slog.DiscardHandler))
	s, err := store.Open(t.Context(), store.Options{MySQLDSN: cfg.FormatDSN(), Pool: 8, Notify: bus.Notify})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	_, err = s.Migrate(t.Context())
	require.NoError(t, err)
	f := fixtureOn(t, s, bus)

	const count, keys = 300, 10
	cut := make(chan struct{})
	var got [2]recorder
	var waiting, failed [2]atomic.Bool
	listeners := []consumer.Listener{{Group: "serial"}, {Group: "pooled", Concurrency: 4}}
	for i := range listeners {
		listeners[i].Retry = consumer.Retry{Attempts: 1}
		listeners[i].Handle = func(ctx context.Context, e event.Event) error {
			if e.EntityID == count/2 {
				waiting[i].Store(true)
				<-cut
			}
			if err := s.Read(ctx, func(tx *store.Tx) error { tx.Head(); return nil }); err != nil {
				failed[i].Store(true)
				return err
			}
			return got[i].one(ctx, e)
		}
	}
	f.useRedis() // It keeps the part of a batch that came before the cut from being repeated.
	f.publish(numbered(0, count, keys)...)
	f.start(listeners...)
	testenv.Await(t, "both to be half-way", func() bool { return waiting[0].Load() && waiting[1].Load() })
	proxy.Stop()
	close(cut)
	testenv.Await(t, "both to fail", func() bool { return failed[0].Load() && failed[1].Load() })
	require.NoError(t, proxy.Start())

	for i, l := range listeners {
		got[i].await(t, count)
		assert.Empty(t, f.settle(l.Group))
		got[i].assertOnceInOrder(t, count, keys)
	}
}
