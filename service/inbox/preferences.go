package inbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// Preferences says where each type of notification goes, and when the user may be reached.
type Preferences struct {
	Types      map[model.Type]Switches `json:"types"`
	Digest     model.DigestFrequency   `json:"digest"`
	QuietHours *QuietHours             `json:"quietHours"`
}

// PreferencesInput is a change of Preferences. What is left out stays as it is.
type PreferencesInput struct {
	Types map[model.Type]Switches `json:"types"`
	TimingInput
}

// Switches turns the inbox and each channel on or off, by name. A channel sends items, so it needs the
// inbox on too.
type Switches map[string]*bool

// Preferences returns the caller's.
func (s *Service) Preferences(ctx context.Context, caller service.Caller) (Preferences, error) {
	return viewInbox(ctx, s, caller, func(_ *store.Tx, box *model.Inbox) (Preferences, error) { return s.preferencesOf(box), nil })
}

// ChangePreferences changes the caller's preferences for what is delivered from now on.
func (s *Service) ChangePreferences(ctx context.Context, caller service.Caller, in PreferencesInput) (Preferences, error) {
	if err := s.checkPreferences(in); err != nil {
		return Preferences{}, err
	}
	var changed Preferences
	err := s.changeInbox(ctx, caller, func(tx *store.Tx, box *model.Inbox) (err error) {
		before := *box
		if box.Timing, err = in.ApplyTo(box.Timing); err != nil {
			return err
		}
		for t, switches := range in.Types {
			for channel, on := range switches {
				if on != nil {
					box.Preferences.Set(t, channel, *on)
				}
			}
		}
		if box.Timing != before.Timing {
			s.retimeDigest(tx, box)
		}
		if *box != before {
			box.Version++ // The user's streams send a summary, on which their other tabs read the settings again.
		}
		changed = s.preferencesOf(box)
		return s.leaveOutPast(tx, box, before.Preferences)
	})
	return changed, err
}

func (s *Service) checkPreferences(in PreferencesInput) error {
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
	p := Preferences{Types: map[model.Type]Switches{}, Digest: cmp.Or(box.Digest, model.DigestSoon), QuietHours: QuietHoursOf(box.Timing)}
	names := s.switchNames()
	for _, t := range s.types.names {
		p.Types[t] = Switches{}
		for _, name := range names {
			p.Types[t][name] = new(box.Preferences.Allows(t, name))
		}
	}
	return p
}

// Channels says how a user can be reached outside the inbox, so that a settings page offers only what works.
type Channels struct {
	// Email is true if mail is on, and the user has an address that has not been refused.
	Email bool `json:"email"`
	// PushKey is the key with which a browser subscribes, if Web Push is on.
	PushKey model.Text `json:"pushKey"`
	// TimeZone is the one that the user's quiet hours and daily digests go by.
	TimeZone string `json:"timeZone"`
}

// Channels returns the caller's.
func (s *Service) Channels(ctx context.Context, caller service.Caller) (Channels, error) {
	return viewInbox(ctx, s, caller, func(tx *store.Tx, box *model.Inbox) (Channels, error) {
		return Channels{
			Email:   !s.digestRoute().Off && hasAddress(tx.Users.Get(box.UserID)),
			PushKey: model.Text(s.opts.Push.PublicKey), TimeZone: s.zoneOf(tx, box.UserID).String(),
		}, nil
	})
}

// StopMail sets the caller's digest to never.
func (s *Service) StopMail(ctx context.Context, caller service.Caller) error {
	_, err := s.ChangePreferences(ctx, caller, PreferencesInput{TimingInput: TimingInput{Digest: model.Some(model.DigestNever)}})
	return err
}
