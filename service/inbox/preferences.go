package inbox

import (
	"context"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// Preferences says where each type of notification goes. In a change, what is left out stays as it is.
type Preferences struct {
	Types map[model.Type]Channels `json:"types"`
}

// Channels are the ways of being told. A webhook is about an item, so it needs the inbox on too.
type Channels struct {
	Inbox   *bool `json:"inbox"`
	Webhook *bool `json:"webhook"`
}

// Preferences returns the caller's.
func (s *Service) Preferences(ctx context.Context, caller service.Caller) (Preferences, error) {
	return viewInbox(ctx, s, caller, func(_ *store.Tx, box *model.Inbox) (Preferences, error) { return preferencesOf(box), nil })
}

// ChangePreferences changes the caller's preferences for what is delivered from now on.
func (s *Service) ChangePreferences(ctx context.Context, caller service.Caller, in Preferences) (Preferences, error) {
	var changed Preferences
	err := s.changeInbox(ctx, caller, func(_ *store.Tx, box *model.Inbox) error {
		for t, channels := range in.Types {
			if channels.Inbox != nil {
				box.InboxOff = box.InboxOff.With(t, !*channels.Inbox)
			}
			if channels.Webhook != nil {
				box.WebhookOff = box.WebhookOff.With(t, !*channels.Webhook)
			}
		}
		changed = preferencesOf(box)
		return nil
	})
	return changed, err
}

func preferencesOf(box *model.Inbox) Preferences {
	p := Preferences{Types: map[model.Type]Channels{}}
	for _, t := range model.Types() {
		p.Types[t] = Channels{Inbox: new(!box.InboxOff.Has(t)), Webhook: new(!box.WebhookOff.Has(t))}
	}
	return p
}
