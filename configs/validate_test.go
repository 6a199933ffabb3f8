package configs

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/model"
)

// This package imports nothing of ours, so it keeps a copy of the names.
func TestNotificationTypesAreTheModels(t *testing.T) {
	var names []string
	for _, kind := range model.BuiltInTypes() {
		names = append(names, kind.String())
	}
	assert.ElementsMatch(t, names, notificationTypes)
}
