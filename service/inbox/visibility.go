package inbox

import (
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
)

// unavailable returns those of the items that are about something deleted, or closed to their user.
func unavailable(tx *store.Tx, items []*model.Notification) map[*model.Notification]bool {
	reader := forum.Read(tx)
	tx.PreloadAll(func() {
		for _, item := range items {
			reader.Preload(refOf(item))
		}
	})
	found := map[*model.Notification]bool{}
	for _, item := range items {
		if reader.Deleted(refOf(item)) || reader.Concealed(refOf(item)) {
			found[item] = true
		}
	}
	return found
}
