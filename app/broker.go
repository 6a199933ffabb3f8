package app

import (
	"context"
	"log/slog"

	"tidings/configs"
	"tidings/internal/wiring"
	"tidings/producer"
)

// Broker is the configured transport, for a program that only sends events.
type Broker struct {
	stack *wiring.Stack
}

// OpenBroker connects to the transport. Only the in-process queue needs the server's database.
func OpenBroker(ctx context.Context, cfg configs.Config, logger *slog.Logger) (*Broker, error) {
	stack, err := wiring.OpenBroker(ctx, cfg, logger)
	if err != nil {
		return nil, err
	}
	return &Broker{stack}, nil
}

// Producer starts a Producer. The error wraps errors.ErrUnsupported if the transport cannot honour the options.
func (b *Broker) Producer(options producer.Options) (producer.Producer, error) {
	return b.stack.Producer(options)
}

// Close releases the connections. Close the producers first.
func (b *Broker) Close() error { return b.stack.Close() }
