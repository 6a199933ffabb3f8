// Package channel sends notifications out of Tidings: to the forum's webhook, by mail and Web Push, which
// are the packages below it, or by any other way that a Go program adds with app.WithChannel.
package channel

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"tidings/consumer"
	"tidings/model"
	"tidings/service/inbox"
)

// Message is a new or grown notification and its recipient. Its text is in the recipient's language.
type Message = inbox.Message

// Digest is all that a user has not seen, and their address.
type Digest = inbox.Digest

// Style says what a channel is given, and when.
type Style = inbox.Style

// The styles. All but the first are for reaching a person, so they leave out what the user has seen, and
// wait for the end of the user's quiet hours.
const (
	StyleEverything = inbox.StyleEverything // Send gets each new or grown notification.
	StyleUnseen     = inbox.StyleUnseen     // Send gets each one that is still unseen.
	StylePush       = inbox.StylePush       // The same, once for each of the user's push subscriptions.
	StyleDigest     = inbox.StyleDigest     // SendDigest gets all that is still unseen. Only "email" can have this style.
)

// ErrRefused says that an address will never take a message. It is no failure, and the message is dropped. A
// digest's address also gets no more mail until it changes, and a push subscription is deleted.
var ErrRefused = errors.New("the address was refused")

// Channel is a way out of the inbox, such as SMS. Tidings queues its messages in the transaction that
// stores the notification, retries them, and gives each user a switch for it in their preferences:
//
//	app.WithChannel(channel.Channel{
//		Name: "sms",
//		Send: func(ctx context.Context, m channel.Message) error {
//			return gateway.Text(ctx, phoneOf(m.Recipient.ID), m.Notification.Text)
//		},
//	})
type Channel struct {
	// Name is that of the switch, and of the queue and its dead letters. It is stored, so keep it stable.
	Name string
	// Send is called at least once for each message, and must be safe for concurrent use. It is not
	// called for a notification that has been taken back or hidden by its turn.
	//
	// After an error or a panic, the message is tried again as Retry says, and is then a dead letter.
	// See consumer.Permanent and consumer.RetryAfter for other outcomes.
	Send func(ctx context.Context, m Message) error
	// Types are the types of notification that it sends. None means all of them.
	Types []model.Type

	Style Style
	// Delay is how long the user has to see a notification before it goes out.
	Delay time.Duration
	// SendDigest takes the place of Send under StyleDigest, on the same terms.
	SendDigest func(ctx context.Context, d Digest) error
	// Ready, if set, is called before a digest is put together. While it waits or fails, the digest goes on
	// collecting, so that the user gets one mail after an outage, with nothing in it that they have seen.
	// Its errors use no attempt.
	Ready func(ctx context.Context) error

	// Concurrency is how many messages one process sends at once, and zero means one. Rate is the most
	// that it starts in a second, and zero means no limit.
	Concurrency int
	Rate        float64
	Retry       consumer.Retry

	// Close, if set, is called once the last Send has returned.
	Close func()
}

var validName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`)

// Validate reports what is wrong with a channel.
func (c Channel) Validate() error {
	var err error
	switch {
	case !validName.MatchString(c.Name):
		err = errors.New("a Name is 1 to 40 lower-case letters, digits, underscores and hyphens, and starts with a letter")
	case c.Name == model.ChannelInbox:
		err = errors.New("that Name is taken by the inbox's own switch")
	case c.Style == StyleDigest && (c.Name != model.ChannelEmail || c.SendDigest == nil):
		err = errors.New(`StyleDigest needs SendDigest, and the Name "email"`)
	case c.Style != StyleDigest && c.Send == nil:
		err = errors.New("it needs Send")
	default:
		return nil
	}
	return fmt.Errorf("channel %q: %w", c.Name, err)
}

// Route tells the inbox what to queue for the channel.
func (c Channel) Route() inbox.Route {
	return inbox.Route{Channel: c.Name, Types: c.Types, Style: c.Style, Delay: c.Delay}
}
