// Package signed posts JSON to the forum, signed as Standard Webhooks specifies.
package signed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Client posts to one address. It is safe for concurrent use.
type Client struct {
	url string
	// signers has one for each secret, so that the receiver may know either while they are rotated.
	signers []*standardwebhooks.Webhook
	http    *http.Client
}

// Reply is the receiver's answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// New returns a Client that keeps up to a number of connections open.
func New(address string, secrets []string, timeout time.Duration, connections int) (*Client, error) {
	c := &Client{url: address, http: &http.Client{
		Timeout: timeout,
		// A redirect could send users' text to a host that the operator never named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: connections, IdleConnTimeout: 30 * time.Second,
		},
	}}
	for _, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return nil, fmt.Errorf("use the webhook secret: %w", err)
		}
		c.signers = append(c.signers, signer)
	}
	return c, nil
}

// Post sends a message, and reads up to limit bytes of the reply. A reply that breaks off is returned as
// far as it came, since its status may be all that matters. No error holds the address, which may be a secret.
func (c *Client) Post(ctx context.Context, id string, body []byte, limit int64) (Reply, error) {
	response, err := c.send(ctx, id, body)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("the receiver did not answer: %w", failed.Err)
	}
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(io.LimitReader(response.Body, limit))
	return Reply{Status: response.StatusCode, Header: response.Header, Body: content}, nil
}

func (c *Client) send(ctx context.Context, id string, body []byte) (*http.Response, error) {
	now := time.Now()
	var signatures []string
	for _, signer := range c.signers {
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Tidings")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return c.http.Do(request)
}

// Close closes the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }
