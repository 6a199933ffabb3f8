package redisconn

import (
	"log/slog"
	"sync/atomic"
)

// Outage logs when a repeated operation starts to fail and when it recovers, and nothing between.
type Outage struct {
	logger  *slog.Logger
	failing atomic.Bool
}

// NewOutage returns an Outage whose log lines name the operation.
func NewOutage(logger *slog.Logger, operation string) *Outage {
	return &Outage{logger: logger.With("operation", operation)}
}

// Report takes the result of one try.
func (o *Outage) Report(err error) {
	switch was := o.failing.Swap(err != nil); {
	case err != nil && !was:
		o.logger.Warn("failing; will keep trying", "error", err)
	case err == nil && was:
		o.logger.Info("working again")
	}
}
