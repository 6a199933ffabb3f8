package handler_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/model"
)

type body = apptest.Body

// scene is a test's view of a server. It calls as the forum, and each of its checks also says exactly
// which events a request fired.
type scene struct {
	apptest.Client
	t      *testing.T
	server *apptest.Server
}

// newScene starts a server with no rate limit, unless the changes set one.
func newScene(t *testing.T, changes ...func(*configs.Config)) scene {
	t.Helper()
	unlimited := func(cfg *configs.Config) { cfg.WriteRate = 0 }
	return sceneOf(t, apptest.Start(t, append([]func(*configs.Config){unlimited}, changes...)...))
}

func sceneOf(t *testing.T, server *apptest.Server) scene {
	return scene{Client: server.In(t), t: t, server: server}
}

// another starts a second instance on the same database, with the changes to its settings.
func (s scene) another(change func(*configs.Config)) scene {
	s.t.Helper()
	cfg := s.server.App.Config
	change(&cfg)
	return sceneOf(s.t, apptest.StartWith(s.t, cfg))
}

// run runs a subtest on the same server. Subtests keep to ids of their own.
func (s scene) run(name string, test func(t *testing.T, s scene)) {
	s.t.Run(name, func(t *testing.T) { test(t, sceneOf(t, s.server)) })
}

func (s scene) as(user model.ID) scene {
	s.Client = s.As(user)
	return s
}

func (s scene) with(header, value string) scene {
	s.Client = s.With(header, value)
	return s
}

func (s scene) bearing(credential string) scene { return s.with("Authorization", "Bearer "+credential) }

func (s scene) visitor() scene { return s.with("Authorization", "") }

// claims are those of a valid token.
func claims(user model.ID) jwt.MapClaims {
	return jwt.MapClaims{"sub": user.String(), "aud": "tidings", "exp": time.Now().Add(time.Hour).Unix()}
}

// token signs a user's claims as a forum would, with one of them replaced, or removed if it is nil.
func (s scene) token(user model.ID, claim string, value any) string {
	changed := claims(user)
	if changed[claim] = value; value == nil {
		delete(changed, claim)
	}
	return s.sign(jwt.SigningMethodHS256, changed, []byte(s.server.App.Config.JWTSecret[0]))
}

func (s scene) sign(method jwt.SigningMethod, claims jwt.MapClaims, key any) string {
	signed, err := jwt.NewWithClaims(method, claims).SignedString(key)
	require.NoError(s.t, err)
	return signed
}

func (s scene) streamToken() string {
	var issued struct{ Token string }
	s.Do("POST", "/notifications/stream-token", nil).Into(&issued)
	return issued.Token
}

// try sends a request written as "PUT /users/1".
func (s scene) try(request string, content any) apptest.Reply {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	return s.Try(method, path, content)
}

// expect checks a request's status, the fields of its reply that want names, and its events.
func (s scene) expect(request string, content any, status int, want string, events ...string) apptest.Reply {
	s.t.Helper()
	before := s.position()
	reply := s.try(request, content)
	require.Equal(s.t, status, reply.Status, "%.200s: %.500s", request, reply.Body)
	if want != "" {
		wanted := s.parse([]byte(want))
		assert.Equal(s.t, wanted, project(s.parse(reply.Body), wanted), "%.200s", request)
	}
	assert.Equal(s.t, events, s.firedAfter(before), "the events of %.200s", request)
	return reply
}

// reads is expect for a GET.
func (s scene) reads(path, want string) apptest.Reply {
	s.t.Helper()
	return s.expect("GET "+path, nil, 200, want)
}

// refuses checks that a request gets an error whose detail holds the words, and fires nothing.
func (s scene) refuses(request string, content any, status int, code string, words ...string) apptest.Reply {
	s.t.Helper()
	reply := s.expect(request, content, status, f(`{"status":%d,"code":%q}`, status, code))
	var problem struct{ Detail string }
	reply.Into(&problem)
	for _, word := range words {
		assert.Contains(s.t, problem.Detail, word, "%.200s", request)
	}
	return reply
}

func (s scene) parse(text []byte) (value any) {
	s.t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(s.t, decoder.Decode(&value), "%s", text)
	return value
}

// project keeps of got only the fields that want names. Arrays keep all their elements.
func project(got, want any) any {
	switch got := got.(type) {
	case map[string]any:
		if want, ok := want.(map[string]any); ok {
			kept := map[string]any{}
			for name, value := range got {
				if wanted, named := want[name]; named {
					kept[name] = project(value, wanted)
				}
			}
			return kept
		}
	case []any:
		want, _ := want.([]any)
		for i := range min(len(got), len(want)) {
			got[i] = project(got[i], want[i])
		}
	}
	return got
}

func (s scene) read(query func(tx *store.Tx)) {
	s.t.Helper()
	require.NoError(s.t, s.server.App.Store.View(s.t.Context(), func(tx *store.Tx) error {
		query(tx)
		return nil
	}))
}

// head is the row whose clock and counters every stored action moves.
func (s scene) head() (head model.Head) {
	s.read(func(tx *store.Tx) { head = *tx.Head() })
	return head
}

func (s scene) position() int64 { return s.head().Position }

func (s scene) eventsAfter(position int64) (events []event.Event) {
	s.t.Helper()
	var records []store.Record
	s.read(func(tx *store.Tx) { records, _ = tx.RecordsAfter(position) })
	for _, record := range records {
		var e event.Event
		require.NoError(s.t, json.Unmarshal(record.Value, &e))
		require.Equal(s.t, e.Topic, record.Topic)
		require.Equal(s.t, strconv.FormatInt(e.EntityUserID, 10), string(record.Key))
		require.NotEmpty(s.t, e.ID)
		require.NotZero(s.t, e.Time)
		events = append(events, e)
	}
	return events
}

// firedAfter writes each event as "like by 2 on post 10 of 1", followed by its data if it has any.
func (s scene) firedAfter(position int64) (fired []string) {
	s.t.Helper()
	for _, e := range s.eventsAfter(position) {
		kind := map[int]string{0: "nothing", 1: "post", 2: "comment", 3: "user"}[e.EntityType]
		line := f("%s by %d on %s %d of %d", e.Topic, e.UserID, kind, e.EntityID, e.EntityUserID)
		if len(e.Data) > 0 {
			data, err := json.Marshal(e.Data)
			require.NoError(s.t, err)
			line += " " + strings.ReplaceAll(string(data), `"`, "")
		}
		fired = append(fired, line)
	}
	return fired
}

func f(format string, args ...any) string { return fmt.Sprintf(format, args...) }

// series returns n ids from first on.
func series(first model.ID, n int) []model.ID {
	ids := make([]model.ID, n)
	for i := range ids {
		ids[i] = first + model.ID(i)
	}
	return ids
}

func repeat[T any](n int, item func(i int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

// commentEvent is a comment on another producer's post, which gives the owner one new item.
func commentEvent(owner model.ID) body {
	return body{"topic": "comment", "userId": 999, "entityType": 1, "entityId": 999, "entityUserId": owner}
}
