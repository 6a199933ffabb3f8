package wiring

import (
	"context"
	"errors"

	"tidings/configs"
	"tidings/handler"
	"tidings/handler/token"
	"tidings/service/channel"
	"tidings/service/channel/mail"
)

func signedLinks(cfg configs.Config) handler.Links {
	return handler.Links{PublicURL: cfg.PublicURL, Keys: token.NewKeys(cfg.JWTSecret)}
}

// NewMailWriter returns what puts digests into words, as the settings say.
func NewMailWriter(cfg configs.Config) (*mail.Writer, error) {
	catalog, err := loadCatalog(cfg)
	if err != nil {
		return nil, err
	}
	return mail.NewWriter(cfg, catalog, signedLinks(cfg).Unsubscribe)
}

func (s *Stack) openMail() (channel.Channel, error) {
	writer, writerErr := NewMailWriter(s.Config)
	client, clientErr := mail.NewClient(s.Config)
	if err := errors.Join(writerErr, clientErr); err != nil {
		return channel.Channel{}, err
	}
	return mail.Channel(s.Config.Mail, writer, client), nil
}

// SendTestMail sends one mail as a digest would be sent. It needs no database.
func SendTestMail(ctx context.Context, cfg configs.Config, to string) error {
	if cfg.SMTPURL == "" {
		return errors.New("mail is off: set TIDINGS_SMTP_URL")
	}
	writer, writerErr := NewMailWriter(cfg)
	client, clientErr := mail.NewClient(cfg)
	if err := errors.Join(writerErr, clientErr); err != nil {
		return err
	}
	defer client.Close()
	m, err := writer.WriteTest(to)
	if err != nil {
		return err
	}
	return client.Send(ctx, m)
}
