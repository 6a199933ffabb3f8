package inbox

import (
	"context"
	"slices"
	"strings"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// Preferences says where each type of notification goes. In a change, what is left out stays as it is.
type Preferences struct {
	Types map[model.Type]Switches `json:"types"`
}

// Switches turns the inbox and each channel on or off, by name. A channel sends items, so it needs the
// inbox on too.
type Switches map[string]*bool

// Preferences returns the caller's.
func (s *Service) Preferences(ctx context.Context, caller service.Caller) (Preferences, error) {
	return viewInbox(ctx, s, caller, func(_ *store.Tx, box *model.Inbox) (Preferences, error) { return s.preferencesOf(box), nil })
}

// ChangePreferences changes the caller's preferences for what is delivered from now on.
func (s *Service) ChangePreferences(ctx context.Context, caller service.Caller, in Preferences) (Preferences, error) {
	if err := s.checkPreferences(in); err != nil {
		return Preferences{}, err
	}
	var changed Preferences
	err := s.changeInbox(ctx, caller, func(_ *store.Tx, box *model.Inbox) error {
		for t, switches := range in.Types {
			for channel, on := range switches {
				if on != nil {
					box.Preferences.Set(t, channel, *on)
				}
			}
		}
		changed = s.preferencesOf(box)
		return nil
	})
	return changed, err
}

func (s *Service) checkPreferences(in Preferences) error {
	names := s.switchNames()
	for t, switches := range in.Types {
		if err := s.types.Check(t); err != nil {
			return err
		}
		for name := range switches {
			if !slices.Contains(names, name) {
				return model.Errorf(model.Malformed, "unknown_field", "%.40q is not a channel: use %s", name, strings.Join(names, ", "))
			}
		}
	}
	return nil
}

func (s *Service) switchNames() []string {
	return append([]string{model.ChannelInbox}, slicesx.Map(s.opts.Routes, func(r Route) string { return r.Channel })...)
}

func (s *Service) preferencesOf(box *model.Inbox) Preferences {
	p, names := Preferences{Types: map[model.Type]Switches{}}, s.switchNames()
	for _, t := range s.types.names {
		p.Types[t] = Switches{}
		for _, name := range names {
			p.Types[t][name] = new(box.Preferences.Allows(t, name))
		}
	}
	return p
}
