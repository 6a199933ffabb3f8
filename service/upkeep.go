package service

import (
	"context"

	"tidings/internal/store"
	"tidings/model"
)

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
