package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/internal/listen"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
	"tidings/service/upkeep/operate"
)

const sendLike = "send --topic like --user-id 2 --entity-type 1 --entity-id 7 --entity-user-id 1"

func likeBy(user int) string {
	return fmt.Sprintf(`{"topic":"like","userId":%d,"entityType":1,"entityId":7,"entityUserId":1}`, user)
}

func TestTopics(t *testing.T) {
	onEachTransport(t, func(t *testing.T, term terminal) {
		assert.Equal(t, "[]\n", term.do("topics list --json"))
		term.fails(exitNotFound, `no topic "audit"`, "topics describe audit")
		term.fails(exitNotFound, "no topics yet", "tail")
		term.fails(exitUsage, "not a letter or digit", "topics create a/b")

		term.do("topics create audit --partitions 1")
		term.do("topics create audit --partitions 1")
		assert.Equal(t, "TOPIC  PARTITIONS\naudit  1\n", term.do("topics list"))
		if term.cfg.Transport == configs.TransportMemory {
			term.fails(exitUsage, "one partition", "topics create audit --partitions 2")
		} else {
			term.fails(exitRefused, "exists, with 1", "topics create audit --partitions 2")
		}

		term.do(`send --direct --topic audit --id first --data {"big":9007199254740993}`)
		held := ask[broker.Topic](term, "topics describe audit").Partitions[0]
		assert.EqualValues(t, 1, held.End-held.First)
		record := ask[operate.Record](term, "tail audit --from 1h -n 1")
		assert.Contains(t, string(record.Event), `"id":"first"`)
		assert.Contains(t, string(record.Event), `"big":9007199254740993`)
	})
}

func TestSendAndReset(t *testing.T) {
	onEachTransport(t, func(t *testing.T, term terminal) {
		behind := func(line string) int64 { return ask[operate.Group](term, line).Behind }
		assert.Zero(t, behind("groups reset inbox --to latest"), "a group can be placed before it first runs")
		term.do(sendLike)
		term.do("send " + likeBy(3))
		ids := term.pipe("\uFEFF"+likeBy(4)+"\r\n\r\n"+likeBy(5), "send")
		assert.Len(t, strings.Fields(ids), 2)

		server := apptest.StartWith(t, term.cfg)
		inbox := server.Inbox(1)
		require.Len(t, inbox, 1)
		assert.EqualValues(t, 4, inbox[0].ActorCount)
		assert.Equal(t, 3, strings.Count(term.do("tail --from earliest -n 3"), `"topic":"like"`))
		assert.Regexp(t, `(?m)^inbox +like +0 +\d+ +\d+ +0$`, term.do("groups"))
		term.fails(exitRefused, "inbox is running", "groups reset inbox --to earliest")
		term.fails(exitNotFound, `no group "inbx"`, "groups reset inbx --to earliest")
		server.Stop()

		if term.cfg.Transport != configs.TransportMemory {
			term.fails(exitRefused, "the relay cannot be moved", "groups reset relay --to latest")
			assert.Zero(t, behind("groups take-over inbox"))
		}
		assert.EqualValues(t, 4, behind("groups reset inbox --to 2020-01-01T00:00:00+08:00"))
		assert.Contains(t, term.do("groups reset inbox --to latest"), "Skipped 4 unread records")
		assert.EqualValues(t, 4, behind("groups reset inbox --to earliest"))
		assert.Equal(t, inbox, apptest.StartWith(t, term.cfg).Inbox(1), "delivering again changes nothing")
	})
}

func TestSendChoosesThePartition(t *testing.T) {
	term := newTerminal(t, configs.TransportKafka)
	term.do("topics create like --partitions 3")
	term.do(sendLike + " --direct --acks 1 --partition 2 --compression gzip")
	term.pipe(strings.Repeat(likeBy(2)+"\n", 3), "send --direct --round-robin")
	assert.Equal(t, []broker.Partition{{ID: 0, End: 1}, {ID: 1, End: 1}, {ID: 2, End: 2}}, ask[broker.Topic](term, "topics describe like").Partitions)
	term.fails(exitFailed, "has partitions 0 to 2", sendLike+" --direct --partition 3")
}

func TestBadInputSendsNothing(t *testing.T) {
	term := newTerminal(t, configs.TransportMemory)
	for input, message := range map[string]string{
		likeBy(2) + "\n\n{oops\n":                               "line 3: the event is not valid JSON",
		likeBy(2) + "\n" + `{"topic":"like"}`:                   "line 2: entityType must be",
		likeBy(2) + "\n" + strings.Repeat("x", 2*event.MaxSize): "line 2: an event may be 64 KiB",
		"\r\n": "holds no events",
	} {
		got := term.try(input, "send")
		assert.Equal(t, exitUsage, got.code)
		assert.Contains(t, got.err, message)
	}
	assert.Equal(t, exitNotFound, term.try(likeBy(2)+"\n"+`{"topic":"lkie"}`, "send").code)
	for line, message := range map[string]string{
		sendLike + " --acks 1":               "--acks needs --direct",
		sendLike + " --direct --acks 2":      "all, 1 or 0",
		sendLike + " --direct --acks 1":      "only the Kafka transport",
		sendLike + " --data {":               "--data is not valid JSON",
		sendLike + " --entity-id seven":      "entityId must be a whole number",
		sendLike + " {}":                     "not both",
		"send --nonsense":                    "unknown flag",
		"topics remove like":                 "unknown command",
		"groups reset inbox":                 "--to",
		"groups reset inbox --to 2027-01-02": "a time with its zone",
		"dead show one":                      "not an id",
		"dead drop":                          "either ids, or --all",
		"dead drop --all --queue=":           "by name",
		"token 1 --ttl 0":                    "--ttl must be positive",
		"demo --data-dir elsewhere":          "does not take --data-dir",
	} {
		term.fails(exitUsage, message, line)
	}
	term.do("topics create like")
	assert.Zero(t, ask[operate.Group](term, "groups inbox").Behind)
}

func TestDeadLetterCommands(t *testing.T) {
	onEachTransport(t, func(t *testing.T, term terminal) {
		const hostile = "\x1b[2J\u009b\u202e\xff 你好"
		server := apptest.StartWith(t, term.cfg)
		term.do("topics create like")
		broken := broker.Record{Topic: event.Like, Key: []byte("1"), Value: []byte(hostile)}
		require.NoError(t, server.App.Transport.Publish(t.Context(), []broker.Record{broken, broken, broken}))
		var letters []jobs.Letter
		allDead := func() bool {
			letters = ask[[]jobs.Letter](term, "dead list")
			return len(letters) == 3
		}
		testenv.Await(t, "the dead letters", allDead)
		first := letters[0].ID.String()

		assert.Contains(t, term.do("dead list --queue inbox"), "the event is not UTF-8")
		assert.Contains(t, term.try("", "dead list -n 1").err, "--after "+first)
		assert.Equal(t, letters[1:], ask[[]jobs.Letter](term, "dead list --after "+first))
		assert.Equal(t, hostile, string(ask[jobs.Letter](term, "dead show "+first).Payload))
		assert.Equal(t, hostile, string(ask[operate.Record](term, "tail like --from earliest -n 1").Raw))
		for _, line := range []string{"dead show " + first, "tail like --from earliest -n 1"} {
			assert.Contains(t, term.do(line), `\u001b[2J\u009b\u202e\xff 你好`)
		}

		server.Stop()
		term.fails(exitNotFound, "no dead letter 999", "dead drop "+first+" 999")
		assert.Equal(t, "Replayed 1\n", term.do("dead replay "+first+" "+first))
		assert.Len(t, ask[[]jobs.Letter](term, "dead list"), 2)
		assert.Equal(t, "Replayed 2\n", term.do("dead replay --all"))

		apptest.StartWith(t, term.cfg)
		testenv.Await(t, "the replayed records to fail again", allDead)
		assert.Equal(t, "Dropped 1\n", term.do("dead drop "+first))
		assert.Equal(t, "Dropped 0\n", term.do("dead drop --all --queue "+listen.QueueOf("mail", "")))
		assert.JSONEq(t, `{"count":2}`, term.do("dead drop --all --queue inbox --json"))
		assert.Equal(t, "[]\n", term.do("dead list --json"))
	})
}

func TestDeadLettersChangedBeforeAnErrorAreCounted(t *testing.T) {
	term, root := newTerminal(t, configs.TransportMemory), rootCommand()
	root.AddCommand(deadChangeCommand("halfway", "", "Dropped", nil, func(*jobs.DeadLetters, context.Context, string) (int, error) {
		return 500, errors.New("the disk is full")
	}))
	assert.Equal(t, outcome{exitFailed, "Dropped 500\n", "tidings: the disk is full\n"}, term.tryOn(root, "", "halfway --all"))
}

func TestOnlySomeCommandsCreateTheDatabase(t *testing.T) {
	term := newTerminal(t, configs.TransportMemory)
	t.Setenv("TIDINGS_MYSQL_DSN", "")
	for _, creator := range []string{"migrate", "import -", "topics create audit", sendLike} {
		dir := filepath.Join(t.TempDir(), "data")
		t.Setenv("TIDINGS_DATA_DIR", dir)
		for _, line := range []string{"export", "check", "restored", "dead list"} {
			term.fails(exitFailed, "tidings migrate", line)
		}
		assert.NoDirExists(t, dir)
		term.do(creator)
		term.do("check")
	}
}

func TestRestoredOnAnEmptyBroker(t *testing.T) {
	onEachTransport(t, func(t *testing.T, term terminal) {
		assert.Contains(t, term.do("restored"), "The database is ready")
	})
}

func TestCommandsWithTheBrokerDown(t *testing.T) {
	term := newTerminal(t, configs.TransportKafka, servers.FreeAddr(t))
	for _, line := range []string{
		"topics list", "topics describe like", "topics create like", "tail", "groups", "groups reset inbox --to latest", sendLike + " --direct",
	} {
		term.fails(exitUnavailable, "the kafka transport does not answer", line)
	}
	term.do(sendLike)
	term.do("dead list")
	assert.EqualValues(t, 1, ask[operate.Group](term, "groups relay").Behind)
	assert.Regexp(t, `(?m)^relay +like .* 1$`, term.try("", "groups").out)

	t.Setenv("TIDINGS_MYSQL_DSN", "tidings@tcp("+servers.FreeAddr(t)+")/tidings")
	term.fails(exitUnavailable, "database", "dead list")
}

func TestPrintableKeepsJSON(t *testing.T) {
	const text = "a\x7f\u0085\u2066\U000E0041\\\n你😀"
	encoded, err := json.Marshal(text)
	require.NoError(t, err)
	escaped := printable(string(encoded))
	assert.Regexp(t, `^[ -~你😀]+$`, escaped)
	assert.JSONEq(t, string(encoded), escaped)
}
