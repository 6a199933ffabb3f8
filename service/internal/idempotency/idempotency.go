// Package idempotency makes a repeated request, known by its Idempotency-Key, return its first answer.
package idempotency

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// KeyLife is how long a key is remembered.
const KeyLife = 24 * time.Hour

// Request is a key and a digest of what was asked with it. The zero Request has no key.
type Request struct {
	key    model.IdempotencyKey
	digest int64
}

// NewRequest digests a request's parts, which must between them say what it asks.
func NewRequest(caller service.Caller, parts ...any) (Request, error) {
	if caller.IdempotencyKey == "" {
		return Request{}, nil
	}
	encoded, err := json.Marshal(parts)
	request := Named(fmt.Sprintf("%d/%s", caller.UserID, caller.IdempotencyKey))
	request.digest, _ = Digest(encoded)
	return request, err
}

// Named returns a Request of the server's own, for work that only one process should do.
func Named(name string) Request {
	high, low := Digest([]byte(name))
	return Request{key: model.IdempotencyKey{High: high, Low: low}}
}

// Digest returns two positive hashes of 63 bits. They are stored, so they must never change.
func Digest(data []byte) (high, low int64) {
	sum := sha256.Sum256(data)
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1), int64(binary.BigEndian.Uint64(sum[8:]) >> 1)
}

// Preload asks for the row that Once reads.
func (r Request) Preload(tx *store.Tx) { tx.IdempotencyRecords.Preload(r.key) }

// Answered reports whether the request's key has been used.
func (r Request) Answered(tx *store.Tx) bool {
	record := tx.IdempotencyRecords.Get(r.key)
	return record != nil && record.CreatedAt.Add(KeyLife) > model.Now()
}

// Once runs create, unless the request's key has been used: then it returns the first answer. The
// answer commits with what was created, so a retry after any failure creates it exactly once.
func Once[A any](tx *store.Tx, r Request, create func() (A, error)) (answer A, err error) {
	if r == (Request{}) {
		return create()
	}
	if r.Answered(tx) {
		record := tx.IdempotencyRecords.Get(r.key)
		if record.Request != r.digest {
			return answer, model.Errorf(model.Invalid, "idempotency_key_reused", "this Idempotency-Key was used for a different request")
		}
		err = json.Unmarshal([]byte(record.Answer), &answer)
		return answer, err
	}
	if answer, err = create(); err != nil {
		return answer, err
	}
	encoded, err := json.Marshal(answer)
	tx.IdempotencyRecords.Add(model.IdempotencyRecord{IdempotencyKey: r.key, Request: r.digest, Answer: string(encoded), CreatedAt: model.Now()})
	return answer, err
}

// Expire forgets the keys that are older than KeyLife.
func Expire(ctx context.Context, s *store.Store) (err error) {
	for more := true; more && err == nil; {
		err = s.Act(ctx, func(tx *store.Tx) error {
			more = tx.ExpireIdempotencyKeys(model.Now().Add(-KeyLife))
			return nil
		})
	}
	return err
}
