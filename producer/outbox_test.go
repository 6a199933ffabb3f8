package producer

import (
	"log/slog"
	"testing"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/store/storetest"
)

func openOutbox(t *testing.T) *Outbox {
	s, bus := storetest.OpenWithBus(t)
	return NewOutbox(s, bus, slog.New(slog.DiscardHandler))
}

func TestOutboxConforms(t *testing.T) {
	brokertest.Run(t, func(t *testing.T) broker.Transport { return openOutbox(t) })
}
