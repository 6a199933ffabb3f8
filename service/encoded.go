package service

import (
	"encoding/json"
	"runtime"

	"tidings/internal/store"
	"tidings/model"
)

// Encoded is a T as JSON. The answers that are asked for most are cached in this form, which is small and
// ready to send.
type Encoded[T any] []byte

// JSON returns the bytes, which must not be changed.
func (e Encoded[T]) JSON() []byte { return e }

// encoders bounds how many answers are being encoded. The reads of one snapshot all get here together, and
// encoding a large page takes several times its size in memory.
var encoders = make(chan struct{}, 2*runtime.GOMAXPROCS(0))

// Cached returns the JSON of what compute returns, from the cache if it can. See store.Tx.Answer for what
// compute may depend on.
func Cached[T any](tx *store.Tx, id model.ID, question string, compute func() (T, error)) (Encoded[T], error) {
	return tx.Answer(id, question, func() ([]byte, error) {
		answer, err := compute()
		if err != nil {
			return nil, err
		}
		encoders <- struct{}{}
		defer func() { <-encoders }()
		return json.Marshal(answer)
	})
}
