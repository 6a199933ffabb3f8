package configs

import (
	"cmp"
	"errors"
	"math"
	"net/mail"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// SMTPServer is a parsed Config.SMTPURL.
type SMTPServer struct {
	Host string
	Port int
	// ImplicitTLS is true for smtps://, where TLS starts with the connection and not by STARTTLS.
	ImplicitTLS        bool
	Username, Password string
}

var errSMTPURL = errors.New("want smtp://USER:PASSWORD@HOST:587 or smtps://USER:PASSWORD@HOST:465, with the password percent-encoded")

// ParseSMTPURL reads the address of a mail server. Its error does not quote the text, which holds a password.
func ParseSMTPURL(text string) (SMTPServer, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return SMTPServer{}, errSMTPURL
	}
	usualPort, known := map[string]string{"smtp": "587", "smtps": "465"}[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usualPort), 10, 16)
	if !known || err != nil || port == 0 {
		return SMTPServer{}, errSMTPURL
	}
	password, _ := u.User.Password()
	return SMTPServer{Host: u.Hostname(), Port: int(port), ImplicitTLS: u.Scheme == "smtps", Username: u.User.Username(), Password: password}, nil
}

func (c Config) checkMail(p *problems) {
	m := c.Mail
	p.require(m.Delay >= 0 && m.Delay <= day, "mail.delay", "%s is not from 0s to 24h", m.Delay)
	p.require(m.Rate >= 0 && !math.IsInf(m.Rate, 0), "mail.rate", "%v is not a number of mails a second, or 0 for no cap", m.Rate)
	p.between("mail.connections", m.Connections, 1, 1000)
	_, err := time.LoadLocation(c.TimeZone)
	p.require(err == nil && c.TimeZone != "Local", "time_zone", "%q is not a time zone such as Asia/Shanghai", c.TimeZone)
	if c.SMTPURL == "" {
		return
	}
	_, err = ParseSMTPURL(c.SMTPURL)
	p.require(err == nil, "smtp_url", "%v", err)
	_, err = mail.ParseAddress(m.From)
	p.require(err == nil, "mail.from", "smtp_url needs a sender, such as Example Forum <forum@example.com>")
	p.require(c.PublicURL != "", "public_url", "required by smtp_url, for the link that unsubscribes")
	p.require(c.SiteURL != "", "site_url", "required by smtp_url, for links to the forum")
}

func (c Config) checkPublicAddresses(p *problems) {
	const want = "%q is not an http:// or https:// URL without a query"
	p.require(c.PublicURL == "" || isBaseURL(c.PublicURL), "public_url", want, c.PublicURL)
	p.require(c.SiteURL == "" || isBaseURL(c.SiteURL), "site_url", want, c.SiteURL)
}

func isBaseURL(text string) bool {
	u, ok := parseHTTP(text)
	return ok && u.User == nil && !strings.ContainsAny(text, "?#<> ")
}
