package app

import (
	"net/http"

	"tidings/consumer"
	"tidings/service/channel"
)

// Extensions are a program's own parts of Tidings.
type Extensions struct {
	Listeners []consumer.Listener
	Channels  []channel.Channel
	// Wrap, if set, makes the handler that Tidings' own server serves.
	Wrap func(api http.Handler) http.Handler
}

// Option adds a part to Tidings.
type Option func(*Extensions)

// ExtensionsOf returns all that the options add.
func ExtensionsOf(opts ...Option) (e Extensions) {
	for _, add := range opts {
		add(&e)
	}
	return e
}

// WithListeners runs listeners beside the inbox's. Their topics are created, and accept events.
func WithListeners(listeners ...consumer.Listener) Option {
	return func(e *Extensions) { e.Listeners = append(e.Listeners, listeners...) }
}

// WithChannel adds a way for notifications to go out, beside the webhook. Give every process the same
// channels: workers send the messages, and the API serves users' switches for them.
func WithChannel(c channel.Channel) Option {
	return func(e *Extensions) { e.Channels = append(e.Channels, c) }
}

// WithHandler has Tidings' own server serve what wrap makes of the API.
func WithHandler(wrap func(api http.Handler) http.Handler) Option {
	return func(e *Extensions) { e.Wrap = wrap }
}
