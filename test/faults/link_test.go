//go:build integration && linux

package faults

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"tidings/internal/testenv/servers"
)

// link is a Toxiproxy in front of one server.
type link struct {
	*toxiproxy.Proxy
	t *testing.T
}

func newLink(t *testing.T, upstream string) link {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := link{toxiproxy.NewProxy(server, upstream, servers.FreeAddr(t), upstream), t}
	require.NoError(t, l.Start())
	t.Cleanup(l.Stop)
	return l
}

// poison adds a toxic to the link's "upstream" or "downstream", with its attributes in JSON.
func (l link) poison(kind, stream, attributes string) (toxic toxics.Toxic, cure func()) {
	added, err := l.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":%q,"stream":%q,"attributes":%s}`, kind, stream, attributes)))
	require.NoError(l.t, err)
	return added.Toxic, func() { require.NoError(l.t, l.Toxics.RemoveToxic(context.Background(), added.Name)) }
}

func (l link) cut() (mend func()) {
	l.Stop()
	return func() { require.NoError(l.t, l.Start()) }
}

// lostCommit closes a connection to MySQL in place of every other reply to a commit. The commit is
// then durable, and whoever asked for it cannot know.
type lostCommit struct{ commits atomic.Int64 }

func init() {
	toxics.Register("lost_commit", new(lostCommit))
	zerolog.SetGlobalLevel(zerolog.Disabled) // Some toxics trace to the global logger.
}

func (l *lostCommit) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil || endsCommit(chunk.Data) && l.commits.Add(1)%2 == 1 {
				stub.Close()
				return
			}
			stub.Output <- chunk
		}
	}
}

// endsCommit recognises the last reply to several statements sent with their COMMIT: an OK packet that
// is late in its sequence, and whose status is autocommit with no transaction open.
func endsCommit(data []byte) bool {
	const size = 11
	if len(data) < size {
		return false
	}
	packet := data[len(data)-size:]
	return bytes.HasPrefix(packet, []byte{7, 0, 0}) && packet[3] > 2 && bytes.HasSuffix(packet, []byte{0, 0, 0, 2, 0, 0, 0})
}
