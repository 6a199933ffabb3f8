package listen

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/model"
)

// maxKey is the longest record key that a job keeps as it is.
const maxKey = 128

// delivery is an event on its way to a listener.
type delivery struct {
	record *broker.Record
	event  event.Event
	// id is the event's for the dedup cache. Producers need keep ids unique only within a topic.
	id string
}

func appendIDs(ids []string, batch []delivery) []string {
	for i := range batch {
		ids = append(ids, batch[i].id)
	}
	return ids
}

// eventOf decodes a record. What the event lacks comes from the record's origin, so it is the same on
// every delivery, also after the record has been a job.
func eventOf(record *broker.Record) (event.Event, error) {
	e, err := event.Decode(record.Topic, record.Value)
	if err != nil {
		return e, jobs.Permanent(err)
	}
	if e.ID == "" {
		e.ID = record.Origin()
	}
	if e.Time.IsZero() || datedAfterArrival(&e, record) {
		e.Time = time.UnixMilli(record.Time.UnixMilli()).UTC()
	}
	return e, nil
}

// datedAfterArrival reports whether an event claims a later time than its record's. Believing it would let
// the event outlast every later one that undoes it. The record's time is the limit, and not our clock,
// because it is the same on every delivery.
//
// A relayed event is exempt: the database's clock gave it its order, and the broker's clock may be behind.
// So is a Kafka record with no timestamp.
func datedAfterArrival(e *event.Event, record *broker.Record) bool {
	arrival := record.Time.UnixMilli()
	return record.Outbox.Position == 0 && arrival > 0 && e.Time.UnixMilli() > arrival
}

// jobOf keeps the record's raw bytes, so that a replay decodes them afresh.
func jobOf(record *broker.Record, e *event.Event) model.Job {
	key := record.Key
	if len(key) == 0 {
		key = e.Key()
	}
	if len(key) > maxKey || !utf8.Valid(key) {
		key = fmt.Appendf(nil, "%x", sha256.Sum256(key))
	}
	origin := record.Origin()
	if record.Outbox.Position != 0 {
		origin += "#" + strconv.FormatInt(record.Outbox.Position, 10)
	}
	return model.Job{Key: string(key), Origin: origin, Payload: record.Value}
}

// recordOf undoes jobOf, but for the key and the id of the outbox.
func recordOf(job model.Job) (broker.Record, error) {
	topic, place, _ := strings.Cut(job.Origin, "/")
	record := broker.Record{Topic: topic, Value: job.Payload}
	if !strings.Contains(place, "#") {
		place += "#0" // It was not relayed.
	}
	var millis int64
	if _, err := fmt.Sscanf(place, "%d/%d@%d#%d", &record.Partition, &record.Offset, &millis, &record.Outbox.Position); err != nil {
		return record, jobs.Permanent(fmt.Errorf("the origin %q is not a record's: %w", job.Origin, err))
	}
	record.Time = time.UnixMilli(millis)
	return record, nil
}
