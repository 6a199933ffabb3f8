// Package browser drives headless Chromium and Firefox in tests. It needs chromium or firefox-esr on
// PATH, so the tests that use it carry the build tag "integration".
//
// A test fails if one of its pages throws an uncaught exception or, in Chromium, breaks its
// Content-Security-Policy.
package browser

import "testing"

// InsecureHost is a name for 127.0.0.1 that Chromium does not take for a
// secure context, like a site on plain HTTP. No other name resolves.
const InsecureHost = "forum.test"

// Browser is one browser with an empty profile, which its pages share.
type Browser struct {
	t      *testing.T
	newTab func() tab
}

// tab is the part of a Page that differs between browsers.
type tab interface {
	close()
	navigate(url string) error
	resize(width, height int64) error
	// click is the count-th click in a row at that spot.
	click(x, y float64, count int) error
	press(keys string) error
	// evaluate awaits a script's value, and returns it as JSON. For undefined it returns nothing.
	evaluate(script string) ([]byte, error)
	screenshot() ([]byte, error)
}

// Open loads url in a new, visible tab of a laptop's size.
func (b *Browser) Open(url string) *Page {
	b.t.Helper()
	page := &Page{t: b.t, tab: b.newTab()}
	b.t.Cleanup(page.Close)
	page.Resize(1200, 800)
	page.Go(url)
	return page
}
