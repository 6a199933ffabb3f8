package app

import (
	"tidings/consumer"
	"tidings/service/inbox"
)

// Listeners returns every listener that a worker runs. To add one, add it here.
func (s *Stack) Listeners() []consumer.Listener {
	return []consumer.Listener{
		{Group: inbox.Group, Topics: s.Types.Topics(), HandleBatch: s.Inbox.Receive},
	}
}
