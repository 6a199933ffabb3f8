// Package push is the channel that sends notifications to browsers, by Web Push.
package push

import (
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"

	"tidings/consumer"
	"tidings/model"
	"tidings/service/channel"
)

const (
	// delay gives a bell that is open the time to say that its user has seen the item.
	delay = 2 * time.Second
	// timeToLive is how long a push service keeps a push for a browser that is offline. It is short, because
	// we cannot take a push back once the user has seen its item elsewhere.
	timeToLive  = time.Hour
	timeout     = 15 * time.Second
	concurrency = 64
	// replyLimit is how much of a reply is read so that its connection can be used again.
	replyLimit = 16 << 10
)

// retry spans about an hour.
var retry = consumer.Retry{Attempts: 12, First: 2 * time.Second, Max: 30 * time.Minute}

// Options are what the channel needs.
type Options struct {
	Key   *ecdh.PrivateKey
	Hosts Hosts
	// PublicURL tells push services who is sending.
	PublicURL string
	// ReadURL returns the address that marks an item read.
	ReadURL func(item model.NotificationKey) (string, error)
}

type sender struct {
	Options
	client *http.Client
	// contact is an HTTPS URL or a mail address, which are all that VAPID allows.
	contact string
}

// Channel returns the channel.
func Channel(opts Options) (channel.Channel, error) {
	public, err := url.Parse(opts.PublicURL)
	if err != nil {
		return channel.Channel{}, err
	}
	s := sender{Options: opts, contact: public.String(), client: &http.Client{
		Timeout:   timeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: concurrency, IdleConnTimeout: time.Minute},
		// A redirect could lead to a host that is not allowed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if public.Scheme != "https" {
		s.contact = "postmaster@" + public.Hostname()
	}
	return channel.Channel{
		Name: model.ChannelPush, Style: channel.StylePush, Delay: delay,
		Send: s.send, Close: s.client.CloseIdleConnections, Concurrency: concurrency, Retry: retry,
	}, nil
}

func (s sender) send(ctx context.Context, m channel.Message) error {
	to := m.Subscription
	// The list may have changed since the browser subscribed, and an import does not check it.
	if err := s.Hosts.Check(to.Endpoint); err != nil {
		return consumer.Permanent(err)
	}
	readURL, err := s.ReadURL(model.NotificationKey{UserID: m.Recipient.ID, ID: m.Notification.ID})
	if err != nil {
		return err
	}
	content, err := encodePayload(m.Notification, readURL)
	if err != nil {
		return err
	}
	subscription := &webpush.Subscription{Endpoint: to.Endpoint, Keys: webpush.Keys{P256dh: to.PublicKey, Auth: to.AuthSecret}}
	reply, err := webpush.SendNotificationWithContext(ctx, content, subscription, &webpush.Options{
		HTTPClient: s.client, Subscriber: s.contact, VAPIDPublicKey: PublicKey(s.Key), VAPIDPrivateKey: privateKeyText(s.Key),
		TTL: int(timeToLive.Seconds()), Topic: topicOf(m),
	})
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the push service did not answer: %w", failed.Err) // The whole error quotes the endpoint, which is a secret.
	}
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, replyLimit)
	return errorOf(reply)
}

// topicOf has a push replace an earlier one of its item that the push service still holds. A topic must be base64.
func topicOf(m channel.Message) string {
	return base64.RawURLEncoding.EncodeToString([]byte(m.Notification.ID.String()))
}

func errorOf(reply *http.Response) error {
	err := fmt.Errorf("the push service %s answered %d", reply.Request.URL.Host, reply.StatusCode)
	switch status := reply.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound, status == http.StatusGone:
		return channel.ErrRefused
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status/100 == 5:
		return channel.RetryAsAsked(err, reply.Header)
	default:
		return consumer.Permanent(err)
	}
}
