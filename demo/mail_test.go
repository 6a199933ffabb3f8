//go:build integration

package demo

import (
	"testing"

	"tidings/internal/testenv/browser"
	"tidings/model"
)

func TestTheDemoShowsTheMailThatWouldBeSent(t *testing.T) {
	_, server := startForum(t)
	server.As(model.ID(fox)).Comment(model.ID(otter), 0, "Does it fit through the window? @熊猫")
	b := browser.Start(t)
	for _, reader := range []struct {
		id                 int64
		lang, unsubscribed string
	}{{otter, "en", "You are unsubscribed"}, {panda, "zh", "已退订"}} {
		page := visit(b, server.URL+"/#/mail", reader.id)
		page.WaitText(".mails", "@riverbank.test")
		page.Screenshot("mails-" + reader.lang)
		page.Click(".mails li > a")
		page.WaitText("a.line", "Does it fit through the window?")
		page.Resize(375, 740)
		page.Wait("document.documentElement.scrollWidth <= 375")
		for _, scheme := range []string{"light", "dark"} {
			page.SetColorScheme(scheme)
			page.Screenshot("mail-" + reader.lang + "-" + scheme)
		}

		page.Click("a[href*=unsubscribe]")
		page.WaitCount("form button", 1)
		page.Screenshot("unsubscribe-" + reader.lang)
		page.CheckAccessibility()
		page.Click("form button")
		page.WaitText("h1", reader.unsubscribed)
		page.Close()
	}
}
