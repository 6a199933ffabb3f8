//go:build integration

package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
	"tidings/model"
)

func TestAnUnsupportedServerIsRefusedByName(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *servers.MySQLServer{"MySQL 5.7": servers.MySQL57, "MariaDB": servers.MariaDB} {
		t.Run(name, func(t *testing.T) {
			_, err := Open(t.Context(), Options{MySQLDSN: start(t).DSN, Pool: 2})
			assert.ErrorContains(t, err, "the server is "+name)
			assert.ErrorContains(t, err, "needs MySQL 8.0.20 or later")
		})
	}
}

func TestServerSettings(t *testing.T) {
	t.Parallel()
	server := servers.MySQL(t, "--max-allowed-packet=4M", "--binlog-format=MIXED")
	opts := Options{MySQLDSN: server.DSN, Pool: 4}
	admin, err := sql.Open("mysql", server.DSN)
	require.NoError(t, err)
	defer admin.Close()

	for _, c := range []struct{ variable, bad, good, message string }{
		{"binlog_format", "STATEMENT", "MIXED", "binlog_format=STATEMENT"},
		{"max_allowed_packet", "1048576", "4194304", "max_allowed_packet=1048576, which is too small: set it to 4194304"},
		{"read_only", "ON", "OFF", "read-only"},
	} {
		t.Run("a bad "+c.variable+" is refused", func(t *testing.T) {
			_, err := admin.ExecContext(t.Context(), "SET GLOBAL "+c.variable+" = "+c.bad)
			require.NoError(t, err)
			_, err = Open(t.Context(), opts)
			assert.ErrorContains(t, err, c.message)
			_, err = admin.ExecContext(t.Context(), "SET GLOBAL "+c.variable+" = "+c.good)
			require.NoError(t, err)
		})
	}

	s := migrated(t, opts)
	// Escaping doubles every quote.
	quotes := func(n int) []byte { return bytes.Repeat([]byte(`"`), n) }

	t.Run("many events fit the smallest packet", func(t *testing.T) {
		within(t, s.Act, func(tx *Tx) {
			for range 200 {
				tx.Append(Record{Topic: "like", Value: quotes(60 << 10)})
			}
		})
		within(t, s.Read, func(tx *Tx) {
			records, _ := tx.RecordsAfter(0)
			assert.Len(t, records, 200)
		})
	})

	t.Run("large rows fit", func(t *testing.T) {
		sizes := []int{500 << 10, 1 << 20, 1 << 20, 500 << 10, 3 << 20}
		within(t, s.Write, func(tx *Tx) {
			for i, size := range sizes {
				tx.Enqueue(model.Job{Queue: "large", Origin: strconv.Itoa(i), Payload: quotes(size)})
			}
		})
		within(t, s.Read, func(tx *Tx) {
			var stored []int
			for _, payload := range tx.LivePayloads("large", len(sizes)) {
				stored = append(stored, bytes.Count(payload, []byte(`"`)))
			}
			assert.ElementsMatch(t, sizes, stored)
		})
	})

	t.Run("many keys fit", func(t *testing.T) {
		keys := make([]model.DeliveryKey, 80_000) // Over 4 MiB of digits.
		for i := range keys {
			id := model.ID(1<<62 + i)
			keys[i] = model.DeliveryKey{ActorID: id, UserID: id, Kind: 1, SubjectID: id}
		}
		within(t, s.Write, func(tx *Tx) {
			tx.Deliveries.Add(model.Delivery{DeliveryKey: keys[0]})
			tx.Deliveries.Add(model.Delivery{DeliveryKey: keys[len(keys)-1]})
		})
		within(t, s.View, func(tx *Tx) { assert.Len(t, tx.Deliveries.GetAll(keys), 2) })
	})

	t.Run("a value that can never fit is no outage", func(t *testing.T) {
		err := s.Write(t.Context(), func(tx *Tx) error {
			tx.Enqueue(model.Job{Queue: "large", Origin: "too large", Payload: quotes(5 << 20)})
			return nil
		})
		assert.ErrorContains(t, err, "max_allowed_packet")
		assert.Equal(t, model.Internal, model.KindOf(err))
	})
}

// To the server, a transaction that sends nothing more is the same as one of a frozen process.
func TestAFrozenProcessHoldsALockOnlyOnce(t *testing.T) {
	t.Parallel()
	for name, lock := range map[string]func(tx *Tx){
		"the head": func(tx *Tx) { tx.Head() },
		"an inbox": func(tx *Tx) { tx.Inbox(1) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opts := place(t)
			require.NotEmpty(t, opts.MySQLDSN, "export the servers of `scripts/services env`")
			live, frozen := migrated(t, opts), connect(t, opts)
			within(t, live.Write, func(tx *Tx) { tx.Inbox(1).Seq++ })

			const transactions = 4
			var sent, holders atomic.Int64
			frozen.Trace(func(_ context.Context, text string, _ []any) {
				if strings.Contains(text, "FOR UPDATE") {
					sent.Add(1)
				}
			})
			untilResumed, resume := context.WithCancel(t.Context())
			var writers sync.WaitGroup
			defer writers.Wait()
			defer resume()
			for range transactions {
				writers.Go(func() {
					assert.Error(t, frozen.Write(untilResumed, func(tx *Tx) error {
						lock(tx)
						if tx.err == nil {
							holders.Add(1)
						}
						<-untilResumed.Done()
						return errors.New("resumed")
					}))
				})
			}
			testenv.Await(t, "all to ask for the lock", func() bool { return sent.Load() == transactions && holders.Load() > 0 })

			start := time.Now()
			within(t, live.Write, lock)
			t.Logf("the live process waited %s", time.Since(start))
			assert.EqualValues(t, 1, holders.Load())
		})
	}
}

func TestAWaitForALockOutlastsTheServersTimeout(t *testing.T) {
	t.Parallel()
	opts := place(t)
	worker, sweeper := migrated(t, opts), connect(t, opts)
	var tries atomic.Int64
	sweeper.Trace(func(context.Context, string, []any) { tries.Add(1) })
	awaited := make(chan error, 1)
	within(t, worker.Write, func(tx *Tx) {
		tx.BeginDelivery()
		tx.Inbox(1)
		go func() { awaited <- sweeper.AwaitDeliveries(t.Context()) }()
		testenv.Await(t, "a second try", func() bool {
			tx.LikesBy(1, 1) // The server would drop a silent transaction.
			require.Empty(t, awaited, "the delivery is still under way")
			return tries.Load() > 1
		})
	})
	assert.NoError(t, testenv.Receive(t, awaited))
}
