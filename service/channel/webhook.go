package channel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"tidings/configs"
	"tidings/consumer"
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

type webhook struct {
	url string
	// signers has one for each secret, so that the receiver may know either while they are rotated.
	signers []*standardwebhooks.Webhook
	client  *http.Client
}

// webhookBody has the envelope that Standard Webhooks recommends.
type webhookBody struct {
	Type      string     `json:"type"`
	Timestamp model.Time `json:"timestamp"`
	Data      Message    `json:"data"`
}

// Webhook returns the channel that posts messages to the forum, signed as Standard Webhooks specifies.
func Webhook(cfg configs.Webhook) (Channel, error) {
	var signers []*standardwebhooks.Webhook
	for _, secret := range cfg.Secret {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return Channel{}, fmt.Errorf("use the webhook secret: %w", err)
		}
		signers = append(signers, signer)
	}
	w := &webhook{
		url: cfg.URL, signers: signers,
		client: &http.Client{
			Timeout: cfg.Timeout,
			// A redirect could send users' text to a host that the operator never named.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
				MaxIdleConnsPerHost: cfg.Concurrency, IdleConnTimeout: 30 * time.Second,
			},
		},
	}
	return Channel{
		Name: WebhookName, Send: w.send, Close: w.client.CloseIdleConnections, Concurrency: cfg.Concurrency, Retry: webhookRetry,
		Types: slicesx.Map(cfg.Types, func(name string) model.Type { return model.Type(name) }),
	}, nil
}

func (w *webhook) send(ctx context.Context, m Message) error {
	body, err := json.Marshal(webhookBody{Type: "notification." + m.Notification.Type.String(), Timestamp: m.Notification.UpdatedAt, Data: m})
	if err != nil {
		return err
	}
	err = w.post(ctx, "msg_"+m.ID, body)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the receiver did not answer: %w", failed.Err) // The URL may hold a secret.
	}
	return err
}

func (w *webhook) post(ctx context.Context, id string, body []byte) error {
	now := time.Now()
	var signatures []string
	for _, signer := range w.signers {
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		signatures = append(signatures, signature)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Tidings")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	response, err := w.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, replyLimit) // The status has said all that matters.

	if response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("the receiver answered %d", response.StatusCode)
	if response.StatusCode == http.StatusGone {
		return consumer.Permanent(err) // It is how a receiver asks not to be tried again.
	}
	if wait := retryAfter(response.Header.Get("Retry-After"), time.Now()); wait > 0 {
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
