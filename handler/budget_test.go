package handler

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/service"
)

func TestWhatTheForumHoldsCountsAgainstNobodyElse(t *testing.T) {
	for name, c := range map[string]struct{ forum, other service.Caller }{
		"visitors":                  {service.Caller{Backend: true}, service.Caller{}},
		"the user whom it acts for": {service.Caller{Backend: true, UserID: 7}, service.Caller{UserID: 7}},
	} {
		b := newBudget(64)
		assert.True(t, b.take(c.forum, 40))
		assert.Equal(t, 12, takeAll(b, c.other), "%s: half of what is left", name)

		b.give(c.forum, 40)
		assert.Equal(t, 20, takeAll(b, c.other), "%s: half of all", name)
		b.give(c.other, 32)
		assert.Zero(t, b.used)
		assert.Empty(t, b.held)
	}
}
