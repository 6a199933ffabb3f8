package service_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/model"
	"tidings/service/channel"
	"tidings/service/inbox"
	"tidings/service/text"
)

const typeBadge, typeMessage model.Type = "badge", "message"

func withDeclaredTypes(opts *settings) {
	opts.types = []inbox.TypeRule{{Name: typeBadge}, {Name: typeMessage, Grouped: true, Undo: "unmessage"}}
	opts.wording = map[string]text.Wording{
		"badge":   {Label: map[string]string{"en": "Badges"}, Text: map[string]string{"en": "You earned the {badge} badge"}, URL: "/badges/{badge}"},
		"message": {Text: map[string]string{"en": "{actors} wrote: {words}"}},
	}
}

func messageFrom(user model.ID, topic, words string) string {
	return fmt.Sprintf(`{"topic":%q,"userId":%d,"entityType":9,"entityId":5,"entityUserId":1,"data":{"words":%q}}`, topic, user, words)
}

func TestADeclaredTypeNotifiesOnceWithItsData(t *testing.T) {
	f := newSite(t, withDeclaredTypes, withWebhooks)
	const record = `{"id":"b1","topic":"badge","entityUserId":1,"data":{"badge":"a/{actors}","big":9007199254740993}}`
	f.receive(f.foreign(record)...)
	f.receive(f.foreign(record)...) // It is sent again, and gets a later time.
	f.replay()

	f.expect(ann, "badge")
	item := f.items(ann)[0]
	assert.Equal(t, "You earned the a/{actors} badge", item.Text)
	assert.EqualValues(t, "/badges/a%2F%7Bactors%7D", item.URL)
	assert.EqualValues(t, 9007199254740993, item.Data.ID("big"))
	assert.Nil(t, item.EntityType)
	assert.Len(t, f.jobs(channel.WebhookName), 1)
	assert.Len(t, f.list(ann, inbox.Filter{Types: []model.Type{typeBadge}}, 20), 1)
	assert.Contains(t, must(f.TypeLabels(f.ctx, as(ann))).Items, inbox.TypeLabel{Name: typeBadge, Label: "Badges"})
}

func TestEachMessageOfAGroupedTypeIsNews(t *testing.T) {
	f := newSite(t, withDeclaredTypes)
	f.receive(f.foreign(messageFrom(bob, "message", "one"), messageFrom(cat, "message", "two"), messageFrom(0, "message", "three"))...)
	f.expect(ann, "message by [3 2]")
	assert.Equal(t, "cat and bob wrote: three", f.items(ann)[0].Text)

	f.readThrough(ann, 3)
	f.receive(f.foreign(messageFrom(bob, "message", "four"))...)
	f.replay()
	f.expect(ann, "message by [2]", "message by [3] read")

	f.receive(f.foreign(messageFrom(bob, "unmessage", ""), messageFrom(0, "unmessage", ""))...)
	f.replay()
	f.expect(ann, "message by [3] read")
	assert.Equal(t, "cat wrote: two", f.items(ann)[0].Text)
}

func TestAnUndoNeedNotRepeatTheData(t *testing.T) {
	f := newSite(t, withDeclaredTypes, func(opts *settings) { opts.types[0].Undo = "unbadge" })
	const fields = `"userId":2,"entityType":9,"entityId":5,"entityUserId":1`
	f.receive(f.foreign(`{"topic":"badge",` + fields + `,"data":{"commentId":55}}`)...)
	assert.Len(t, f.items(ann), 1)
	f.receive(f.foreign(`{"topic":"unbadge",` + fields + `}`)...)
	f.expect(ann)
}

func TestDeletionAndErasureTakeADeclaredTypesData(t *testing.T) {
	f := newSite(t, withDeclaredTypes)
	comment := f.say(ann, 0, "hello")
	f.settle()
	f.receive(f.foreign(
		messageFrom(bob, "message", "secret"),
		`{"topic":"badge","entityType":2,"entityId":1,"entityUserId":1,"data":{"postId":1,"commentSource":"tidings","badge":"secret"}}`,
		`{"topic":"badge","entityUserId":3,"data":{"badge":"secret"}}`,
	)...)
	f.expect(ann, "badge p1 c1", "message by [2]")

	require.NoError(t, errors.Join(f.DeleteComment(f.ctx, backend, comment), f.DeleteUser(f.ctx, backend, bob), f.DeleteUser(f.ctx, backend, cat)))
	f.settle()
	f.replay()
	f.expect(ann)
	assert.Zero(t, f.count("notices WHERE data <> ''"))
}

func TestABadEventOfADeclaredTypeIsRefused(t *testing.T) {
	f := newSite(t, withDeclaredTypes)
	for record, cause := range map[string]string{
		`{"topic":"badge"}`: "entityUserId",
		`{"topic":"badge","entityUserId":1,"entityType":2,"entityId":1,"data":{"commentSource":"tidings"}}`: "data.postId",
		`{"topic":"badge","entityUserId":1,"entityType":128}`:                                               "entityType",
		`{"topic":"badge","entityUserId":1,"data":{"a":"` + strings.Repeat("x", 4089) + `"}}`:               "4 KiB",
	} {
		assert.ErrorContains(t, failure(f.FireJSON(f.ctx, backend, []json.RawMessage{[]byte(record)})), cause)
		assert.ErrorContains(t, f.Receive(f.ctx, []event.Event{must(event.Decode("", []byte(record)))}), cause)
	}
	f.receive(f.foreign(`{"topic":"badge","entityUserId":1,"data":{"a":"` + strings.Repeat("x", 4088) + `"}}`)...)
	f.expect(ann, "badge")
}

func TestATypeTakenOutOfTheSettingsBreaksNoInbox(t *testing.T) {
	f := newSite(t, withDeclaredTypes)
	events := f.foreign(`{"topic":"badge","entityUserId":1}`, messageFrom(bob, "message", "hello"))
	f.receive(events...)

	f.start(t, withDeclaredTypes, func(opts *settings) { opts.types = []inbox.TypeRule{{Name: "new"}, opts.types[1]} })
	f.expect(ann, "message by [2]")
	assert.ErrorContains(t, f.Receive(f.ctx, events[:1]), "no notification type is declared")
	f.exact()

	f.start(t, withDeclaredTypes)
	f.expect(ann, "message by [2]", "badge")
}

func TestAnEventThatIsSentAgainWithNoTimeIsStillARepeat(t *testing.T) {
	f := newSite(t, withDeclaredTypes)
	send := func(id, topic string) {
		f.receive(f.foreign(`{"id":"` + id + `",` + messageFrom(bob, topic, id)[1:])...)
	}
	send("first", "message")
	send("undo", "unmessage")
	send("first", "message")
	f.expect(ann)

	send("second", "message")
	send("undo", "unmessage")
	send("first", "message")
	f.expect(ann, "message by [2]")
	assert.Equal(t, "bob wrote: second", f.items(ann)[0].Text)
	f.exact()
}
