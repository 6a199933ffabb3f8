package mail

import (
	"errors"
	"io"
	"net/textproto"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomail "github.com/wneessen/go-mail"

	"tidings/model"
	"tidings/service/channel"
)

func TestOnlyAnAnswerAboutTheAddressCountsAgainstIt(t *testing.T) {
	const refused, outage, neither = "refused", "outage", "neither"
	answer := func(code int, text string) error { return &textproto.Error{Code: code, Msg: text} }
	for _, c := range []struct {
		at   step
		err  error
		want string
	}{
		{stepRecipient, answer(550, "5.1.1 <sender@example.com>: Recipient address rejected: User unknown in relay recipient table"), refused},
		{stepRecipient, answer(550, "5.2.1 The account is disabled"), refused},
		{stepRecipient, answer(550, "User not found: ann@example.com"), refused},
		{stepRecipient, answer(550, "Mailbox not found"), refused},
		{stepRecipient, answer(550, "Unrouteable address"), refused},
		{stepRecipient, answer(550, "Requested action not taken: mailbox unavailable"), refused},
		{stepRecipient, answer(550, "SMTP AUTH is required for message submission on port 587"), outage},
		{stepRecipient, answer(553, "sorry, that domain isn't in my list of allowed rcpthosts"), outage},
		{stepRecipient, answer(550, "Too many messages today for <user.unknown@example.com>"), neither},
		{stepRecipient, answer(550, "5.7.1 Delivery not authorized, message refused"), neither},
		{stepRecipient, answer(552, "Mailbox unavailable: over quota"), neither},
		{stepRecipient, answer(554, "Your account is disabled"), neither},
		{stepRecipient, answer(554, "5.7.1 <ann@example.com>: Relay access denied"), outage},
		{stepRecipient, answer(550, "relay not permitted"), outage},
		{stepRecipient, answer(550, "5.1.0 <forum@example.com>: Sender address rejected: User unknown"), outage},
		{stepRecipient, answer(530, "5.7.0 Authentication required"), outage},
		{stepRecipient, answer(550, "5.7.1 Client host blocked"), neither},
		{stepRecipient, answer(552, "5.2.2 Mailbox full"), neither},
		{stepRecipient, answer(450, "4.1.1 Try again later"), neither},
		{stepRecipient, io.EOF, neither},
		{stepConnect, answer(535, "5.7.8 Wrong password"), outage},
		{stepSender, answer(550, "5.1.1 No such user"), outage},
		{stepContent, answer(550, "5.1.1 Rejected"), neither},
	} {
		err, got := classify(c.at, c.err), neither
		if errors.Is(err, channel.ErrRefused) {
			got = refused
		} else if model.KindOf(err) == model.Unavailable {
			got = outage
		}
		assert.Equal(t, c.want, got, "%v", c.err)
		assert.NotContains(t, err.Error(), "@")
	}
}

func TestOnlyLoopbackMayDoWithoutTLS(t *testing.T) {
	for url, required := range map[string]bool{
		"smtp://mail.example": true, "smtp://10.0.0.1:25": true, "smtp://localhost.example": true, "smtps://localhost": true,
		"smtp://localhost:25": false, "smtp://127.0.0.1:25": false, "smtp://[::1]:25": false,
	} {
		d, err := newDialer(url, "")
		require.NoError(t, err)
		assert.Equal(t, required, d.startTLS == gomail.TLSMandatory, url)
		assert.Equal(t, required, !d.tls.InsecureSkipVerify, url)
	}
}
