// Package webhook posts alerts to the forum, signed as Standard Webhooks specifies.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"tidings/configs"
	"tidings/internal/batch"
	"tidings/internal/jobs"
	"tidings/model"
	"tidings/service/inbox"
)

// retry spans about a day: the first 11 waits double from 2 s and add up to an hour, and the other 26
// are an hour each, less an eighth on average for jitter.
var retry = jobs.Retry{Attempts: 38, First: 2 * time.Second, Max: time.Hour}

const (
	longestRetryAfter = 24 * time.Hour
	alertsPerRead     = 250
	// replyLimit is how much of a reply is read so that its connection can be used again.
	replyLimit = 64 << 10
)

// Sender delivers the jobs of inbox.WebhookQueue, at least once each.
type Sender struct {
	cfg    configs.Webhook
	signer *standardwebhooks.Webhook
	client *http.Client
	// lookups lets a thousand deliveries that start together share a few queries.
	lookups *batch.Batcher[*lookup]
}

type lookup struct {
	key   inbox.MessageKey
	alert *inbox.Message
}

// payload has the envelope that Standard Webhooks recommends.
type payload struct {
	Type      string         `json:"type"`
	Timestamp model.Time     `json:"timestamp"`
	Data      *inbox.Message `json:"data"`
}

// New returns a Sender. Its queue works only while Run is running.
func New(cfg configs.Webhook, s *inbox.Service) (*Sender, error) {
	signer, err := standardwebhooks.NewWebhook(cfg.Secret)
	if err != nil {
		return nil, fmt.Errorf("use the webhook secret: %w", err)
	}
	return &Sender{
		cfg: cfg, signer: signer,
		client: &http.Client{
			Timeout: cfg.Timeout,
			// A redirect could send users' text to a host that the operator never named.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
				MaxIdleConnsPerHost: cfg.Concurrency, IdleConnTimeout: 30 * time.Second,
			},
		},
		lookups: batch.New(alertsPerRead, cfg.Concurrency, func(ctx context.Context, fill func() []*lookup) []error {
			lookups := fill()
			keys := make([]inbox.MessageKey, len(lookups))
			for i, l := range lookups {
				keys[i] = l.key
			}
			alerts, err := s.Messages(ctx, keys)
			for i, alert := range alerts {
				lookups[i].alert = alert
			}
			return slices.Repeat([]error{err}, len(lookups))
		}),
	}, nil
}

// Queue returns the queue for a jobs.Runner.
func (s *Sender) Queue() jobs.Queue {
	return jobs.Queue{Name: inbox.WebhookQueue, Handle: s.deliver, Concurrency: s.cfg.Concurrency, Retry: retry}
}

// Run serves the queue's deliveries until ctx is cancelled. Stop the jobs.Runner first.
func (s *Sender) Run(ctx context.Context) error {
	defer s.client.CloseIdleConnections()
	return s.lookups.Run(ctx)
}

// deliver reads the item at its turn, so nothing is sent that has been retracted or hidden meanwhile.
func (s *Sender) deliver(ctx context.Context, job model.Job) error {
	key, err := inbox.ParseMessageKey(string(job.Payload))
	if err != nil {
		return jobs.Permanent(err)
	}
	l := &lookup{key: key}
	if err := s.lookups.Do(ctx, l); err != nil || l.alert == nil {
		return err
	}
	item := l.alert.Notification
	body, err := json.Marshal(payload{Type: "notification." + item.Type.String(), Timestamp: item.UpdatedAt, Data: l.alert})
	if err != nil {
		return err
	}
	err = s.post(ctx, "msg_"+key.String(), body)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the receiver did not answer: %w", failed.Err) // The URL may hold a secret.
	}
	return err
}

func (s *Sender) post(ctx context.Context, id string, body []byte) error {
	now := time.Now()
	signature, err := s.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.cfg.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Tidings")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, replyLimit) // The status has said all that matters.

	if response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("the receiver answered %d", response.StatusCode)
	if wait := retryAfter(response.Header.Get("Retry-After"), time.Now()); wait > 0 {
		return jobs.RetryAfter(err, wait)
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
