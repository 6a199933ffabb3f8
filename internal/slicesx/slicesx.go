// Package slicesx holds what package slices lacks.
package slicesx

// Map converts each element. The result is never nil, so JSON shows an empty list as [].
func Map[A, B any](from []A, convert func(A) B) []B {
	to := make([]B, len(from))
	for i, a := range from {
		to[i] = convert(a)
	}
	return to
}
