package redisstream

import (
	"fmt"
	"strconv"
	"strings"

	"tidings/internal/broker"
)

// id is a stream entry's id, "ms-seq". Redis would start seq again every millisecond, but we count
// on from 1 for the life of the stream. So an id gives a record both its time and a gapless offset,
// seq-1. As a position, which means "after this id", its seq is the next offset to read.
type id struct{ ms, seq int64 }

func parseID(text string) (id, error) {
	msText, seqText, _ := strings.Cut(text, "-")
	ms, msErr := strconv.ParseInt(msText, 10, 64)
	seq, seqErr := strconv.ParseInt(seqText, 10, 64)
	if msErr != nil || seqErr != nil {
		return id{}, fmt.Errorf("%q is not a stream id", text)
	}
	return id{ms, seq}, nil
}

func (i *id) UnmarshalText(text []byte) (err error) {
	*i, err = parseID(string(text))
	return err
}

func (i *id) String() string { return fmt.Sprintf("%d-%d", i.ms, i.seq) }

// seekArg spells a position for the scripts' seek function.
func seekArg(p broker.Position) string {
	if p.Latest {
		return "$"
	}
	return strconv.FormatInt(max(p.Time.UnixMilli(), 0), 10)
}
