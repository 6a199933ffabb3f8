package store

import (
	"database/sql"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
)

// Each commit appends the scopes that it changed to a change log, from which every process learns what
// to drop from its cache. The row that hands out a log's positions stays locked from the append to the commit,
// so they rise in commit order. There are several logs, so that writers seldom wait for one another.
const (
	changeLogs = 4
	// headLog takes its positions from the head, which actions lock and write anyway. The other logs have
	// a row each in change_logs.
	headLog = 0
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

// logChanges must follow every change but the head's. It then holds its lock only for the commit itself,
// and waits for no other lock while it does.
func (tx *Tx) logChanges() {
	if len(tx.changes.scopes) == 0 && !tx.changes.everything {
		return
	}
	nonce := rand.Int64() //nolint:gosec // It need only differ from others.
	log, position := tx.nextChange()
	tx.queue(statement{
		sql:  numbers("INSERT INTO changes (log_id, nonce, scopes, position) VALUES (%d, %d, ?, ", log, nonce) + position + ")",
		args: []any{tx.changes.pack()},
	})
	if nonce%trimEvery == 0 {
		tx.queue(deletion("changes", numbers("log_id = %d AND position < ", log)+position+numbers(" - %d", keptChanges)))
	}
}

// nextChange takes the next position of a log, and returns it as SQL.
func (tx *Tx) nextChange() (log int, position string) {
	if tx.heads.Held() > 0 { // Under Act.
		head := tx.Head()
		head.ChangePosition++
		return headLog, numbers("%d", head.ChangePosition)
	}
	log = 1 + rand.IntN(changeLogs-1) //nolint:gosec // Any log would do.
	tx.queue(statement{sql: numbers("UPDATE change_logs SET position = position + 1 WHERE id = %d", log)})
	return log, numbers("(SELECT position FROM change_logs WHERE id = %d)", log)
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

// logEnds returns the last entry of each log.
func (tx *Tx) logEnds() (ends logEnds) {
	queries := make([]query, changeLogs)
	for log := range queries {
		text := numbers("SELECT position, nonce FROM changes WHERE log_id = %d ORDER BY position DESC LIMIT 1", log)
		queries[log] = query{statement{sql: text}, func(rows scanner) error { return rows.Scan(&ends[log].position, &ends[log].nonce) }}
	}
	tx.ask(queries...)
	return ends
}

// changesSince returns what has changed since the logs had the given ends, and their ends now. That is
// everything, unless each log still holds the very entry with which it ended before.
func (tx *Tx) changesSince(before logEnds) (found changes, now logEnds) {
	var nonces, ranges [changeLogs]string
	for log, end := range before {
		nonces[log] = numbers("%d", end.nonce)
		ranges[log] = numbers("log_id = %d AND position BETWEEN %d AND %d", log, end.position, end.position+keptChanges)
	}
	text := "SELECT log_id, position, nonce, CASE WHEN nonce NOT IN (" + strings.Join(nonces[:], ",") + ") THEN scopes END " +
		"FROM changes WHERE " + strings.Join(ranges[:], " OR ")

	var log, continued int
	var tooFar bool
	var entry logEnd
	var packed sql.RawBytes
	now = before
	tx.each(text, nil, []any{&log, &entry.position, &entry.nonce, &packed}, func() {
		if entry == before[log] {
			continued++
			return
		}
		found.addPacked(packed)
		tooFar = tooFar || entry.position == before[log].position+keptChanges // Later entries were not read.
		if entry.position > now[log].position {
			now[log] = entry
		}
	})
	if tooFar || continued != changeLogs {
		return changes{everything: true}, tx.logEnds()
	}
	return found, now
}
