package mail

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"os"
	"strings"
	"time"
	"unicode"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"tidings/configs"
)

const (
	connectTimeout = 15 * time.Second
	// sendTimeout is generous, because a server that we give up on may still deliver the mail.
	sendTimeout = 2 * time.Minute
	quitTimeout = time.Second
)

// dialer opens connections to the mail server, and signs in.
type dialer struct {
	configs.SMTPServer
	tls      *tls.Config
	startTLS gomail.TLSPolicy
}

func newDialer(smtpURL, caFile string) (dialer, error) {
	server, err := configs.ParseSMTPURL(smtpURL)
	if err != nil {
		return dialer{}, fmt.Errorf("TIDINGS_SMTP_URL: %w", err)
	}
	d := dialer{SMTPServer: server, tls: &tls.Config{ServerName: server.Host, MinVersion: tls.VersionTLS12}, startTLS: gomail.TLSMandatory}
	switch {
	case caFile != "":
		if d.tls.RootCAs, err = readAuthority(caFile); err != nil {
			return dialer{}, fmt.Errorf("TIDINGS_SMTP_CA_FILE: %w", err)
		}
	case configs.IsLoopback(server.Host) && !server.ImplicitTLS:
		// Nothing leaves the machine, so plain text would do. A local Postfix offers TLS with a self-signed certificate.
		d.startTLS, d.tls.InsecureSkipVerify = gomail.TLSOpportunistic, true
	}
	return d, nil
}

func readAuthority(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, errors.New("the file holds no certificate in PEM")
	}
	return pool, nil
}

// connection is a session that is ready for a mail. The library neither closes a socket when signing in
// fails, nor stops for a context once it is connected, so we keep the socket too.
type connection struct {
	socket  net.Conn
	session *smtp.Client
}

func (d dialer) dial(ctx context.Context) (*connection, error) {
	c := &connection{}
	stopWatching := func() bool { return false }
	client, err := gomail.NewClient(d.Host, d.options(func(dialCtx context.Context, network, addr string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(dialCtx, network, addr)
		if err != nil {
			return nil, err
		}
		c.socket, stopWatching = socket, context.AfterFunc(ctx, func() { _ = socket.Close() })
		if d.ImplicitTLS {
			return tls.Client(socket, d.tls), nil
		}
		return socket, nil
	})...)
	if err != nil {
		return nil, err
	}
	c.session, err = client.DialToSMTPClientWithContext(ctx)
	stopWatching()
	if err != nil && c.socket != nil {
		c.close()
	}
	return c, err
}

func (d dialer) options(dial gomail.DialContextFunc) []gomail.Option {
	options := []gomail.Option{
		gomail.WithPort(d.Port), gomail.WithTimeout(connectTimeout), gomail.WithDialContextFunc(dial),
		gomail.WithTLSConfig(d.tls), gomail.WithTLSPolicy(d.startTLS),
	}
	if d.ImplicitTLS {
		options = append(options, gomail.WithSSL())
	}
	if d.Username != "" {
		// The TLS policy has already refused a plain connection to anywhere but loopback.
		options = append(options, gomail.WithUsername(d.Username), gomail.WithPassword(d.Password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc))
	}
	return options
}

// step is a part of sending a mail. What the server's refusal means depends on it.
type step string

const (
	stepConnect   step = "connecting and signing in"
	stepSender    step = "giving the sender"
	stepRecipient step = "giving the recipient"
	stepContent   step = "sending the content"
)

// send sends one mail. If it fails, it says at which step, and the connection is of no further use.
func (c *connection) send(ctx context.Context, from, to string, content []byte) (step, error) {
	defer context.AfterFunc(ctx, c.close)()
	if err := c.session.UpdateDeadline(sendTimeout); err != nil {
		return stepSender, err
	}
	// A mail that asks for SMTPUTF8 may not be relayed to a server that lacks it.
	c.session.SkipSMTPUTF8(!strings.ContainsFunc(from+to, func(r rune) bool { return r > unicode.MaxASCII }))
	if err := c.session.Mail(inBrackets(from)); err != nil {
		return stepSender, err
	}
	if err := c.session.Rcpt(inBrackets(to)); err != nil {
		return stepRecipient, err
	}
	body, err := c.session.Data()
	if err != nil {
		return stepContent, err
	}
	if _, err := body.Write(content); err != nil {
		return stepContent, err
	}
	return stepContent, body.Close()
}

func inBrackets(address string) string { return (&netmail.Address{Address: address}).String() }

// quit ends a session politely.
func (c *connection) quit() {
	if c.session.UpdateDeadline(quitTimeout) == nil {
		_ = c.session.Quit() // No mail depends on it.
	}
	c.close()
}

func (c *connection) close() { _ = c.socket.Close() }
