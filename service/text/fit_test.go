package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIsolate(t *testing.T) {
	for _, ordinary := range []string{"", "Ann Lee", "小明", "مريم", "می\u200cنا", "👩\u200d💻"} {
		assert.Equal(t, ordinary, Isolate(ordinary))
	}
	assert.Equal(t, "Ann", Isolate("Ann\u202e"))
	assert.Equal(t, "Ann", Isolate("\u2069\u202c\u2067A\u202bn\u2066n\u202d"))
}

func TestShorten(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{"green tea", 9, "green tea"},
		{"green tea", 8, "green t…"},
		{"green tea", 7, "green…"},
		{"绿茶好喝", 8, "绿茶好喝"},
		{"绿茶好喝", 6, "绿茶…"},
		{"🇨🇳🇯🇵🇫🇷", 4, "🇨🇳…"},
		{"e\u0301e\u0301e\u0301", 2, "e\u0301…"},
		{"tea", 1, "…"},
		{"tea", 0, ""},
	} {
		assert.Equal(t, c.want, Shorten(c.text, c.width))
	}
}
