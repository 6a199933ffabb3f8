package listen

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"tidings/internal/store"
	"tidings/model"
)

// renaming is a topic's name on the broker, and when the inbox first read it there.
type renaming struct {
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
}

// startRenamedTopics has the inbox read a topic that is given another name from that moment on. The broker's topic
// of that name may be the forum's own, with a history that nobody must be told of.
func (g *group) startRenamedTopics(ctx context.Context) error {
	var renamed map[string]renaming
	err := g.options.Store.Write(ctx, func(tx *store.Tx) error {
		state := tx.GroupState(g.name)
		if state == nil {
			return nil
		}
		renamed = g.noteNames(state)
		tx.SaveGroupState(state)
		return nil
	})
	g.sub.TopicSince = map[string]time.Time{}
	maps.Copy(g.sub.TopicSince, g.options.Inbox.TopicSince)
	for topic, r := range renamed {
		g.sub.TopicSince[topic] = r.Since
	}
	return err
}

// noteNames brings the state up to date with the settings.
func (g *group) noteNames(state *model.GroupState) map[string]renaming {
	var before map[string]renaming
	// A new database has no note yet, and reads every topic from when it was made.
	isNew := json.Unmarshal([]byte(state.Renamed), &before) != nil && state.StartAt != 0
	now, remembered := map[string]renaming{}, g.offsetsIn(state)
	for topic, name := range g.options.Inbox.Renamed {
		switch {
		case before[topic].Name == name:
			now[topic] = before[topic]
		case isNew:
			now[topic] = renaming{Name: name}
		default:
			now[topic] = renaming{Name: name, Since: time.Now()}
			delete(remembered, topic) // Those are the offsets of another topic.
		}
	}
	if remembered != nil {
		state.Offsets = remembered.encode()
	}
	encoded, _ := json.Marshal(now) //nolint:errchkjson // Names and times always encode.
	state.Renamed = string(encoded)
	return now
}
