//go:build integration

package mail_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/mailsink"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
	"tidings/model"
)

const childSettings = "MAIL_TEST_CHILD_SETTINGS"

// serveInChild runs the test again in a process of its own, where it only serves.
func serveInChild(t *testing.T, cfg configs.Config) (kill func()) {
	settings, err := json.Marshal(cfg)
	require.NoError(t, err)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childSettings+"="+string(settings))
	servers.DieWithParent(child)
	require.NoError(t, child.Start())
	kill = sync.OnceFunc(func() {
		assert.NoError(t, child.Process.Kill())
		assert.Error(t, child.Wait())
	})
	t.Cleanup(kill)
	testenv.Await(t, "the child to serve", func() bool {
		reply, err := http.Get("http://" + cfg.HTTPAddr + "/readyz")
		return err == nil && reply.Body.Close() == nil
	})
	return kill
}

func TestAKillInTheMiddleLosesNoMail(t *testing.T) {
	if settings := os.Getenv(childSettings); settings != "" {
		var cfg configs.Config
		require.NoError(t, json.Unmarshal([]byte(settings), &cfg))
		apptest.StartWith(t, cfg)
		select {}
	}
	t.Parallel()
	const users, beforeKill, connections = 40, 10, 4

	// The server answers the first mails. Of those that then hang, it keeps every other one and loses the rest.
	mails, hanging, killed := make(chan accepted, 2*users), make(chan struct{}, users), make(chan struct{})
	var count atomic.Int32
	sink, err := mailsink.Start(t.Context(), mailsink.Handlers{Mail: func(to string, content []byte) error {
		n := count.Add(1)
		hangs := n > beforeKill && n <= beforeKill+connections
		if !hangs || n%2 == 0 {
			mails <- accepted{to, content}
		}
		if hangs {
			hanging <- struct{}{}
			<-killed
		}
		return nil
	}})
	require.NoError(t, err)
	t.Cleanup(sink.Close)
	markKilled := sync.OnceFunc(func() { close(killed) })
	t.Cleanup(markKilled)

	cfg := testenv.Config(t)
	withMail(sink.URL)(&cfg)
	cfg.HTTPAddr, cfg.Transport, cfg.Mail.Connections = servers.FreeAddr(t), configs.TransportMemory, connections
	kill := serveInChild(t, cfg)
	client := apptest.NewClient(t, "http://"+cfg.HTTPAddr, cfg)
	client.Register(users + 1)
	for user := model.ID(1); user <= users; user++ {
		client.Do("PUT", "/users/"+user.String(), body{"username": "u" + user.String(), "email": fmt.Sprintf("u%d@example.com", user)})
		client.Publish(user, user)
		client.As(users+1).Comment(user, 0, "hello")
	}
	for range connections {
		testenv.Receive(t, hanging)
	}
	kill()
	markKilled()

	f := site{t: t, Server: apptest.StartWith(t, cfg), mails: mails}
	f.Settle()
	testenv.Await(t, "every digest to be sent", func() bool { return len(f.jobs()) == 0 })
	ids, all := map[string]string{}, f.drained()
	for _, m := range all {
		assert.Equal(t, 1, strings.Count(m.Text, "hello"))
		if first, repeated := ids[m.To]; repeated {
			assert.Equal(t, first, m.Get("Message-ID"))
		}
		ids[m.To] = m.Get("Message-ID")
	}
	assert.Len(t, ids, users)
	assert.GreaterOrEqual(t, len(all), users+connections/2, "the mails that were kept and not answered come again")
}
