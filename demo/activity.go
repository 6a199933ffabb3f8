package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// The characters start briskly, so that the bell moves at once, and slow down,
// so that a demo left running stays readable.
const (
	firstPause   = 2 * time.Second
	longestPause = time.Minute
)

// keepActive has the other characters pay attention to whoever signed in last,
// until ctx ends. It follows seed, and stays still until the first sign-in.
func (f *forum) keepActive(ctx context.Context, log *slog.Logger) {
	var (
		visitor int64
		pause   time.Duration
		next    <-chan time.Time
		turns   = map[int64]int{}
	)
	for {
		select {
		case <-ctx.Done():
			return
		case id := <-f.signIns:
			if id == visitor {
				continue // The page has only renewed its token.
			}
			visitor, pause = id, firstPause
		case <-next:
			// The visitor may have deleted the comment that a character wants to answer.
			if err := f.act(ctx, visitor, turns[visitor]); err != nil && !errors.Is(err, context.Canceled) {
				log.Info("a sample character skipped a turn", "reason", err)
			}
			turns[visitor]++
			pause = min(pause*5/4, longestPause)
		}
		next = time.After(pause)
	}
}

// act plays one turn. A character that somebody has signed in as never acts by itself again, or words
// would appear under their name that they did not write. Seven actions share no factor with any smaller
// number of actors, so every pairing comes up.
func (f *forum) act(ctx context.Context, visitor int64, turn int) error {
	others := slices.DeleteFunc(everyoneBut(visitor), func(p person) bool {
		_, taken := f.taken.Load(p.ID)
		return taken
	})
	if len(others) == 0 {
		return nil
	}
	actor := others[turn%len(others)]
	theirs := f.firstComments[visitor]
	pick := func(lines []string) string { return lines[turn%len(lines)] }

	var err error
	switch turn % 7 {
	case 0:
		_, err = f.comment(ctx, actor.ID, theirs.post, theirs.id, pick(actor.phrases.replies))
	case 1:
		err = f.put(ctx, actor.ID, fmt.Sprintf("/posts/%d/like", visitor), nil)
	case 2:
		_, err = f.comment(ctx, actor.ID, actor.ID, "", fmt.Sprintf(pick(actor.phrases.mentions), people[visitor-1].Username))
	case 3:
		err = f.put(ctx, actor.ID, fmt.Sprintf("/users/%d/follow", visitor), nil)
	case 4, 6:
		err = f.put(ctx, actor.ID, "/comments/"+theirs.id+"/like", nil)
	case 5:
		_, err = f.comment(ctx, actor.ID, visitor, "", pick(actor.phrases.comments))
	}
	return err
}

func everyoneBut(id int64) []person {
	return slices.DeleteFunc(slices.Clone(people), func(p person) bool { return p.ID == id })
}
