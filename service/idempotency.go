package service

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"tidings/internal/store"
	"tidings/model"
)

const receiptLife = 24 * time.Hour

// claim ties a request to its Idempotency-Key. The zero claim is a request without one.
type claim struct {
	key     model.IdempotencyKey
	request int64
}

// claimOf digests the request's parts, which must between them say what it asks.
func claimOf(caller Caller, parts ...any) (claim, error) {
	if caller.IdempotencyKey == "" {
		return claim{}, nil
	}
	request, err := json.Marshal(parts)
	high, low := digest(fmt.Appendf(nil, "%d/%s", caller.UserID, caller.IdempotencyKey))
	asked, _ := digest(request)
	return claim{key: model.IdempotencyKey{High: high, Low: low}, request: asked}, err
}

// digest returns two positive hashes of 63 bits.
func digest(data []byte) (high, low int64) {
	sum := sha256.Sum256(data)
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1), int64(binary.BigEndian.Uint64(sum[8:]) >> 1)
}

// once runs create, unless the claim's key has been used: then it returns the first answer. The
// receipt commits with what was created, so a retry after any failure creates it exactly once.
func once[A any](tx *store.Tx, c claim, create func() (A, error)) (answer A, err error) {
	if c == (claim{}) {
		return create()
	}
	if receipt := tx.Receipts.Get(c.key); receipt != nil && receipt.CreatedAt.Add(receiptLife) > model.Now() {
		if receipt.Request != c.request {
			return answer, model.Errorf(model.Invalid, "idempotency_key_reused", "this Idempotency-Key was used for a different request")
		}
		err = json.Unmarshal([]byte(receipt.Answer), &answer)
		return answer, err
	}
	if answer, err = create(); err != nil {
		return answer, err
	}
	encoded, err := json.Marshal(answer)
	tx.Receipts.Add(model.Receipt{IdempotencyKey: c.key, Request: c.request, Answer: string(encoded), CreatedAt: model.Now()})
	return answer, err
}

// ExpireReceipts forgets the Idempotency-Keys that are past their day.
func (s *Service) ExpireReceipts(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = s.store.Act(ctx, func(tx *store.Tx) error {
			more = tx.ExpireReceipts(model.Now().Add(-receiptLife))
			return nil
		})
	}
	return err
}
