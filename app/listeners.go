package app

import (
	"tidings/consumer"
	"tidings/event"
	"tidings/service"
)

// Listeners returns every listener that a worker runs. To add one, add it here.
func (s *Stack) Listeners() []consumer.Listener {
	return []consumer.Listener{
		{Group: service.InboxGroup, Topics: event.Topics(), HandleBatch: s.Service.Receive},
	}
}
