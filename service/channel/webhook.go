package channel

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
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

const (
	longestRetryAfter = 24 * time.Hour
	// replyLimit is how much of a reply is read so that its connection can be used again.
	replyLimit = 64 << 10
)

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
	if wait := retryAfter(reply.Header.Get("Retry-After"), time.Now()); wait > 0 {
		return consumer.RetryAfter(err, wait)
	}
	return err
}

// retryAfter reads either form of the header, and returns 0 for anything else.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(max(at.Sub(now), 0), longestRetryAfter)
	}
	return 0
}
