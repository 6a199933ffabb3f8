package producer

import (
	"context"
	"encoding/json"
	"slices"

	"tidings/internal/broker"
	"tidings/internal/store"
	"tidings/model"
)

// remoteTopics is what the relay knows of each of the broker's topics.
type remoteTopics map[string]remoteTopic

type remoteTopic struct {
	ID string `json:"id"`
	// Through is how far the relay had come before it last went back for another topic.
	Through int64 `json:"through,omitzero"`
}

func remoteOf(cursor *model.Cursor) (remoteTopics, error) {
	remote := remoteTopics{}
	if cursor == nil || cursor.Remote == "" {
		return remote, nil
	}
	return remote, json.Unmarshal([]byte(cursor.Remote), &remote)
}

// holds reports whether the broker is known to have a record of the outbox already.
func (r remoteTopics) holds(record broker.Record) bool {
	return record.Offset <= r[record.Topic].Through
}

// learn takes in the topics' ids. It returns whether any was news, and the topics that had another.
func (r remoteTopics) learn(ids map[string]string) (news bool, lost []string) {
	for topic, id := range ids {
		if known := r[topic].ID; known != id {
			if news, r[topic] = true, (remoteTopic{ID: id}); known != "" {
				lost = append(lost, topic)
			}
		}
	}
	return news, lost
}

// ResendLost is told the ids that the broker's topics have now. A topic whose id has changed has lost
// its records, so the relay goes back and sends it all of them that the outbox still holds. The other
// topics get no repeats. Any number of processes may call it: the first to see a change acts on it.
func (o *Outbox) ResendLost(ctx context.Context, ids map[string]string) error {
	var news bool
	err := o.store.Read(ctx, func(tx *store.Tx) error {
		remote, err := remoteOf(tx.Cursor(RelayGroup))
		news, _ = remote.learn(ids)
		return err
	})
	if err != nil || !news {
		return err
	}

	var lost []string
	err = o.store.Write(ctx, func(tx *store.Tx) error {
		first := tx.PositionBefore(0)
		cursor := tx.LockCursor(RelayGroup, first)
		remote, err := remoteOf(cursor)
		if err != nil {
			return err
		}
		if _, lost = remote.learn(ids); len(lost) > 0 {
			for topic, known := range remote {
				if !slices.Contains(lost, topic) {
					remote[topic] = remoteTopic{ID: known.ID, Through: max(known.Through, cursor.Position)}
				}
			}
			// Its holder finds the lease gone at its next save, and so cannot move the position on again.
			cursor.Position, cursor.Owner, cursor.LeaseUntil = min(first, cursor.Position), "", 0
		}
		encoded, err := json.Marshal(remote)
		cursor.Remote = string(encoded)
		tx.SaveCursor(cursor)
		return err
	})
	if err == nil && len(lost) > 0 {
		o.logger.Error("the broker has lost topics: what the outbox still holds of them is sent again, and any older record that a group had not read is lost",
			"topics", lost, "holds", o.retention)
	}
	return err
}
