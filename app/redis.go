package app

import (
	"context"

	"tidings/internal/broker/redisstream"
)

var errUnsafeTransport = redisstream.ErrUnsafe

// checkTransport asks whether the broker is set up to keep what it acknowledges.
func (s *Stack) checkTransport(ctx context.Context) error {
	redis, ok := s.Transport.(*redisstream.Transport)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	return redis.Check(ctx)
}
