package producer_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"tidings/app"
	"tidings/configs"
	"tidings/event"
	"tidings/producer"
)

func ExampleProducer() {
	ctx := context.Background()
	cluster := kfake.MustCluster() // In place of a real Kafka.
	cfg := configs.Default()
	cfg.Transport, cfg.Kafka.Brokers = configs.TransportKafka, cluster.ListenAddrs()
	broker, err := app.OpenBroker(ctx, cfg, slog.Default())
	if err != nil {
		log.Fatal(err)
	}
	p, err := broker.Producer(producer.Options{Linger: 5 * time.Millisecond, Compression: "lz4"})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	defer broker.Close()

	like := func(userID int64) *event.Event {
		return &event.Event{Topic: event.Like, UserID: userID, EntityType: event.EntityPost, EntityID: 237, EntityUserID: 111}
	}
	fmt.Println("sent:", p.Send(ctx, like(112)))
	if err := p.SendAsync(ctx, like(113), func(err error) { fmt.Println("called back:", err) }); err != nil {
		fmt.Println("not accepted:", err)
	}
	if err := p.Fire(like(114)); err != nil {
		fmt.Println("not accepted:", err)
	}
	fmt.Println("closed:", p.Close(ctx))
	// Output:
	// sent: <nil>
	// called back: <nil>
	// closed: <nil>
}
