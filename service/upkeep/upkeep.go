// Package upkeep is what an operator does to the stored data: checking and repairing its counters,
// readying it after a restore, and asking how much work is waiting. None of it needs a running server.
package upkeep

import (
	"context"

	"tidings/internal/store"
)

// Service is safe for concurrent use.
type Service struct {
	store   *store.Store
	backlog func(ctx context.Context) (int64, error)
}

// New returns a Service. backlog counts the accepted events that have not reached the inbox's group yet.
func New(s *store.Store, backlog func(ctx context.Context) (int64, error)) *Service {
	return &Service{store: s, backlog: backlog}
}
