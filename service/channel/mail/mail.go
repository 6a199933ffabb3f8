// Package mail is the channel that sends digests by SMTP. A Writer puts a digest into words, and a Client
// hands the result to the mail server.
package mail

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"tidings/configs"
	"tidings/consumer"
	"tidings/model"
	"tidings/service/channel"
)

// retry spans about a day.
var retry = consumer.Retry{Attempts: 36, First: 5 * time.Second, Max: time.Hour}

// Channel returns the channel.
func Channel(cfg configs.Mail, writer *Writer, client *Client) channel.Channel {
	limiter := rate.NewLimiter(rate.Inf, 0)
	if cfg.Rate > 0 {
		limiter = rate.NewLimiter(rate.Limit(cfg.Rate), 1)
	}
	return channel.Channel{
		Name: model.ChannelEmail, Style: channel.StyleDigest, Delay: cfg.Delay,
		Concurrency: cfg.Connections, Retry: retry, Close: client.Close,
		Ready: func(ctx context.Context) error {
			if err := client.Check(ctx); err != nil {
				return err
			}
			return limiter.Wait(ctx)
		},
		SendDigest: func(ctx context.Context, d channel.Digest) error {
			m, err := writer.Write(d)
			if err != nil {
				return err
			}
			return client.Send(ctx, m)
		},
	}
}
