package wiring

import (
	"slices"

	"tidings/internal/intake"
	"tidings/internal/listen"
	"tidings/internal/outbox"
	"tidings/internal/slicesx"
	"tidings/internal/task"
	"tidings/service/channel"
	"tidings/service/inbox"
	"tidings/service/upkeep/operate"
)

// Operator returns the operator's view of the installation.
func (s *Stack) Operator() *operate.Operator {
	groups, queues := map[string][]string{}, []string{task.FanoutQueue, task.SweepQueue}
	if s.Relayed() {
		queues = append(queues, outbox.RelayGroup)
	}
	if s.Config.IntakeList != "" {
		queues = append(queues, intake.QueueName)
	}
	if s.Config.LookupURL != "" {
		queues = append(queues, inbox.LookupQueue)
	}
	for _, l := range s.Listeners() {
		groups[l.Group] = slices.Compact(slices.Sorted(slices.Values(append(groups[l.Group], l.Topics...))))
		queues = append(queues, listen.QueueOf(l.Group, l.Name))
	}
	return operate.New(operate.Options{
		Store: s.Store, Inbox: s.Inbox, Outbox: s.Outbox, Transport: s.Transport, TransportName: s.Config.Transport,
		Relayed: s.Relayed(), OutboxReader: s.outboxReader(),
		Logger: s.Logger, Topics: s.Topics(), Groups: groups, Queues: queues,
		Channels: slicesx.Map(s.channels, func(c channel.Channel) string { return c.Name }),
	})
}
