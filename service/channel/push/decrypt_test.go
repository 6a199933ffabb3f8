//go:build integration

package push_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/service/inbox"
)

// decryptScript uses npm's http_ece, which shares no code with the Go library that encrypts.
const decryptScript = `
const privateKey = require("crypto").createECDH("prime256v1");
privateKey.setPrivateKey(process.argv[1], "hex");
const authSecret = process.argv[2];
process.stdout.write(require("http_ece").decrypt(require("fs").readFileSync(0), { version: "aes128gcm", privateKey, authSecret }));`

type shown struct {
	ID, Title, URL, ReadURL string
	Seq                     int64
}

func decrypt(t *testing.T, browser apptest.Browser, push received) (s shown) {
	node := exec.CommandContext(t.Context(), "node", "--input-type=commonjs", "-e", decryptScript, "--", hex.EncodeToString(browser.PrivateKey), browser.Subscription.Keys.Auth)
	node.Stdin = bytes.NewReader(push.Content)
	out, err := node.CombinedOutput()
	require.NoError(t, err, "has `npm ci` been run? %s", out)
	require.NoError(t, json.Unmarshal(out, &s))
	return s
}

func TestAnotherLibraryDecryptsAPushWhoseLinkMarksItRead(t *testing.T) {
	f := start(t, accept)
	browser := f.subscribe(1, "/phone")
	f.Do("PUT", "/users/1", body{"locale": "zh-CN"})
	f.As(1).Do("PATCH", "/preferences", `{"types":{"like":{"push":true}}}`)
	f.As(2).Do("PUT", "/posts/10/like", nil)
	first := testenv.Receive(t, f.pushes)
	f.As(3).Do("PUT", "/posts/10/like", nil)
	second := testenv.Receive(t, f.pushes)

	alone, grown := decrypt(t, browser, first), decrypt(t, browser, second)
	assert.Equal(t, "u2 赞了你的帖子《Post 10》", alone.Title)
	assert.Equal(t, "u3 和 u2 赞了你的帖子《Post 10》", grown.Title)
	assert.Equal(t, "/posts/10", grown.URL)
	assert.Equal(t, alone.ID, grown.ID)
	assert.Greater(t, grown.Seq, alone.Seq)
	assert.Regexp(t, `^[\w-]{1,32}$`, first.Header.Get("Topic"))
	assert.Equal(t, first.Header.Get("Topic"), second.Header.Get("Topic"))
	assert.LessOrEqual(t, len(second.Content), 4096)

	// A push service checks the signature against the key with which the browser subscribed.
	pushKey := string(apptest.Get[inbox.Channels](f.As(1), "/channels").PushKey)
	signed, named := strings.CutSuffix(strings.TrimPrefix(second.Header.Get("Authorization"), "vapid t="), ", k="+pushKey)
	require.True(t, named)
	raw, err := base64.RawURLEncoding.DecodeString(pushKey)
	require.NoError(t, err)
	_, err = jwt.Parse(signed, func(*jwt.Token) (any, error) { return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), raw) },
		jwt.WithAudience(f.receiver), jwt.WithSubject(apptest.PublicURL), jwt.WithExpirationRequired())
	require.NoError(t, err)

	assert.False(t, f.Inbox(1)[0].Read)
	assert.Equal(t, 204, f.With("Authorization", "").Send("POST", strings.TrimPrefix(grown.ReadURL, apptest.PublicURL), nil).Status)
	assert.True(t, f.Inbox(1)[0].Read)
}
