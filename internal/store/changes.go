package store

import (
	"database/sql"
	"encoding/binary"
	"math/rand/v2"
	"slices"
)

// Each commit appends the scopes that it changed to a change log, from which every process learns what
// to drop from its cache. A log's row stays locked from the append to the commit, so its positions rise in
// commit order. There are several logs, so that writers seldom wait for one another. The first is for
// the transactions that hold the head's lock, which makes them take turns anyway.
const (
	changeLogs = 4
	// keptChanges is how many commits a log keeps. A process that is further behind empties its cache.
	keptChanges = 256
	trimEvery   = 64
	// maxScopes is the most that a commit lists. One that changed more is recorded as changing everything.
	maxScopes = 16_000
	// maxCatchUp is the most scopes that a process reads from the logs at once, before it empties its cache instead.
	maxCatchUp = 250_000
)

// logEnd names a log's last entry. After a restore or a failover a position can be used for a second time,
// and the random nonce tells the two entries apart.
type logEnd struct {
	position, nonce int64
}

type logEnds [changeLogs]logEnd

// changes is what some commits changed.
type changes struct {
	scopes     []scope
	everything bool
}

func (tx *Tx) noteChange(s scope) { tx.changes.scopes = append(tx.changes.scopes, s) }

// EmptyCaches has every process empty its cache when the transaction commits. It is for when rows may have
// been changed by something other than a Tx.
func (tx *Tx) EmptyCaches() { tx.changes.everything = true }

// logChanges must be the last step before the commit. It then holds its lock only for the commit itself,
// and waits for no other lock while it does.
func (tx *Tx) logChanges() {
	if len(tx.changes.scopes) == 0 && !tx.changes.everything {
		return
	}
	log, nonce := 0, rand.Int64() //nolint:gosec // It need only differ from others.
	if tx.heads.Held() == 0 {     // Not under Act.
		log = 1 + int(nonce/trimEvery%(changeLogs-1))
	}
	tx.queue(statement{sql: numbers("UPDATE change_logs SET position = position + 1, nonce = %d WHERE id = %d", nonce, log)})
	tx.queue(statement{
		sql:  numbers("INSERT INTO changes (log_id, position, nonce, scopes) SELECT id, position, nonce, ? FROM change_logs WHERE id = %d", log),
		args: []any{tx.changes.pack()},
	})
	if nonce%trimEvery == 0 {
		tx.queue(deletion("changes", numbers("log_id = %d AND position < (SELECT position - %d FROM change_logs WHERE id = %[1]d)", log, keptChanges)))
	}
}

// pack returns four bytes for each scope, and none for everything.
func (c changes) pack() []byte {
	slices.Sort(c.scopes)
	scopes := slices.Compact(c.scopes)
	if c.everything || len(scopes) > maxScopes {
		return []byte{}
	}
	packed := make([]byte, 0, 4*len(scopes))
	for _, s := range scopes {
		packed = binary.LittleEndian.AppendUint32(packed, uint32(s))
	}
	return packed
}

func (c *changes) addPacked(packed []byte) {
	c.everything = c.everything || len(packed) == 0 || len(c.scopes) > maxCatchUp
	for ; !c.everything && len(packed) >= 4; packed = packed[4:] {
		c.scopes = append(c.scopes, scope(binary.LittleEndian.Uint32(packed)))
	}
}

func (tx *Tx) logEnds() (ends logEnds) {
	var log int
	var end logEnd
	tx.each("SELECT id, position, nonce FROM change_logs", nil, []any{&log, &end.position, &end.nonce}, func() { ends[log] = end })
	return ends
}

// changesBetween returns what has changed from one state of the logs to the Tx's own. That is everything,
// unless each log still holds the very entry with which it ended before.
func (tx *Tx) changesBetween(before, now logEnds) (found changes) {
	var queries []query
	continued := 0
	for log, end := range before {
		if end == now[log] {
			continue
		}
		if behind := now[log].position - end.position; behind <= 0 || behind > keptChanges {
			return changes{everything: true}
		}
		text := numbers("SELECT nonce, scopes FROM changes WHERE log_id = %d AND position >= %d", log, end.position)
		queries = append(queries, query{statement{sql: text}, func(rows scanner) error {
			var nonce int64
			var packed sql.RawBytes
			err := rows.Scan(&nonce, &packed)
			if nonce == end.nonce {
				continued++
			} else {
				found.addPacked(packed)
			}
			return err
		}})
	}
	tx.ask(queries...)
	found.everything = found.everything || continued != len(queries)
	return found
}
