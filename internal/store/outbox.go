package store

import (
	"encoding/binary"
	"errors"
	"slices"

	"gorm.io/gorm"

	"tidings/model"
)

// OutboxTopic is the wake-up topic for new events in the outbox.
const OutboxTopic = "outbox"

// A read of the outbox holds at most ChunksPerRead chunks, each under chunkBytes plus one event.
const (
	chunkBytes    = 64 << 10
	ChunksPerRead = 256
)

// Record is an event in the outbox. Position and Time are set when it is read.
type Record struct {
	Topic      string
	Key, Value []byte
	Position   int64
	Time       model.Time
}

// Append adds a record to the outbox. Call it only under Act.
func (tx *Tx) Append(r Record) {
	tx.Head() // Flushing must not have to load it.
	tx.events = append(tx.events, r)
}

func (tx *Tx) flushEvents() {
	if len(tx.events) == 0 {
		return
	}
	head, now := tx.Head(), tx.Tick()
	var chunks []*model.OutboxChunk
	filling := map[string]*model.OutboxChunk{}
	for i, r := range tx.events {
		chunk := filling[r.Topic]
		if chunk == nil || len(chunk.Records) >= chunkBytes {
			likely := min((len(tx.events)-i)*(len(r.Value)+32), chunkBytes) // Events are much alike in size.
			chunk = &model.OutboxChunk{Topic: r.Topic, Records: make([]byte, 0, likely), CreatedAt: now}
			filling[r.Topic], chunks = chunk, append(chunks, chunk)
		}
		chunk.Records = appendField(appendField(chunk.Records, r.Key), r.Value)
		chunk.Size++
	}
	for _, chunk := range chunks {
		head.Position += chunk.Size
		chunk.Position = head.Position
	}
	tx.events = nil
	insert(&tx.pipeline, shapeOf[model.OutboxChunk]().columns, chunks, "")
	tx.Wake(OutboxTopic)
}

func appendField(packed, field []byte) []byte {
	return append(binary.AppendUvarint(packed, uint64(len(field))), field...)
}

func (tx *Tx) cutField(packed []byte) (field, rest []byte) {
	size, n := binary.Uvarint(packed)
	if n <= 0 || size > uint64(len(packed[n:])) {
		tx.fail(errors.New("an outbox chunk is damaged"))
		return nil, nil
	}
	if size == 0 {
		return nil, packed[n:]
	}
	return slices.Clip(packed[n:][:size]), packed[n:][size:]
}

// RecordsAfter returns some of the records that follow a position, in order and with no gaps, and
// whether there may be more.
func (tx *Tx) RecordsAfter(position int64) (records []Record, more bool) {
	var chunks []model.OutboxChunk
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return db.Where("position > ?", position).Order("position").Limit(ChunksPerRead).Find(&chunks)
	})
	return tx.unpack(chunks, position), len(chunks) == ChunksPerRead
}

// RecordsOf returns, in order, the records of a topic's first chunks after one position and up to another.
func (tx *Tx) RecordsOf(topic string, after, through int64, maxChunks int) []Record {
	var chunks []model.OutboxChunk
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return db.Where("position > ? AND topic = ?", after, topic).Order("position").Limit(maxChunks).Find(&chunks)
	})
	return slices.DeleteFunc(tx.unpack(chunks, after), func(r Record) bool { return r.Position > through })
}

// unpack returns the chunks' records that follow a position.
func (tx *Tx) unpack(chunks []model.OutboxChunk, position int64) (records []Record) {
	for _, chunk := range chunks {
		packed := chunk.Records
		for at := chunk.Position - chunk.Size + 1; at <= chunk.Position; at++ {
			r := Record{Topic: chunk.Topic, Position: at, Time: chunk.CreatedAt}
			r.Key, packed = tx.cutField(packed)
			r.Value, packed = tx.cutField(packed)
			if at > position {
				records = append(records, r)
			}
		}
	}
	return records
}

// ChunkAfter returns the first chunk with a record after the position, without its records, or nil.
func (tx *Tx) ChunkAfter(position int64) *model.OutboxChunk {
	var chunk model.OutboxChunk
	found := tx.orm(func(db *gorm.DB) *gorm.DB {
		return db.Omit("records").Where("position > ?", position).Order("position").Limit(1).Find(&chunk)
	})
	if found == 0 {
		return nil
	}
	return &chunk
}

// PositionBefore returns the position that precedes the first record kept from the time on. Times
// rise with positions, so it bisects.
func (tx *Tx) PositionBefore(at model.Time) int64 {
	high := tx.Head().Position
	first := tx.ChunkAfter(0)
	if first == nil {
		return high
	}
	low := first.Position - first.Size
	if first.CreatedAt >= at {
		return low
	}
	for low < high && tx.err == nil {
		if chunk := tx.ChunkAfter(low + (high-low)/2); chunk != nil && chunk.CreatedAt < at {
			low = chunk.Position
		} else if chunk != nil {
			high = chunk.Position - chunk.Size
		} else {
			break
		}
	}
	return low
}

// CountRecordsAfter counts, by topic, the records that follow a position.
func (tx *Tx) CountRecordsAfter(position int64) map[string]int64 {
	var rows []struct {
		Topic string
		Total int64
	}
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return db.Model(&model.OutboxChunk{}).
			Select("topic, SUM(CASE WHEN position - size < ? THEN position - ? ELSE size END) AS total", position, position).
			Where("position > ?", position).Group("topic").Scan(&rows)
	})
	counts := map[string]int64{}
	for _, row := range rows {
		counts[row.Topic] = row.Total
	}
	return counts
}

// TrimOutbox deletes the chunks that end at or before a position.
func (tx *Tx) TrimOutbox(position int64) {
	tx.exec("DELETE FROM outbox_chunks WHERE position <= ?", position)
}

// AddTopic lists a topic among the outbox's, unless it is there.
func (tx *Tx) AddTopic(name string) {
	tx.queue(statement{sql: "INSERT INTO outbox_topics (name) VALUES (?)" + tx.dialect.orSkip("name"), args: []any{name}})
}

// Topics returns the outbox's topics, by name.
func (tx *Tx) Topics() (names []string) {
	tx.orm(func(db *gorm.DB) *gorm.DB { return db.Table("outbox_topics").Order("name").Pluck("name", &names) })
	return names
}
