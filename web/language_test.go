//go:build integration

package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/testenv/browser"
)

// setLanguage returns once the bell has started again in the language.
func setLanguage(page *browser.Page, wish, shown string) {
	page.Run(`document.querySelector("tidings-inbox").lang = "` + wish + `"`)
	page.WaitCount(inbox+"div[lang="+shown+"]", 1)
}

func TestChineseFollowsThePageAndFitsAPhone(t *testing.T) {
	f := newForum(t)
	f.do(backend, http.MethodPut, "/users/2", object{"displayName": "一位名字很长的热心网友"})
	f.do(backend, http.MethodPut, "/posts/1", object{"title": strings.Repeat("春笋的做法", 11)})
	f.like(112)
	f.comment(bob, "@ann 你好")
	page := f.open(browser.Start(t))
	page.Resize(320, 640)
	setLanguage(page, "zh-Hans", "zh-CN")

	page.Click(bell)
	page.WaitExactText(inbox+"h2", "通知")
	page.WaitText(items+"[data-type=like]", "用户 112 赞了")
	page.WaitText(items+"[data-type=mention]", "…》中提到了你")
	assert.True(t, browser.Eval[bool](page, `[...root().querySelectorAll(".text")].every((text) => text.scrollHeight <= text.clientHeight + 1)`), "a sentence is cut off")
	page.Screenshot("long-title")
}

func TestOneFileAddsALanguageToTheServerAndTheBell(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "fr.json"), []byte(`{
		"sentences": {"like": "{actors} aime « {postTitle} »"},
		"labels": {"like": "Mentions J’aime"},
		"bell": {
			"notifications": "Alertes",
			"newNotifications": {"one": "{count} nouvelle alerte", "other": "{count} nouvelles alertes"},
			"muteUser": "Masquer {name}"
		}
	}`), 0o600))
	f := newForum(t, func(cfg *configs.Config) { cfg.LocalesDir = dir })
	f.do(backend, http.MethodPut, "/users/2", object{"displayName": "$& {name}"})
	f.like(bob)
	page := f.open(browser.Start(t))
	setLanguage(page, "fr-CA", "fr")

	page.Wait(`root().querySelector(".bell").ariaLabel === "1 nouvelle alerte"`)
	f.comment(cat, "bonjour")
	page.Wait(`root().querySelector(".bell").ariaLabel === "2 nouvelles alertes"`)
	page.Click(bell)
	page.WaitExactText(inbox+"h2", "Alertes")
	page.WaitExactText(inbox+"[name=read-all]", "Mark all read")
	like := items + "[data-type=like] "
	page.WaitExactText(like+".text", "$& {name} aime « A post »")
	page.Click(like + ".more")
	page.WaitExactText(like+"[name=mute-user]", "Masquer $& {name}")
	page.Click(inbox + "[name=settings]")
	page.WaitText(inbox+".settings", "Mentions J’aime")
}

func TestTheBellWorksUntilItsPhrasesCome(t *testing.T) {
	f := newForum(t)
	f.failing.Store("/phrases", true)
	f.like(bob)
	page := f.open(browser.Start(t))

	page.Click(bell)
	page.WaitText(texts, "bob liked")
	page.WaitExactText(inbox+"[name=read-all]", "Mark all read")
	page.Click(items + " .more")
	page.WaitExactText(inbox+"[name=mute-user]", "Mute user: bob")
	page.Screenshot("no-phrases")

	f.failing.Clear()
	page.Press(kb.Escape + kb.Escape) // The menu, and then the panel.
	page.Wait(`root().querySelector(".filters")?.ariaLabel === "Filter"`)
}
