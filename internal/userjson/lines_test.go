package userjson

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
)

func read(in io.Reader) (lines []string) {
	for line, err := range Lines(in, 20) {
		if err != nil {
			return append(lines, err.Error())
		}
		lines = append(lines, fmt.Sprintf("%d:%s", line.Number, line.Text))
	}
	return lines
}

func TestLines(t *testing.T) {
	long := strings.Repeat("x", 22)
	for file, want := range map[string][]string{
		"":                             nil,
		"\uFEFFa\r\n\r\n \n\uFEFFb":    {"1:a", "4:b"},
		"\xff\xfea\x00\n\x00b\x00":     {"1:a", "2:b"},
		long + long + long + "yy\nb\n": {"1:" + long, "2:b"},
	} {
		assert.Equal(t, want, read(strings.NewReader(file)), "%q", file)
	}

	broken := io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(errors.New("the disk failed")))
	assert.Equal(t, []string{"1:whole", "the disk failed"}, read(broken))
}
