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

// written is where a character's first sample comment is, for others to answer.
type written struct {
	post int64
	id   string
}

// seed registers the characters and their posts, and plays the opening conversation.
func (f *forum) seed(ctx context.Context, url string) error {
	f.url = url
	for _, p := range people {
		user := map[string]any{"username": p.Username, "displayName": p.DisplayName, "avatarUrl": "/demo/avatars/" + fmt.Sprint(p.ID)}
		if err := f.put(ctx, backend, fmt.Sprintf("/users/%d", p.ID), user); err != nil {
			return err
		}
	}
	for _, p := range posts {
		post := map[string]any{"authorId": p.ID, "title": p.Title, "url": fmt.Sprintf("/#/posts/%d/{commentId}", p.ID)}
		if err := f.put(ctx, backend, fmt.Sprintf("/posts/%d", p.ID), post); err != nil {
			return err
		}
	}
	var previous string
	for _, r := range remarks {
		if !r.answers {
			previous = ""
		}
		id, err := f.comment(ctx, r.author, r.post, previous, r.content)
		if err != nil {
			return err
		}
		previous = id
		if _, ok := f.firstComments[r.author]; !ok {
			f.firstComments[r.author] = written{r.post, id}
		}
	}
	for i, p := range people {
		// Only the last few like a post, which leaves the first ones something to do later.
		others := everyoneBut(p.ID)
		for _, fan := range others[1+(i+1)%3:] {
			if err := f.put(ctx, fan.ID, fmt.Sprintf("/posts/%d/like", p.ID), nil); err != nil {
				return err
			}
		}
		if err := f.put(ctx, others[i%3].ID, fmt.Sprintf("/users/%d/follow", p.ID), nil); err != nil {
			return err
		}
		if err := f.awardBadge(ctx, p.ID, p.phrases.badge); err != nil {
			return err
		}
	}
	return nil
}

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

// act plays one turn. Seven actions and five actors share no factor, so every pairing comes up.
func (f *forum) act(ctx context.Context, visitor int64, turn int) error {
	others := everyoneBut(visitor)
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
