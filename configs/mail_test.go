package configs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseSMTPURL(t *testing.T) {
	for text, want := range map[string]SMTPServer{
		"smtp://mail.example":                       {Host: "mail.example", Port: 587},
		"smtps://me@example.com:p%2Fw@mail.example": {Host: "mail.example", Port: 465, ImplicitTLS: true, Username: "me@example.com", Password: "p/w"},
		"smtp://[::1]:25/":                          {Host: "::1", Port: 25},
	} {
		got, err := ParseSMTPURL(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got)
	}
}

func TestMailAndPushSettingsNameWhatIsWrongAndQuoteNoSecret(t *testing.T) {
	for name, change := range map[string]func(c *Config){
		"TIDINGS_SMTP_URL":   func(c *Config) { c.SMTPURL = "smtp://me:hush/hush@mail.example" },
		"TIDINGS_MAIL_FROM":  func(c *Config) { c.SMTPURL = "smtp://me:hush@mail.example" },
		"TIDINGS_SITE_URL":   func(c *Config) { c.SiteURL = "forum.example" },
		"TIDINGS_PUBLIC_URL": func(c *Config) { c.VAPIDKey = "hush" },
		"TIDINGS_VAPID_KEY":  func(c *Config) { c.VAPIDKey = "hush" },
		"TIDINGS_PUSH_HOSTS": func(c *Config) { c.PushHosts = []string{"http://push.example:80"} },
		"TIDINGS_TIME_ZONE":  func(c *Config) { c.TimeZone = "Beijing" },
		"TIDINGS_MAIL_RATE":  func(c *Config) { c.Mail.Rate = -1 },
	} {
		cfg := Default()
		change(&cfg)
		err := cfg.Validate()
		require.ErrorContains(t, err, name)
		assert.NotContains(t, err.Error(), "hush")
	}
}
