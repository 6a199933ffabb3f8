package producer

import (
	"errors"
	"iter"
	"slices"

	"tidings/internal/broker"
)

func isRefusal(err error) bool {
	return errors.Is(err, broker.ErrRefused) || errors.Is(err, broker.ErrUnknownTopic)
}

// failedParts publishes a batch, in order, and yields each part that fails. A broker does not say
// which record it refuses, and that one must not fail the others, so a refused part is halved until
// the record stands alone.
func failedParts[T any](batch []T, publish func(part []T) error) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for parts := [][]T{batch}; len(parts) > 0; {
			part := parts[0]
			parts = parts[1:]
			switch err := publish(part); {
			case isRefusal(err) && len(part) > 1:
				parts = slices.Insert(parts, 0, part[:len(part)/2], part[len(part)/2:])
			case err != nil && !yield(part, err):
				return
			}
		}
	}
}
