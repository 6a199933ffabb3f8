package store

// lockRank is a lock's place in the order in which every transaction takes them.
type lockRank int8

const (
	notLocked lockRank = iota
	rankHead
	rankDelivery
	rankInboxes
)

// noteLock panics if a lock is taken out of order. That could deadlock on MySQL, and only under load,
// so it is checked on SQLite too, where every test finds it.
func (tx *Tx) noteLock(rank lockRank) {
	if rank == notLocked || !tx.writing {
		return
	}
	if rank < tx.lockRank {
		panic("store: locks must be taken in the order head, delivery, inboxes")
	}
	tx.lockRank = rank
}

// lock takes a row of the locks table for UPDATE or SHARE, until the transaction ends.
func (tx *Tx) lock(name, strength string) {
	if locking := tx.dialect.locking(strength); locking != "" {
		tx.queue(statement{sql: "DO (SELECT 1 FROM locks WHERE name = ?" + locking + ")", args: []any{name}})
	}
}

// BeginDelivery takes the shared delivery lock. Call it before reading anything that decides who is
// notified.
func (tx *Tx) BeginDelivery() {
	tx.noteLock(rankDelivery)
	tx.lock(deliveryLock, "SHARE")
}
