package store

import (
	"hash/maphash"
	"slices"

	"tidings/model"
)

// cachedQuery is a SELECT whose result changes only with one scope. With the zero key it is not cached.
type cachedQuery struct {
	key   cacheKey
	scope scope
	text  func() string
}

// askCached returns the rows of each query, in any order. Those that are not cached take one round trip, along with the
// rows that the tables want. The results may be shared, so they must not be changed.
func askCached[V any](tx *Tx, scan func(rows scanner) (V, error), cached ...cachedQuery) [][]V {
	results := make([][]V, len(cached))
	var missed []int
	var queries []query
	for i, c := range cached {
		tx.sources.add(c.scope)
		var found bool
		if results[i], found = recall[[]V](tx, c.key); found {
			continue
		}
		missed = append(missed, i)
		queries = append(queries, query{statement{sql: c.text()}, func(rows scanner) error {
			value, err := scan(rows)
			results[i] = append(results[i], value)
			return err
		}})
	}
	if len(missed) == 0 {
		return results
	}
	if tx.snapshot == nil {
		tx.flush()
		tx.load(queries...)
		return results
	}
	tx.fetchShared(&fetch{unordered: queries})
	for _, i := range missed {
		results[i] = slices.Clone(results[i]) // Without the spare room that append left.
		tx.keep(cached[i].key, results[i], bytesOf(results[i]...), cached[i].scope)
	}
	return results
}

// sources is what an answer has been made from so far.
type sources struct {
	recording bool
	scopes    []scope
	// untracked is true after a read of something that has no scope.
	untracked bool
}

func (s *sources) add(in scope) {
	if s.recording {
		s.scopes = append(s.scopes, in)
	}
}

// maxAnswer keeps a few huge pages from taking the room of thousands of others.
const maxAnswer = 256 << 10

var questionSeed = maphash.MakeSeed()

// Answer returns what compute returns, or what it returned before for the same id and question if nothing
// that it read then has changed. compute must depend on nothing but those two and what it reads through
// the Tx. The result may be shared, so it must not be changed.
func (tx *Tx) Answer(id model.ID, question string, compute func() ([]byte, error)) ([]byte, error) {
	if tx.snapshot == nil {
		return compute()
	}
	key := cacheKey{kind: cachedAnswer, ids: tuple{int64(id), int64(maphash.String(questionSeed, question))}}
	if answer, found := recall[[]byte](tx, key); found {
		return answer, nil
	}
	tx.sources = sources{recording: true, scopes: make([]scope, 0, 256)}
	answer, err := compute()
	if err == nil && !tx.sources.untracked && len(answer) <= maxAnswer {
		slices.Sort(tx.sources.scopes)
		tx.keep(key, answer, cap(answer), slices.Clone(slices.Compact(tx.sources.scopes))...)
	}
	tx.sources = sources{}
	return answer, err
}
