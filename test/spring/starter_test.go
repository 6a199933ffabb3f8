//go:build integration

package spring_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/apptest"
	"tidings/internal/testenv"
)

func newWebhookSecret() string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))
}

// signed returns the headers that the specification's own library gives the body.
func signed(t *testing.T, secret string, at time.Time, body string) http.Header {
	t.Helper()
	signer, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	signature, err := signer.Sign("msg_1", at, []byte(body))
	require.NoError(t, err)
	return http.Header{
		"Content-Type": {"application/json"}, "Webhook-Id": {"msg_1"},
		"Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)}, "Webhook-Signature": {signature},
	}
}

func TestTheStarter(t *testing.T) {
	onEachBoot(t, func(t *testing.T, boot string) {
		f := newForum(t)
		newSecret, oldSecret := newWebhookSecret(), newWebhookSecret()
		cfg := onKafka(t)
		cfg.Webhook.URL, cfg.Webhook.Secret = f.url+"/tidings/webhook", []string{oldSecret}
		tidings := apptest.StartWith(t, cfg)
		f.start(boot, cfg, tidings.App.URL()+"/",
			"TIDINGS_JWT_SECRET="+cfg.JWTSecret[0]+","+rand.Text()+rand.Text(),
			"TIDINGS_WEBHOOK_SECRET="+newSecret+","+oldSecret,
			"TIDINGS_SERVICE_KEY="+cfg.ServiceKey[0])

		checkToken(t, f, tidings.Client)
		checkLookup(t, f, newSecret, oldSecret)
		checkClientAndWebhook(t, f, tidings.Client)
	})
}

func checkToken(t *testing.T, f *forum, tidings apptest.Client) {
	response, _ := f.visit().get("/tidings/token")
	assert.Equal(t, http.StatusUnauthorized, response.StatusCode)

	response, body := f.signIn("lin").get("/tidings/token")
	assert.Equal(t, "no-store", response.Header.Get("Cache-Control"))
	var reply map[string]string
	require.NoError(t, json.Unmarshal([]byte(body), &reply))
	withToken := tidings.With("Authorization", "Bearer "+reply["token"])
	withToken.Do(http.MethodGet, "/notifications", nil)
	assert.Equal(t, "insufficient_scope", withToken.Try(http.MethodPut, "/users/112/follow", nil).Code())
}

func checkLookup(t *testing.T, f *forum, newSecret, oldSecret string) {
	const request = `{"userIds":["112","113","999"],"postIds":["239"],"commentIds":[]}`
	const answer = `{
		"users": [{"id": 112, "username": "小明"}, {"id": 113, "username": "ada", "avatarUrl": "/avatars/113.png"}],
		"posts": [{"id": 239, "authorId": 111, "title": "Taken down", "hidden": true}],
		"comments": []
	}`
	now := time.Now()
	twoSignatures := signed(t, newSecret, now, request)
	twoSignatures.Set("Webhook-Signature", "v1,b3RoZXI= "+twoSignatures.Get("Webhook-Signature"))
	for name, header := range map[string]http.Header{
		"the new secret":        signed(t, newSecret, now, request),
		"the old secret":        signed(t, oldSecret, now, request),
		"a slow clock":          signed(t, newSecret, now.Add(-time.Minute), request),
		"one signature of two ": twoSignatures,
	} {
		response, body := f.visit().send(http.MethodPost, "/tidings/lookup", header, request)
		require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", name, body)
		assert.JSONEq(t, answer, body, name)
	}

	badTimestamp := signed(t, newSecret, now, request)
	badTimestamp.Set("Webhook-Timestamp", "yesterday")
	for name, header := range map[string]http.Header{
		"no signature":    {},
		"another secret":  signed(t, newWebhookSecret(), now, request),
		"another body":    signed(t, newSecret, now, "{}"),
		"too old":         signed(t, newSecret, now.Add(-10*time.Minute), request),
		"too far ahead":   signed(t, newSecret, now.Add(10*time.Minute), request),
		"a bad timestamp": badTimestamp,
	} {
		for _, path := range []string{"/tidings/lookup", "/tidings/webhook"} {
			response, body := f.visit().send(http.MethodPost, path, header, request)
			assert.Equal(t, http.StatusUnauthorized, response.StatusCode, "%s, %s: %s", path, name, body)
		}
	}

	for body, status := range map[string]int{
		strings.Repeat(" ", 1<<20+1): http.StatusRequestEntityTooLarge,
		`{"userIds":["lin"]}`:        http.StatusInternalServerError,
	} {
		response, _ := f.visit().send(http.MethodPost, "/tidings/lookup", signed(t, newSecret, now, body), body)
		assert.Equal(t, status, response.StatusCode)
	}
}

func checkClientAndWebhook(t *testing.T, f *forum, tidings apptest.Client) {
	asLin, asMing := f.signIn("lin"), f.signIn("小明")
	assert.Equal(t, "小明", asMing.post("/user/sync", "id=112&username=小明"))
	assert.Contains(t, asLin.post("/user/sync", "id=111&username=小明"), "username_taken")
	assert.Equal(t, "null", asLin.post("/user/sync", "id=114"))
	assert.Equal(t, "weekly", asLin.post("/user/digest", "digest=weekly"))

	asMing.post("/like", "entityType=1&entityId=237&postId=237")
	asMing.post("/follow", "entityId=111")
	testenv.Await(t, "both webhooks", func() bool {
		_, texts := asLin.get("/webhooks")
		return strings.Contains(texts, "小明 liked") && strings.Contains(texts, "小明 followed you")
	})
	require.Len(t, tidings.Inbox(lin), 2)
	assert.Equal(t, "1", asLin.post("/discuss/read", "postId=237"), "only the follow is still unread")
}
