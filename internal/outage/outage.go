// Package outage keeps a loop that retries from flooding the log.
package outage

import (
	"context"
	"log/slog"
	"sync/atomic"
)

// Log logs when a repeated operation starts to fail and when it recovers, and nothing between.
type Log struct {
	logger  *slog.Logger
	failing atomic.Bool
}

// New returns a Log whose lines name the operation.
func New(logger *slog.Logger, operation string) *Log {
	return &Log{logger: logger.With("operation", operation)}
}

// Report takes the result of one try.
func (l *Log) Report(err error) {
	switch was := l.failing.Swap(err != nil); {
	case err != nil && !was:
		l.logger.Warn("failing; will keep trying", "error", err)
	case err == nil && was:
		l.logger.Info("working again")
	}
}

// ReportContext is Report, unless ctx has ended: a try that was called off says nothing.
func (l *Log) ReportContext(ctx context.Context, err error) {
	if ctx.Err() == nil {
		l.Report(err)
	}
}
