package store

import (
	"math/bits"
	"reflect"
	"sync/atomic"

	"github.com/maypok86/otter/v2"
)

// cache keeps what reads have fetched, up to a size. Nothing in it expires and nothing is deleted on a
// change. Instead snapshots are numbered, each entry has the number of the one that it was read in, and
// each scope has the number of the first that saw its latest change. An entry is good for a snapshot if
// its scopes have not changed since that snapshot or its own, whichever is earlier.
type cache struct {
	entries *otter.Cache[cacheKey, *cacheEntry]
	// changedIn is indexed by the low bits of a scope. emptiedIn counts for every scope.
	changedIn []atomic.Uint64
	slots     int
	emptiedIn atomic.Uint64

	hits, misses atomic.Uint64
}

type cacheKind int32

const (
	notCached cacheKind = iota
	cachedUser
	cachedPost
	cachedComment
	cachedAnnouncement
	cachedTombstone
	cachedLookup
	cachedInbox
	cachedItem
	cachedDelivery
	cachedMute
	cachedBlock
	cachedLike
	cachedFollow
	cachedSubscription
	cachedRowsOfUser
	cachedItemRange
	cachedActors
	cachedThreadStart
	cachedThreadReaders
	cachedAnswer
)

// cacheKey names a row, the result of a query, or an answer.
type cacheKey struct {
	kind cacheKind
	// variant holds whatever small numbers the ids have no room for.
	variant int32
	ids     tuple
}

// cacheEntry is shared by all readers, so neither it nor its value may be changed.
type cacheEntry struct {
	value  any
	scopes []scope
	readIn uint64
	bytes  int
}

const (
	// entryOverhead is the bytes of an entry, its key, and the library's bookkeeping for it.
	entryOverhead = 220
	// bytesPerScope gives changedIn a few slots for each entry that fits.
	bytesPerScope = 128
)

func newCache(bytes int) *cache {
	slots := 1 << (bits.Len(uint(bytes/bytesPerScope)) - 1)
	return &cache{
		slots: slots,
		entries: otter.Must(&otter.Options[cacheKey, *cacheEntry]{
			MaximumWeight: uint64(bytes - 8*slots),
			Weigher:       func(_ cacheKey, e *cacheEntry) uint32 { return uint32(entryOverhead + 4*len(e.scopes) + e.bytes) },
		}),
	}
}

func (c *cache) slot(s scope) *atomic.Uint64 { return &c.changedIn[int(s)&(len(c.changedIn)-1)] }

// outdate records what a snapshot was the first to see. It must return before that snapshot is read.
func (c *cache) outdate(changed changes, snapshot uint64) {
	if c.changedIn == nil {
		c.changedIn = make([]atomic.Uint64, c.slots) // Not before the first read, so that a worker goes without.
	}
	if changed.everything {
		c.emptiedIn.Store(snapshot)
		return
	}
	for _, s := range changed.scopes {
		c.slot(s).Store(snapshot)
	}
}

// get returns an entry that says what the database would say in the snapshot, or nil.
func (c *cache) get(key cacheKey, snapshot uint64) *cacheEntry {
	entry, found := c.entries.GetIfPresent(key)
	if !found {
		return nil
	}
	since := min(entry.readIn, snapshot)
	if c.emptiedIn.Load() > since {
		return nil
	}
	for _, s := range entry.scopes {
		if c.slot(s).Load() > since {
			return nil
		}
	}
	return entry
}

// recall returns the cached value for a key, if the Tx reads through the cache and there is a good one.
func recall[V any](tx *Tx, key cacheKey) (value V, found bool) {
	if tx.snapshot == nil || key.kind == notCached {
		return value, false
	}
	entry := tx.store.cache.get(key, tx.snapshot.number)
	if entry == nil {
		return value, false
	}
	return entry.value.(V), true //nolint:forcetypeassert // A kind of key has one type of value.
}

// keep caches a value that the Tx has read from the scopes.
func (tx *Tx) keep(key cacheKey, value any, bytes int, scopes ...scope) {
	if tx.snapshot != nil && key.kind != notCached && tx.err == nil {
		tx.store.cache.entries.Set(key, &cacheEntry{value: value, scopes: scopes, readIn: tx.snapshot.number, bytes: bytes})
	}
}

// bytesOf estimates the memory of rows, with their text.
func bytesOf[R any](rows ...R) int {
	bytes := len(rows) * int(reflect.TypeFor[R]().Size())
	for i := range rows {
		bytes += textBytes(reflect.ValueOf(&rows[i]).Elem())
	}
	return bytes
}

func textBytes(value reflect.Value) (bytes int) {
	switch value.Kind() {
	case reflect.String:
		return value.Len()
	case reflect.Struct:
		for i := range value.NumField() {
			bytes += textBytes(value.Field(i))
		}
	default:
	}
	return bytes
}

// CacheStats describes the cache's use since the Store was opened.
type CacheStats struct {
	// Hits counts the reads that needed nothing from the database but the change logs, and Misses the others.
	Hits, Misses uint64
	Bytes        uint64
}

// CacheStats returns zeros if there is no cache.
func (s *Store) CacheStats() CacheStats {
	if s.cache == nil {
		return CacheStats{}
	}
	return CacheStats{Hits: s.cache.hits.Load(), Misses: s.cache.misses.Load(), Bytes: s.cache.entries.WeightedSize()}
}
