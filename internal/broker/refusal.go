package broker

import (
	"errors"
	"iter"
	"slices"
)

// IsRefusal reports whether the broker answered, and would give the same records the same answer again.
func IsRefusal(err error) bool {
	return errors.Is(err, ErrRefused) || errors.Is(err, ErrUnknownTopic)
}

// FailedParts publishes a batch, in order, and yields each part that fails. A broker does not say
// which record it refuses, and that one must not fail the others, so a refused part is halved until
// the record stands alone.
func FailedParts[T any](batch []T, publish func(part []T) error) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for parts := [][]T{batch}; len(parts) > 0; {
			part := parts[0]
			parts = parts[1:]
			switch err := publish(part); {
			case IsRefusal(err) && len(part) > 1:
				parts = slices.Insert(parts, 0, part[:len(part)/2], part[len(part)/2:])
			case err != nil && !yield(part, err):
				return
			}
		}
	}
}
