package store

import (
	"maps"
	"math/bits"
	"slices"

	"gorm.io/gorm"

	"tidings/model"
)

// Partitions interleave, so positions are confirmed far out of order. A bit for each position takes the
// same small room in any order, which a list of ranges would not.
const (
	blockBytes = 1024
	blockSize  = 8 * blockBytes
)

// Confirmations says which events of the outbox need not be sent again: all up to the mark, and some
// after it. It is valid only inside its transaction, and never takes the lock that actions take.
type Confirmations struct {
	tx     *Tx
	source outboxSource
	// mark is the position up to which all are confirmed, and last is that of the outbox's last event.
	mark, last int64
	blocks     map[int64][]byte
	changed    map[int64]bool
}

// Confirmations reads the mark. In a write it is locked.
func (tx *Tx) Confirmations() *Confirmations {
	c := &Confirmations{tx: tx, blocks: map[int64][]byte{}, changed: map[int64]bool{}}
	locking := ""
	if tx.writing {
		locking = tx.dialect.locking("UPDATE")
	}
	tx.each("SELECT position FROM outbox_marks WHERE id = 1"+locking, nil, []any{&c.mark}, func() {})

	// Events that were trimmed under another transport were never confirmed, and cannot be sent again.
	var trimmed int64
	bounds := "SELECT position, COALESCE((SELECT c.position - c.size FROM outbox_chunks c ORDER BY c.position LIMIT 1), position), outbox_id, " +
		tx.dialect.serverID() + " FROM heads, identities WHERE heads.id = 1 AND identities.id = 1"
	tx.each(bounds, nil, []any{&c.last, &trimmed, &c.source.database, &c.source.server}, func() {})
	c.mark = max(c.mark, trimmed)
	return c
}

// OutboxID returns the same as Tx.OutboxID. Only a record that carries it may confirm a position.
func (c *Confirmations) OutboxID() string { return c.source.id() }

// Mark returns the position up to which every event is confirmed.
func (c *Confirmations) Mark() int64 { return c.mark }

// Has reports whether a position is confirmed.
func (c *Confirmations) Has(position int64) bool {
	if position <= c.mark {
		return true
	}
	bit := position % blockSize
	return c.block(position / blockSize)[bit/8]&(1<<(bit%8)) != 0
}

// NextMissing returns the first position after the given one that is not confirmed.
func (c *Confirmations) NextMissing(after int64) int64 {
	position := max(after, c.mark) + 1
	for c.Has(position) {
		position++
	}
	return position
}

// Missing counts the events that are not confirmed.
func (c *Confirmations) Missing() int64 {
	missing := c.last - c.mark
	if missing <= 0 {
		return 0
	}
	var rows []model.ConfirmedBlock
	c.tx.orm(func(db *gorm.DB) *gorm.DB { return db.Where("block >= ?", c.mark/blockSize).Find(&rows) })
	for _, row := range rows {
		for i, eight := range row.Bits {
			notAfterMark := max(c.mark+1-(row.Block*blockSize+int64(8*i)), 0)
			missing -= int64(bits.OnesCount8(eight >> notAfterMark))
		}
	}
	return missing
}

// Add confirms positions, and moves the mark as far as it can go. It ignores a position that the outbox
// has not given out.
func (c *Confirmations) Add(positions []int64) {
	for _, position := range positions {
		if position > c.mark && position <= c.last {
			number, bit := position/blockSize, position%blockSize
			c.block(number)[bit/8] |= 1 << (bit % 8)
			c.changed[number] = true
		}
	}
	c.save()
}

// AddThrough confirms every position up to the given one.
func (c *Confirmations) AddThrough(position int64) {
	c.mark = max(c.mark, min(position, c.last))
	c.save()
}

func (c *Confirmations) save() {
	c.mark = c.NextMissing(c.mark) - 1
	var rows []*model.ConfirmedBlock
	for _, number := range slices.Sorted(maps.Keys(c.changed)) {
		if number >= c.mark/blockSize {
			rows = append(rows, &model.ConfirmedBlock{Block: number, Bits: c.blocks[number]})
		}
	}
	clear(c.changed)
	columns := shapeOf[model.ConfirmedBlock]().columns
	insert(&c.tx.pipeline, columns, rows, c.tx.dialect.upsert(replacing(columns[1:])))
	c.tx.exec("DELETE FROM confirmed_blocks WHERE block < ?", c.mark/blockSize)
	c.tx.exec("UPDATE outbox_marks SET position = ? WHERE id = 1", c.mark)
}

func (c *Confirmations) block(number int64) []byte {
	block := c.blocks[number]
	if block == nil {
		block = make([]byte, blockBytes)
		var stored []byte
		c.tx.each("SELECT bits FROM confirmed_blocks WHERE block = ?", []any{number}, []any{&stored}, func() { copy(block, stored) })
		c.blocks[number] = block
	}
	return block
}
