package load

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Generator works through a plan, over connections that it keeps open.
type Generator struct {
	clients []*client
	tokens  []string
	plan    []Action
	sent    int
}

// Dial opens the connections, spread evenly over the addresses. tokens is indexed by user id.
func Dial(ctx context.Context, addrs []string, connections int, tokens []string, plan []Action) (*Generator, error) {
	g := &Generator{tokens: tokens, plan: plan}
	for i := range connections {
		c, err := dial(ctx, addrs[i%len(addrs)])
		if err != nil {
			return nil, errors.Join(err, g.Close())
		}
		g.clients = append(g.clients, c)
	}
	return g, nil
}

// Close closes the connections.
func (g *Generator) Close() (err error) {
	for _, c := range g.clients {
		err = errors.Join(err, c.conn.Close())
	}
	return err
}

// Sent returns all the actions that have been acknowledged.
func (g *Generator) Sent() []Action { return g.plan[:g.sent] }

// Received returns the bytes in the bodies of all the replies so far.
func (g *Generator) Received() (bytes int64) {
	for _, c := range g.clients {
		bytes += c.received
	}
	return bytes
}

// Saturate is a closed loop: each connection sends its next action as soon as the last is answered.
// It stops after the duration or the limit, and returns the actions that it sent.
func (g *Generator) Saturate(ctx context.Context, duration time.Duration, limit int) ([]Action, error) {
	rest := g.plan[g.sent:]
	rest = rest[:min(limit, len(rest))]
	var taken atomic.Int64
	end := time.Now().Add(duration)
	return g.send(ctx, func() (int, bool) {
		if taken.Load() > 0 && time.Now().After(end) {
			return 0, false
		}
		i := int(taken.Add(1)) - 1
		return i, i < len(rest)
	})
}

// Pace is an open loop: actions fall due at a steady rate, however slow the answers are, until stop
// is closed or the plan ends. It returns the actions that it sent and when each was due, so time
// spent waiting for a free connection counts against the server.
func (g *Generator) Pace(ctx context.Context, perSecond int, stop <-chan struct{}) ([]Action, []time.Time, error) {
	size := len(g.plan) - g.sent
	queue := make(chan int, size)
	var due []time.Time
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer close(queue)
		for i, start := 0, time.Now(); i < size; i++ {
			at := start.Add(time.Duration(i) * time.Second / time.Duration(perSecond))
			time.Sleep(time.Until(at))
			due = append(due, at)
			queue <- i
			select {
			case <-stop:
				return
			case <-ctx.Done():
				return
			default:
			}
		}
	}()
	actions, err := g.send(ctx, func() (int, bool) {
		i, ok := <-queue
		return i, ok
	})
	if err != nil {
		return nil, nil, err
	}
	return actions, due, nil
}

// send has every connection send the actions that next hands out, counted from the first unsent one.
func (g *Generator) send(ctx context.Context, next func() (int, bool)) ([]Action, error) {
	rest := g.plan[g.sent:]
	var answered atomic.Int64
	clients, ctx := errgroup.WithContext(ctx)
	for _, c := range g.clients {
		clients.Go(func() error {
			for ctx.Err() == nil {
				i, ok := next()
				if !ok {
					return nil
				}
				if err := c.do(rest[i], g.tokens[rest[i].Actor]); err != nil {
					return err
				}
				answered.Add(1)
			}
			return ctx.Err()
		})
	}
	if err := clients.Wait(); err != nil {
		return nil, err
	}
	g.sent += int(answered.Load())
	return rest[:answered.Load()], nil
}
