package handler

import (
	"sync"
	"time"

	"tidings/model"
	"tidings/service"
)

// budget shares out something scarce. A user may hold no more than is left free, so however much
// some ask for, the next one finds room. Visitors count as one user, and the forum may take it all.
type budget struct {
	mu          sync.Mutex
	limit, used int
	// held is what each user has taken, with visitors under the id 0. The forum has no share to keep
	// within, so what it takes counts against nobody, not even a user for whom it acts.
	held map[model.ID]int
}

func newBudget(limit int) *budget { return &budget{limit: limit, held: map[model.ID]int{}} }

func (b *budget) take(caller service.Caller, n int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	free := b.limit - b.used
	if n > free {
		return false
	}
	if !caller.Backend {
		if b.held[caller.UserID]+n > free {
			return false
		}
		b.held[caller.UserID] += n
	}
	b.used += n
	return true
}

func (b *budget) give(caller service.Caller, n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= n
	if caller.Backend {
		return
	}
	b.held[caller.UserID] -= n
	if b.held[caller.UserID] == 0 {
		delete(b.held, caller.UserID)
	}
}

// adapt moves a budget of places by how long an answer took.
func (b *budget) adapt(took time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if took > slowAnswer {
		b.limit = max(b.limit-1, minPlaces)
	} else {
		b.limit = min(b.limit+1, maxPlaces)
	}
}
