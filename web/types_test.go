//go:build integration

package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/configs"
	"tidings/internal/testenv/browser"
)

type byLanguage = map[string]string

func declareTypes(cfg *configs.Config) {
	cfg.Types = []configs.NotificationType{
		{
			Name:  "badge",
			Label: byLanguage{"en": "Badges", "zh-CN": "徽章"},
			Text:  byLanguage{"en": "You earned the {badge} badge", "zh-CN": "你获得了{badge}徽章"},
			URL:   "/#badges/{badge}",
		},
		{Name: "message", Label: byLanguage{"en": "Messages", "zh-CN": "私信"}, Text: byLanguage{"en": "{actors} sent you a message", "zh-CN": "{actors}给你发了私信"}, Grouped: true},
		// This one has no link, and is named like one of the panel's buttons and icons.
		{Name: "settings", Text: byLanguage{"en": "Your password was changed"}},
		{Name: "like", Label: byLanguage{"en": "Upvotes"}},
	}
}

func chip(typeName string) string { return inbox + `[name="type:` + typeName + `"]` }

func (f *forum) send(event object) {
	f.t.Helper()
	event["entityUserId"] = ann
	f.do(backend, http.MethodPost, "/events", event)
}

func TestDeclaredTypesAreListedFilteredAndSwitchedOff(t *testing.T) {
	f := newForum(t, declareTypes)
	f.like(bob)
	f.send(object{"topic": "settings"})
	f.send(object{"topic": "message", "userId": bob, "entityType": 9, "entityId": 1})
	f.send(object{"topic": "message", "userId": cat, "entityType": 9, "entityId": 1})
	page := f.open(browser.Start(t))
	page.Click(bell)
	page.WaitCount(items, 3)
	f.send(object{"topic": "badge", "data": object{"badge": "<b>Gold</b>"}})
	page.WaitExactText(items+"[data-type=badge] .text", "You earned the <b>Gold</b> badge")
	page.WaitExactText(items+"[data-type=message] .text", "cat and bob sent you a message")
	page.WaitExactText(chip("badge"), "Badges1")
	page.WaitExactText(inbox+".chip[name=like]", "Upvotes1")
	page.Screenshot("declared")

	// With no actor and no post there is nothing to mute, and with no link a click only marks it read.
	page.Click(chip("settings"))
	page.WaitCount(items, 1)
	page.Click(items + " .more")
	page.WaitCount(items+" .tray button", 2)
	page.Click(items + " .link[role=button]")
	page.WaitCount(items+".unread", 0)
	page.WaitCount(inbox+":popover-open", 1)

	page.Click(chip("message"))
	page.WaitText(texts, "message")
	page.Click(inbox + "[name=read-all]")
	page.Wait(`summary.unread === 2 && summary.types.message.unread === 0`)

	page.Click(inbox + "header [name=settings]")
	page.WaitText(inbox+".settings", "Badges")
	page.Click(inbox + "input[name=message]")
	f.waitFor("/preferences", func(got object) bool { return got["types"].(object)["message"].(object)["inbox"] == false })
	page.Screenshot("declared-settings")

	page.Resize(375, 720)
	setLanguage(page, "zh-CN", "zh-CN")
	page.Click(bell)
	page.WaitExactText(chip("badge"), "徽章1")
	page.WaitText(items+"[data-type=message]", "cat 和 bob 给你发了私信")
	page.Screenshot("declared-phone")
	page.Click(items + "[data-type=badge] .link")
	page.Wait(`location.hash === "#badges/%3Cb%3EGold%3C%2Fb%3E"`)
}

func TestTypesShowByNameUntilTheirLabelsCome(t *testing.T) {
	f := newForum(t, declareTypes)
	f.failing.Store("/notifications/types", true)
	page := f.open(browser.Start(t))
	page.Click(bell)
	page.WaitExactText(chip("badge"), "badge")

	f.failing.Clear()
	f.like(bob)
	page.WaitExactText(chip("badge"), "Badges")
}

func TestManyTypesLeaveRoomForTheList(t *testing.T) {
	f := newForum(t, func(cfg *configs.Config) {
		for i := range 90 {
			cfg.Types = append(cfg.Types, configs.NotificationType{Name: fmt.Sprint("type-", i), Text: byLanguage{"en": "Hello"}})
		}
	})
	f.like(bob)
	page := f.open(browser.Start(t))
	page.Resize(375, 720)
	page.Click(bell)
	page.WaitCount(chip("type-89"), 1)
	page.WaitCount(items, 1)
	assert.Greater(t, browser.Eval[int](page, `root().querySelector(".list").clientHeight`), 720/2)
	page.Screenshot("many-types")
}
