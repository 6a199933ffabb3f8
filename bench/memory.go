package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tidings/bench/flat"
	"tidings/bench/load"
	"tidings/bench/server"
	"tidings/internal/wait"
	"tidings/model"
)

const (
	idleTargetMB, streamsTargetMB = 50, 300
	// frameRate is the likes a second whose frames are timed.
	frameRate = 100
)

func memoryScenarios() []scenario {
	return []scenario{
		memoryScenario("idle", tidings, idleTargetMB, idle),
		memoryScenario("idle-sqlite", tidingsSQLite, idleTargetMB, idle),
		memoryScenario("streams", tidings, streamsTargetMB, streams),
		memoryScenario("streams-sqlite", tidingsSQLite, streamsTargetMB, streams),
	}
}

// memoryScenario reports the most that the real binary has had resident by the end of a use.
func memoryScenario(name string, d design, target float64, use func(ctx context.Context, s *site, addr string, pid int) (figures, error)) scenario {
	return scenario{name: name, unit: "MB resident, peak", against: againstTarget, lowerIsBetter: true, run: func(ctx context.Context, b *bench) (figures, error) {
		users := int64(b.scaled(10_000))
		return b.onSite(ctx, d, load.Forum{Users: users, Posts: users}, func(s *site) (figures, error) {
			addr, pid, err := s.serveBinary(ctx)
			if err != nil {
				return nil, err
			}
			f, err := use(ctx, s, addr, pid)
			if err != nil {
				return nil, err
			}
			f["baseline"] = target
			_, f["ours"], err = residentMegabytes(pid)
			return f, err
		})
	}}
}

// idle waits for long enough that the listeners have joined, and every poll has come round.
func idle(ctx context.Context, s *site, _ string, _ int) (figures, error) {
	wait.Pause(ctx, 3*s.bench.duration)
	return figures{}, ctx.Err()
}

// streams opens one for each user, and times likes until their frames arrive. It then has every
// stream send a frame at once, which is when they take the most memory.
func streams(ctx context.Context, s *site, addr string, pid int) (figures, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Each user is told of one like, so a stream's first frame is that like's.
	plan := make([]load.Action, s.forum.Posts)
	for i := range plan {
		post := int64(i + 1)
		author := s.forum.Author(post)
		plan[i] = load.Action{Type: model.TypeLike, Actor: author%s.forum.Users + 1, Post: post, Recipient: author}
	}
	tokens, err := s.bench.tokensFor(plan)
	if err != nil {
		return nil, err
	}
	arrivals, err := openStreams(ctx, addr, tokens[:s.forum.Users+1])
	if err != nil {
		return nil, err
	}
	f := figures{"count": float64(s.forum.Users)}
	if f["residentMB.open"], _, err = residentMegabytes(pid); err != nil {
		return nil, err
	}

	generator, err := load.Dial(ctx, []string{addr}, pacedConnections, tokens, plan)
	if err != nil {
		return nil, err
	}
	s.later(generator.Close)
	// The first goes alone, and arrives once the listeners have joined.
	first, err := generator.Saturate(ctx, time.Minute, 1)
	if err == nil {
		_, err = arrivals.await(first)
	}
	if err != nil {
		return nil, err
	}
	sent, due, err := generator.Pace(ctx, frameRate, after(min(2*s.bench.duration, time.Duration(len(plan)/2)*time.Second/frameRate)))
	if err != nil {
		return nil, err
	}
	arrived, err := arrivals.await(sent)
	if err != nil {
		return nil, err
	}
	took := make(delays, len(sent))
	for i := range took {
		took[i] = arrived[i].Sub(due[i])
	}
	slices.Sort(took)
	f["frameMs.p50"], f["frameMs.p99"], f["frameMs.count"] = took.percentile(50), took.percentile(99), float64(len(took))
	if f["residentMB.paced"], _, err = residentMegabytes(pid); err != nil {
		return nil, err
	}

	rest, err := generator.Saturate(ctx, time.Minute, len(plan))
	if err == nil {
		_, err = arrivals.await(rest)
	}
	return f, err
}

// arrivals is indexed by user id. Each gives the time of the user's first notification, and is closed
// without one if the stream breaks.
type arrivals []chan time.Time

// openStreams returns once each user's stream has sent its first summary. They last as long as ctx.
func openStreams(ctx context.Context, addr string, tokens []string) (arrivals, error) {
	all := make(arrivals, len(tokens))
	var opening errgroup.Group
	opening.SetLimit(pacedConnections)
	for user := 1; user < len(tokens); user++ {
		all[user] = make(chan time.Time, 1)
		opening.Go(func() error {
			response, err := get(ctx, "http://"+addr+"/api/v1/notifications/stream", tokens[user]) //nolint:bodyclose // Cancelling ctx does.
			if err != nil {
				return err
			}
			stream := bufio.NewReaderSize(response.Body, 512)
			if err := flat.AwaitFrame(stream, "summary"); err != nil {
				return fmt.Errorf("open a stream: %w", err)
			}
			go func() {
				defer close(all[user])
				if flat.AwaitFrame(stream, "notification") == nil {
					all[user] <- time.Now()
				}
			}()
			return nil
		})
	}
	return all, opening.Wait()
}

// await returns when each action's frame arrived.
func (all arrivals) await(actions []load.Action) ([]time.Time, error) {
	times := make([]time.Time, len(actions))
	for i, a := range actions {
		select {
		case times[i] = <-all[a.Recipient]:
		case <-time.After(server.Patience):
		}
		if times[i].IsZero() {
			return nil, errors.Join(errMismatch, fmt.Errorf("user %d's stream sent no notification", a.Recipient))
		}
	}
	return times, nil
}
