package handler

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/model"
	"tidings/service"
)

func takeAll(b *budget, caller service.Caller) (taken int) {
	for b.take(caller, 1) {
		taken++
	}
	return taken
}

func TestAGreedyUserLeavesRoomForTheNext(t *testing.T) {
	b := newBudget(64)
	for user, share := range []int{32, 16, 8} {
		assert.Equal(t, share, takeAll(b, service.Caller{UserID: model.ID(user)}))
	}
	assert.Equal(t, 8, takeAll(b, service.Caller{Backend: true, UserID: 1}))

	b.give(service.Caller{UserID: 2}, 8)
	assert.NotContains(t, b.held, model.ID(2))
	assert.Equal(t, 4, takeAll(b, service.Caller{UserID: 3}))
}

func TestPlacesFollowTheTimeThatAnswersTake(t *testing.T) {
	b, forum := newBudget(maxPlaces), service.Caller{Backend: true}
	for range 2 * maxPlaces {
		b.adapt(2 * slowAnswer)
	}
	assert.Equal(t, minPlaces, takeAll(b, forum))
	for range 2 * maxPlaces {
		b.adapt(0)
	}
	assert.Equal(t, maxPlaces-minPlaces, takeAll(b, forum))
}
