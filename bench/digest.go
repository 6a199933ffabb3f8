package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"tidings/bench/load"
	"tidings/internal/mailsink"
	"tidings/model"
)

const mailConnections = 50

func digestScenario() scenario {
	const against = "the floor for 50 connections and 500 ms a mail, computed"
	return scenario{name: "digests", unit: "s", against: against, lowerIsBetter: true, run: func(ctx context.Context, b *bench) (figures, error) {
		forum := b.forum()
		forum.Users = int64(b.scaled(10_000))
		f, err := b.compare(ctx, "digests", forum, []side{{"ours", tidings}}, func(s *site) (figures, error) { return sendDigests(ctx, s) })
		if err != nil {
			return nil, err
		}
		f["baseline"] = math.Ceil(float64(forum.Users)/mailConnections) * receiverDelay.Seconds()
		return f, nil
	}}
}

// sendDigests times from the request for an announcement to the answer to its last mail, and ordinary likes
// before that and during it.
func sendDigests(ctx context.Context, s *site) (figures, error) {
	mails, err := s.turnMailOn(ctx, model.DigestSoon)
	if err != nil {
		return nil, err
	}
	generator, err := s.startPaced(ctx, "digests", s.forum.Plan(s.bench.scaled(50_000), load.Mix{}), bystanderRate)
	if err != nil {
		return nil, err
	}
	f, took, err := s.timeBesideLikes(ctx, generator, func() error {
		if err := s.announce(ctx); err != nil {
			return err
		}
		return mails.await(ctx)
	})
	if err != nil {
		return nil, err
	}
	_, repeats := mails.counts()
	f[""], f["repeats"] = took.Seconds(), float64(repeats)
	return f, errors.Join(s.verifyAnnounced(ctx, s.forum.Users), s.verify(ctx, generator.Sent()))
}

// turnMailOn gives every user an address and has announcements mailed to them, through a slow server.
func (s *site) turnMailOn(ctx context.Context, frequency model.DigestFrequency) (*receiver, error) {
	mails := newReceiver(s.forum.Users)
	sink, err := mailsink.Start(ctx, mailsink.Handlers{Mail: func(to string, _ []byte) error {
		id, _, _ := strings.Cut(to, "@")
		user, err := model.ParseID(id)
		if err != nil {
			return err
		}
		return mails.take(user)
	}})
	if err != nil {
		return nil, err
	}
	s.later(func() error {
		sink.Close()
		return nil
	})
	cfg := &s.spec.Config
	cfg.SMTPURL, cfg.PublicURL, cfg.SiteURL = sink.URL, "https://tidings.test", "https://forum.test"
	cfg.Mail.From, cfg.Mail.Delay, cfg.Mail.Connections = "forum@forum.test", 0, mailConnections

	const usersPerStatement = 20_000 // One statement for a million users would outlast the connection's timeout.
	for after := int64(0); after < s.forum.Users; after += usersPerStatement {
		const update = "UPDATE users SET email = CONCAT(id, '@users.test') WHERE id > ? AND id <= ?"
		if _, err := s.db.ExecContext(ctx, update, after, after+usersPerStatement); err != nil {
			return nil, err
		}
	}
	var preferences model.Preferences
	preferences.Set(model.TypeAnnouncement, model.ChannelEmail, true)
	return mails, s.insert(ctx, "inboxes (user_id, preferences, digest)", s.forum.Users, func(id int64) string {
		return fmt.Sprintf("%d,'%s','%s'", id, preferences, frequency)
	})
}
