package app

import (
	"tidings/consumer"
	"tidings/event"
	"tidings/service/inbox"
)

// Listeners returns every listener that a worker runs. To add one, add it here.
func (s *Stack) Listeners() []consumer.Listener {
	return []consumer.Listener{
		{Group: inbox.Group, Topics: event.Topics(), HandleBatch: s.Inbox.Receive},
	}
}
