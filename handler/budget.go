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
	held        map[model.ID]int
}

func newBudget(limit int) *budget { return &budget{limit: limit, held: map[model.ID]int{}} }

func (b *budget) take(caller service.Caller, n int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	free := b.limit - b.used
	if n > free || !caller.Backend && b.held[caller.UserID]+n > free {
		return false
	}
	b.used += n
	b.held[caller.UserID] += n
	return true
}

func (b *budget) give(caller service.Caller, n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= n
	if b.held[caller.UserID] -= n; b.held[caller.UserID] == 0 {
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
