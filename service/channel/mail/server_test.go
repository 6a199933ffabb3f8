package mail_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/mailsink"
	"tidings/internal/testenv"
	"tidings/service/forum"
)

func TestATemporaryFailureIsRetriedWithTheSameID(t *testing.T) {
	var tries atomic.Int32
	f := start(t, mailsink.Handlers{Mail: func(to string, _ []byte) error {
		if tries.Add(1) == 1 {
			return &smtp.SMTPError{Code: 451, Message: "<" + to + "> is greylisted"}
		}
		return nil
	}})
	f.As(2).Comment(10, 0, "hello")
	testenv.Await(t, "the console to show the failure", func() bool { return f.queue().LastError != "" })
	assert.Regexp(t, `451 .*<\(address\)> is greylisted`, f.queue().LastError)

	mails := f.drained()
	require.Len(t, mails, 2)
	assert.Regexp(t, `^<\S+@forum.test>$`, mails[0].Get("Message-ID"))
	assert.Equal(t, mails[0].Get("Message-ID"), mails[1].Get("Message-ID"))
	assert.Contains(t, f.metrics(), `{channel="email",outcome="failed"} 1`)
	assert.Contains(t, f.metrics(), `{channel="email",outcome="sent"} 1`)
}

func TestARefusedAddressGetsNoMailUntilItChanges(t *testing.T) {
	var refusals atomic.Int32
	f := start(t, mailsink.Handlers{Recipient: func(address string) error {
		if address != "ann@example.com" {
			return nil
		}
		refusals.Add(1)
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "User unknown"}
	}})
	for range 2 {
		f.As(2).Comment(10, 0, "refused")
		assert.Empty(t, f.drained())
		f.Do("PUT", "/users/1", body{"email": "ann@example.com"})
		assert.True(t, apptest.Get[forum.User](f.Client, "/users/1").EmailRefused)
	}
	assert.EqualValues(t, 1, refusals.Load())
	assert.Zero(t, f.queue().Dead)

	f.Do("PUT", "/users/1", body{"email": "ann@example.org"})
	f.As(2).Comment(10, 0, "hello")
	m := f.only(f.drained())
	assert.Equal(t, "ann@example.org", m.To)
	assert.NotContains(t, m.Text, "refused")
}

func TestAConnectionThatTheServerWillNotUseAgainIsReplaced(t *testing.T) {
	var senders atomic.Int32
	f := start(t, mailsink.Handlers{Sender: func(string) error {
		if senders.Add(1) == 2 {
			return errors.New("too many mails on one connection")
		}
		return nil
	}})
	for range 2 {
		f.As(2).Comment(10, 0, "hello")
		f.only(f.drained())
	}
	assert.Contains(t, f.metrics(), `{channel="email",outcome="failed"} 0`)
}

func TestTheRateSpacesMails(t *testing.T) {
	f := start(t, mailsink.Handlers{}, func(cfg *configs.Config) { cfg.Mail.Rate = 1 })
	f.Do("PUT", "/users/2", body{"email": "bob@example.com"})
	f.Do("PUT", "/users/3", body{"email": "cat@example.com"})
	f.Register(4)
	began := time.Now()
	f.As(4).Comment(10, 0, "@u2 @u3")
	for range 3 {
		testenv.Receive(t, f.mails)
	}
	assert.GreaterOrEqual(t, time.Since(began), 2*time.Second)
}
