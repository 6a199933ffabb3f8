//go:build integration

package web_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/mailsink"
	"tidings/internal/testenv/browser"
)

func openSettings(page *browser.Page) {
	page.Click(bell)
	page.Click(inbox + "header [name=settings]")
}

func waitChecked(page *browser.Page, name string, checked bool) {
	state := map[bool]string{true: ":checked", false: ":not(:checked)"}[checked]
	page.WaitCount(inbox+`input[name="`+name+`"]`+state, 1)
}

func TestSettingsRecoverFromAFailureAndFollowAnotherTab(t *testing.T) {
	sink, err := mailsink.Start(t.Context(), mailsink.Handlers{Mail: func(string, []byte) error { return nil }})
	require.NoError(t, err)
	t.Cleanup(sink.Close)
	f := newForum(t, func(cfg *configs.Config) {
		cfg.SMTPURL, cfg.Mail.From, cfg.PublicURL, cfg.SiteURL = sink.URL, "forum@forum.test", apptest.PublicURL, "https://forum.test"
	})
	f.do(backend, http.MethodPut, "/users/1", object{"email": "ann@example.com", "timeZone": "Asia/Shanghai"})
	b := browser.Start(t)
	first := f.open(b)

	f.failing.Store("/preferences", true)
	openSettings(first)
	first.WaitText(inbox+".settings", "Couldn't load your settings.")
	f.failing.Clear()
	first.Run(`root().querySelector(".settings [name=retry]")?.click()`) // A summary may already have made it try again.
	waitChecked(first, "reply/email", true)

	second := f.open(b)
	openSettings(second)
	second.Click(inbox + `input[name="like/email"]`)
	second.Click(inbox + "input[name=quiet]")
	second.WaitValue(inbox+"[name=quiet-from]", "22:00")
	second.Run(`for (const [name, value] of [["digest", "weekly"], ["quiet-to", "08:30"]]) {
		const control = root().querySelector("[name=" + name + "]");
		control.value = value;
		control.dispatchEvent(new Event("change"));
	}`)
	f.do(ann, http.MethodPut, "/users/2/mute", nil)

	waitChecked(first, "like/email", true)
	first.WaitValue(inbox+"[name=digest]", "weekly")
	first.WaitValue(inbox+"[name=quiet-to]", "08:30")
	first.WaitText(inbox+".settings", "Quiet hours (Asia/Shanghai)")
	first.WaitText(inbox+".muted", "bob")
	second.WaitText(inbox+".muted", "bob")
	second.Screenshot("mail-settings")
	second.CheckAccessibility()

	f.failing.Store("/preferences", true)
	second.Click(inbox + `input[name="like/email"]`)
	second.WaitText(inbox+".toast", "That didn't work")
	waitChecked(second, "like/email", true)
}
