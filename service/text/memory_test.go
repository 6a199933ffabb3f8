//go:build !race

// Under the race detector sync.Pool drops buffers on purpose, so package regexp allocates many times more.

package text

import (
	"runtime"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const maxAllocated = uint64(10_000_000)

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestNoLegalCommentAllocatesMuch(t *testing.T) {
	for name, content := range costlyComments() {
		require.LessOrEqual(t, utf8.RuneCountInString(content), maxContent, name)
		assert.Less(t, allocatedBy(func() { readAll(content) }), maxAllocated, name)
	}
}

// FuzzMemory builds long comments out of short repeated units, which is the shape of every costly input.
func FuzzMemory(f *testing.F) {
	f.Add("- ", "\n", "")
	f.Add("[", "a\n", "](")
	f.Add("<p>", "*a_`", "@字")
	f.Fuzz(func(t *testing.T, first, second, third string) {
		content := legal(longest(first, second, third))
		require.Less(t, allocatedBy(func() { readAll(content) }), maxAllocated)
	})
}

func TestMatchingALegalCommentAllocatesLittle(t *testing.T) {
	list := mustList(t, longWordFile())
	for name, content := range costlyComments() {
		comment := parse(content)
		assert.Less(t, allocatedBy(func() { list.Matches(comment) }), maxAllocated, name)
	}
}

func TestALongWordList(t *testing.T) {
	file := longWordFile()
	var list *WordList
	assert.Less(t, allocatedBy(func() { list = mustList(t, file) }), uint64(30<<20))
	assert.True(t, list.Matches(mustRead(t, "it is a word9999.")))
	assert.True(t, list.Matches(mustRead(t, "这一字禁了")))
	assert.False(t, list.Matches(mustRead(t, "a word10000 一字")))
}
