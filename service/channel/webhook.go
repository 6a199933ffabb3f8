package channel

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"tidings/configs"
	"tidings/consumer"
	"tidings/internal/signed"
	"tidings/internal/slicesx"
	"tidings/model"
)

// WebhookName is the Name of the channel that Webhook returns.
const WebhookName = "webhook"

// webhookRetry spans about a day: the first 11 waits double from 2 s and add up to an hour, and the other
// 26 are an hour each, less an eighth on average for jitter.
var webhookRetry = consumer.Retry{Attempts: 38, First: 2 * time.Second, Max: time.Hour}

// replyLimit is how much of a reply is read so that its connection can be used again.
const replyLimit = 64 << 10

// webhookBody has the envelope that Standard Webhooks recommends.
type webhookBody struct {
	Type      string     `json:"type"`
	Timestamp model.Time `json:"timestamp"`
	Data      Message    `json:"data"`
}

// Webhook returns the channel that posts messages to the forum, signed as Standard Webhooks specifies.
func Webhook(cfg configs.Webhook) (Channel, error) {
	client, err := signed.New(cfg.URL, cfg.Secret, cfg.Timeout, cfg.Concurrency)
	if err != nil {
		return Channel{}, err
	}
	send := func(ctx context.Context, m Message) error { return postMessage(ctx, client, m) }
	return Channel{
		Name: WebhookName, Send: send, Close: client.Close, Concurrency: cfg.Concurrency, Retry: webhookRetry,
		Types: slicesx.Map(cfg.Types, func(name string) model.Type { return model.Type(name) }),
	}, nil
}

func postMessage(ctx context.Context, client *signed.Client, m Message) error {
	body, err := json.Marshal(webhookBody{Type: "notification." + m.Notification.Type.String(), Timestamp: m.Notification.UpdatedAt, Data: m})
	if err != nil {
		return err
	}
	reply, err := client.Post(ctx, "msg_"+m.ID, body, replyLimit)
	if err != nil {
		return err
	}
	if reply.Status/100 == 2 {
		return nil
	}
	err = fmt.Errorf("the receiver answered %d", reply.Status)
	if reply.Status == http.StatusGone {
		return consumer.Permanent(err) // It is how a receiver asks not to be tried again.
	}
	return RetryAsAsked(err, reply.Header)
}
