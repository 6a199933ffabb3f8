// Command custom is a whole Tidings with a listener and a channel of its own.
package main

import (
	"context"
	"fmt"

	"tidings/app"
	"tidings/cmd"
	"tidings/consumer"
	"tidings/event"
	"tidings/service/channel"
)

func main() {
	cmd.Execute(
		app.WithListeners(consumer.Listener{Group: "karma", Topics: []string{event.Like}, Handle: printLike}),
		app.WithChannel(channel.Channel{Name: "console", Send: printMessage}),
	)
}

func printLike(_ context.Context, e event.Event) error {
	_, err := fmt.Printf("listener: user %d liked post %d\n", e.UserID, e.EntityID)
	return err
}

func printMessage(_ context.Context, m channel.Message) error {
	_, err := fmt.Printf("channel: a %s for user %d: %s\n", m.Notification.Type, m.Recipient.ID, m.Notification.Text)
	return err
}
