package wiring

import (
	"context"
	"errors"

	"tidings/internal/broker/redisstream"
	"tidings/internal/broker/rename"
	"tidings/internal/intake"
	"tidings/internal/redisconn"
)

var errUnsafeTransport = redisconn.ErrUnsuitable

// checkTransport asks whether Redis, if one is set, suits the uses that the settings make of it.
func (s *Stack) checkTransport(ctx context.Context) error {
	if s.Redis == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	if transport, ok := rename.Unwrap(s.Transport).(*redisstream.Transport); ok {
		return transport.Check(ctx)
	}

	check := redisconn.Check
	if s.Config.IntakeList != "" {
		check = intake.Check
	}
	if err := check(ctx, s.Redis); errors.Is(err, redisconn.ErrUnsuitable) {
		return err
	}
	// The transport must not wait for a Redis that it does not use. Those that do use it make the same
	// checks when it answers.
	return nil
}
