package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLocksOutOfOrderAreABug(t *testing.T) {
	s := migrated(t, place(t))
	head, delivery, inbox := func(tx *Tx) { tx.Head() }, (*Tx).BeginDelivery, func(tx *Tx) { tx.Inbox(1) }
	take := func(locks ...func(*Tx)) func() {
		return func() {
			within(t, s.Write, func(tx *Tx) {
				for _, lock := range locks {
					lock(tx)
				}
			})
		}
	}
	assert.NotPanics(t, take(head, delivery, inbox))
	assert.Panics(t, take(delivery, head))
	assert.Panics(t, take(inbox, delivery))
	assert.Panics(t, take(inbox, head))
}
