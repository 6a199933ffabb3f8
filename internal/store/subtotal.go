package store

import (
	"tidings/model"
)

// Subtotals make it quick to count what a watermark leaves unread in an inbox of any size. The store
// keeps them as it would an index, of the items that are neither hidden nor marked read by id.
//
// Seqs fall into blocks, and each user has a Fenwick tree of them for each type: the subtotal at block
// b covers as many blocks from b on as b's lowest set bit is worth. A change or a count thus touches
// at most one row for each bit of the block's number. No count needs the first block, so an inbox
// that is still in it has no subtotals.

// SeqsPerBlock bounds the items that a count reads one by one. Stored subtotals depend on it.
const SeqsPerBlock = 1 << blockBits

const blockBits = 9

type subtotalKey struct {
	UserID model.ID         `gorm:"primaryKey"`
	Type   model.TypeNumber `gorm:"primaryKey"`
	Block  int64            `gorm:"primaryKey"`
}

type subtotal struct {
	Key   subtotalKey `gorm:"embedded"`
	Items int64
}

// subtotals holds what is to be added to each stored one.
type subtotals map[subtotalKey]int64

// add counts items into every subtotal that covers their block.
func (s subtotals) add(at subtotalKey, items int64) {
	for ; at.Block > 0; at.Block &= at.Block - 1 {
		s[at] += items
	}
}

// move follows an item from what was stored to what will be. Either may be nil.
func (s subtotals) move(before, after *model.Notification) {
	count := func(n *model.Notification, items int64) {
		if n != nil && !n.Hidden && !n.MarkedRead {
			s.add(subtotalKey{n.UserID, n.Type, n.Seq >> blockBits}, items)
		}
	}
	count(before, -1)
	count(after, +1)
}

// flushSubtotals reads nothing first. The inboxes' locks guard the rows.
func (tx *Tx) flushSubtotals() {
	var rows []*subtotal
	var lowered []subtotalKey
	for key, items := range tx.subtotals {
		if items != 0 {
			rows = append(rows, &subtotal{key, items})
		}
		if items < 0 {
			lowered = append(lowered, key)
		}
	}
	if clear(tx.subtotals); len(rows) == 0 {
		return
	}
	s := shapeOf[subtotal]()
	insert(&tx.pipeline, s.columns, byKey(s, rows), tx.dialect.upsert("items = subtotals.items + excluded.items"))
	for _, where := range matching(tx.dialect, names(s.keys), lowered) {
		tx.queue(deletion(s.table, where+" AND items = 0"))
	}
}

// Watermark is a place among the items of one type.
type Watermark struct {
	Type model.TypeNumber
	Seq  int64
}

// CountAbove counts, for each watermark, the inbox's visible items above it that are not marked read.
func (tx *Tx) CountAbove(box *model.Inbox, marks []Watermark) []int64 {
	counts := make([]int64, len(marks))
	var queries []query
	for i, mark := range marks {
		if mark.Seq >= box.Seq {
			continue
		}
		next := mark.Seq>>blockBits + 1
		texts := []string{tx.inRange("COUNT(*)", box.UserID, IndexRange{Type: mark.Type, Above: mark.Seq, Below: next << blockBits})}
		var later []subtotalKey
		for block := next; block <= box.Seq>>blockBits; block += block & -block {
			later = append(later, subtotalKey{box.UserID, mark.Type, block})
		}
		for _, where := range matching(tx.dialect, names(shapeOf[subtotal]().keys), later) {
			texts = append(texts, "SELECT items FROM subtotals"+tx.dialect.using(primary)+" WHERE "+where)
		}
		for _, text := range texts {
			queries = append(queries, query{statement{sql: text}, func(rows scanner) error {
				var items int64
				err := rows.Scan(&items)
				counts[i] += items
				return err
			}})
		}
	}
	if len(queries) > 0 {
		tx.askUnordered(queries)
	}
	return counts
}

// RepairSubtotals counts each user's wrong subtotals. In a write, which must hold their inboxes, it also
// sets them right.
func (tx *Tx) RepairSubtotals(users Range) (wrong Counts) {
	var row subtotal
	targets, missing := shapeOf[subtotal]().targets(&row), subtotals{}
	block := numbers("seq >> %d", blockBits)
	tx.each("SELECT user_id, type, "+block+", COUNT(*) FROM notifications"+tx.dialect.using("notifications_by_seq")+
		" WHERE "+users.on("user_id")+" AND hidden = 0 AND marked_read = 0 AND "+block+" > 0 GROUP BY user_id, type, "+block,
		nil, targets, func() { missing.add(row.Key, row.Items) })
	tx.each("SELECT user_id, type, block, items FROM subtotals WHERE "+users.on("user_id"),
		nil, targets, func() { missing[row.Key] -= row.Items })

	wrong = Counts{}
	for key, items := range missing {
		if items != 0 {
			wrong[key.UserID]++
			if tx.writing {
				tx.subtotals[key] += items
			}
		}
	}
	return wrong
}
