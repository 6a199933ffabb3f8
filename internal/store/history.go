package store

import (
	"tidings/model"
)

// EarlierItems returns the items of each group but its latest. Like LatestItems, it does not see changes
// that the Tx has yet to write.
func (tx *Tx) EarlierItems(groups []Group) map[Group][]*model.Notification {
	earlier := map[Group][]*model.Notification{}
	tx.itemsOfGroups(groups, false, func(g Group, item *model.Notification) { earlier[g] = append(earlier[g], item) })
	return earlier
}

// CountActors counts the active deliveries that name each item, whether or not the item is stored.
func (tx *Tx) CountActors(items []model.NotificationKey) map[model.NotificationKey]int64 {
	counts := map[model.NotificationKey]int64{}
	var item model.NotificationKey
	var count int64
	for _, where := range matching(tx.dialect, []string{"user_id", "notification_id"}, items) {
		text := "SELECT user_id, notification_id, COUNT(*) FROM notices" + tx.dialect.using("notices_by_notification") +
			" WHERE " + where + " AND active = 1 GROUP BY user_id, notification_id"
		tx.each(text, nil, []any{&item.UserID, &item.ID, &count}, func() { counts[item] = count })
	}
	return counts
}
