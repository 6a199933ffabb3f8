package wiring

import (
	"fmt"
	"slices"

	"tidings/configs"
	"tidings/consumer"
	"tidings/internal/intake"
	"tidings/internal/outbox"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/channel"
	"tidings/service/inbox"
)

// Listeners returns every listener that a worker runs.
func (s *Stack) Listeners() []consumer.Listener {
	own := consumer.Listener{Group: inbox.Group, Topics: s.Types.Topics(), HandleBatch: s.Inbox.Receive}
	return append([]consumer.Listener{own}, s.listeners...)
}

// checkNames refuses, in every role and command, a listener or channel that would share the group or the
// queue of another part, and a topic that no broker could create.
func (o *options) checkNames() error {
	reserved := []string{inbox.Group, outbox.RelayGroup, task.FanoutQueue, task.SweepQueue, intake.QueueName, channel.WebhookName, model.ChannelPush}
	for _, l := range o.listeners {
		if slices.Contains(reserved, l.Group) || l.Group == model.ChannelEmail { // A program's own channel may send the mail.
			return fmt.Errorf("listener %q: Tidings uses that name itself, so choose another Group", l.Group)
		}
		for _, topic := range l.Topics {
			if err := configs.CheckTopic(topic); err != nil {
				return fmt.Errorf("listener %q: %w", l.Group, err)
			}
		}
	}
	for _, c := range o.channels {
		if slices.Contains(reserved, c.Name) {
			return fmt.Errorf("channel %q: Tidings uses that name itself, so choose another Name", c.Name)
		}
		if slices.ContainsFunc(o.listeners, func(l consumer.Listener) bool { return l.Group == c.Name }) {
			return fmt.Errorf("channel %q: a listener has that Group, so choose another Name", c.Name)
		}
	}
	return nil
}
