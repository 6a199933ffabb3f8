package redisstream

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"tidings/internal/broker"
)

// Owner implements broker.Owners. A group has one owner, whatever topics it reads.
func (t *Transport) Owner(ctx context.Context, group string, _ []string) (string, error) {
	owner, err := t.client.HGet(ctx, t.ownersKey(), group).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return "", fmt.Errorf("ask Redis for the database of group %q: %w", group, err)
	}
	return owner, nil
}

// TakeOver implements broker.Owners.
func (t *Transport) TakeOver(ctx context.Context, group string, _ []string, database string) error {
	keys := []string{t.ownersKey(), t.membersKey(group), t.leasesKey(group)}
	taken, err := takeOverScript.Run(ctx, t.client, keys, group, database).Bool()
	if err != nil {
		return fmt.Errorf("take over group %q: %w", group, err)
	}
	if !taken {
		return broker.ErrGroupActive
	}
	return nil
}
