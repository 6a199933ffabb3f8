package broker

import (
	"context"
	"errors"
)

// LagOnAvailable is Admin.Lag, but leaves out the topics that do not exist or are closed to us.
func LagOnAvailable(ctx context.Context, admin Admin, group string, topics []string) ([]Lag, error) {
	lags, err := admin.Lag(ctx, group, topics)
	if !isUnavailable(err) {
		return lags, err
	}
	for _, topic := range topics {
		onTopic, err := admin.Lag(ctx, group, []string{topic})
		if err != nil && !isUnavailable(err) {
			return nil, err
		}
		lags = append(lags, onTopic...)
	}
	return lags, nil
}

func isUnavailable(err error) bool {
	return errors.Is(err, ErrUnknownTopic) || errors.Is(err, ErrTopicBlocked)
}
