package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"tidings/bench/direct"
	"tidings/bench/load"
	"tidings/event"
)

func drainScenario() scenario {
	return scenario{name: "drain", unit: perSecond, against: againstDirect, run: func(ctx context.Context, b *bench) (figures, error) {
		forum := b.forum()
		plan := forum.Plan(b.scaled(30_000), load.Mix{})
		return b.compare(ctx, "drain", forum, b.againstDirect(), func(s *site) (figures, error) { return drain(ctx, s, plan) })
	}}
}

func drain(ctx context.Context, s *site, likes []load.Action) (figures, error) {
	events := make([]event.Event, len(likes))
	for i, a := range likes {
		events[i] = event.Event{
			ID: uuid.NewString(), Source: event.Source, Time: time.Now(), Topic: event.Like, UserID: a.Actor,
			EntityType: event.EntityPost, EntityID: a.Post, EntityUserID: a.Recipient, Data: direct.AboutPost(a.Post),
		}
	}
	f, err := s.workOff(ctx, "drain", events)
	if err != nil {
		return nil, err
	}
	if err := s.verifyNotifications(ctx, likes); err != nil || s.isBaseline() {
		return f, err
	}
	bare, err := s.timeBareInserts(ctx, "inboxes", "notifications", "notices")
	f["bareInsertsPerSecond"], f["shareOfBareInserts"] = float64(len(likes))/bare.Seconds(), bare.Seconds()/f["seconds"]
	return f, err
}

// workOff starts the server on a backlog in one topic. The clock starts as the first record comes
// from Kafka, so joining the group costs neither side anything, and a large first batch is not free.
func (s *site) workOff(ctx context.Context, label string, events []event.Event) (figures, error) {
	if err := s.createTopics(ctx, events[0].Topic); err != nil {
		return nil, err
	}
	if err := s.publish(ctx, events); err != nil {
		return nil, err
	}
	if err := s.launch(ctx, label); err != nil {
		return nil, err
	}
	cpu := s.meterCPU()
	stored, err := s.servers[0].Await(len(events))
	if err != nil {
		return nil, err
	}
	return cpu().withRate(len(events), stored.Last.Sub(stored.First)), nil
}

// timeBareInserts times writing the tables' rows again into empty copies, by ready-made statements
// of 1,000 rows that each commit.
func (s *site) timeBareInserts(ctx context.Context, tables ...string) (time.Duration, error) {
	var statements []string
	for _, table := range tables {
		rows, err := s.dump(ctx, table)
		if err != nil {
			return 0, err
		}
		if _, err := s.db.ExecContext(ctx, "CREATE TABLE bare_"+table+" LIKE "+table); err != nil {
			return 0, err
		}
		for some := range slices.Chunk(rows, 1000) {
			statements = append(statements, insertStatement("bare_"+table, some))
		}
	}
	began := time.Now()
	for _, statement := range statements {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return 0, err
		}
	}
	return time.Since(began), nil
}

// dump returns the values of each of the table's rows, as SQL.
func (s *site) dump(ctx context.Context, table string) (dumped []string, err error) {
	found, err := s.db.QueryContext(ctx, "SELECT * FROM "+table)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	columns, err := found.Columns()
	if err != nil {
		return nil, err
	}
	values, targets, literals := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for found.Next() {
		if err := found.Scan(targets...); err != nil {
			return nil, err
		}
		for i, value := range values {
			switch value := value.(type) {
			case nil:
				literals[i] = "NULL"
			case []byte:
				literals[i] = fmt.Sprintf("X'%x'", value)
			default:
				literals[i] = fmt.Sprint(value)
			}
		}
		dumped = append(dumped, strings.Join(literals, ","))
	}
	return dumped, found.Err()
}
