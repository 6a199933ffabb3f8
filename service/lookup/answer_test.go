package lookup

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"tidings/model"
)

func FuzzAnswer(f *testing.F) {
	f.Add(`{"users":[{"id":"1","username":"ann"}],"posts":[{"id":2,"title":3}],"comments":[{"id":3,"content":"> a"}]}`)
	f.Add(`{"users":null,"posts":[null]}`)
	f.Fuzz(func(t *testing.T, body string) {
		a, err := parseAnswer([]byte(body))
		if err != nil {
			return
		}
		assert.NotContains(t, a.users, model.ID(0))
		for _, excerpt := range a.excerpts {
			assert.LessOrEqual(t, utf8.RuneCountInString(excerpt), 200)
		}
	})
}
