//go:build integration

package web_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/apptest"
	"tidings/internal/testenv/browser"
)

// The test browser resolves no outside name, so this also shows that the page works offline.
func TestDocsShowEveryOperation(t *testing.T) {
	page := browser.Start(t).Open(apptest.Start(t).URL + "/docs")
	operations := browser.Eval[int](page, `fetch("/openapi.json").then((response) => response.json()).then(({paths}) =>
		Object.values(paths).flatMap(Object.values).filter((operation) => operation.responses).length)`)
	require.Positive(t, operations)

	page.WaitCount(".operation", operations)
	page.WaitText(".route", "/api/v1/posts/{id}/comments")
	page.WaitText("#schema-Notification", "actorCount")
	assert.Empty(t, browser.Eval[[]string](page, `[...document.querySelectorAll("a[href^='#']")]
		.map((link) => link.hash.slice(1)).filter((id) => id && !document.getElementById(id))`), "links that lead nowhere")
	assert.NotRegexp(t, "`|\\*\\*|\\|---", browser.Eval[string](page, `document.querySelector("main").textContent`), "Markdown left as it was")
	page.Screenshot("docs")

	page.Type("nav input", "/notifications/read")
	page.WaitCount("nav .method", 1)
	page.Click("nav .method")
	page.Click(":target summary")
	page.WaitText(":target details[open]", "unseen")
	page.Screenshot("docs-operation")

	page.Resize(375, 720)
	page.Wait("document.documentElement.scrollWidth <= innerWidth")
}
