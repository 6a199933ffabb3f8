package cmd

import (
	"strings"
	"testing"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/mailsink"
)

func TestMailTest(t *testing.T) {
	term := terminal{t: t}
	term.fails(1, "set TIDINGS_SMTP_URL", "mail test ann@example.com")
	term.fails(2, "must be a mail address", "mail test ann")

	mails := make(chan string, 1)
	sink, err := mailsink.Start(t.Context(), mailsink.Handlers{
		Recipient: func(address string) error {
			if address != "ann@example.com" {
				return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "User unknown"}
			}
			return nil
		},
		Mail: func(_ string, content []byte) error {
			mails <- string(content)
			return nil
		},
	})
	require.NoError(t, err)
	t.Cleanup(sink.Close)
	for name, value := range map[string]string{
		"SMTP_URL": sink.URL, "MAIL_FROM": "forum@forum.test", "PUBLIC_URL": "https://tidings.test", "SITE_URL": "https://forum.test",
	} {
		t.Setenv("TIDINGS_"+name, value)
	}
	assert.Contains(t, term.do("mail test ann@example.com"), "has accepted a mail")
	assert.Contains(t, <-mails, "Subject: This is a test. Mail from forum.test works.")
	term.fails(1, "550 5.1.1 User unknown", "mail test bob@example.com")
}

func TestPushKeyPrintsWhatTheSettingTakes(t *testing.T) {
	_, err := configs.ParseVAPIDKey(strings.TrimSpace(terminal{t: t}.do("push key")))
	assert.NoError(t, err)
}
