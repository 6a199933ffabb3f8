package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	patience     = 60 * time.Second
	pollInterval = 50 * time.Millisecond

	doubleClickPause = 200 * time.Millisecond
)

// Page is one tab. Its methods wait for what they need, and end the test if it
// does not come. Selectors are CSS, where " >>> " enters a shadow root.
type Page struct {
	t   *testing.T
	tab tab
}

// Close closes the tab. It is safe to repeat.
func (p *Page) Close() { p.tab.close() }

// Go loads url.
func (p *Page) Go(url string) {
	p.t.Helper()
	require.NoError(p.t, p.tab.navigate(url))
}

// Reload loads the page again, and returns once the old one has gone.
func (p *Page) Reload() {
	p.t.Helper()
	p.Run("window.beforeReload = true; void setTimeout(() => location.reload())")
	p.Wait("!window.beforeReload")
}

// Back presses the back button. The page may leave before it answers, so only what the caller waits
// for next shows whether it worked.
func (p *Page) Back() {
	_, _ = p.tab.evaluate("history.back()")
}

// Resize sets the viewport, in CSS pixels.
func (p *Page) Resize(width, height int64) {
	p.t.Helper()
	require.NoError(p.t, p.tab.resize(width, height))
}

// Click clicks the first match with the mouse, once it is uncovered and at rest.
func (p *Page) Click(selector string) {
	p.t.Helper()
	x, y := p.aim(selector)
	require.NoError(p.t, p.tab.click(x, y, 1))
}

// DoubleClick clicks the first match, and then the same spot again, whatever is there by then. The
// pause between the two is long enough for the page to have reacted to the first.
func (p *Page) DoubleClick(selector string) {
	p.t.Helper()
	x, y := p.aim(selector)
	require.NoError(p.t, p.tab.click(x, y, 1))
	time.Sleep(doubleClickPause)
	require.NoError(p.t, p.tab.click(x, y, 2))
}

// aim returns the middle of the first match. It waits for a row that has just moved, since the
// pages ignore clicks on one.
func (p *Page) aim(selector string) (x, y float64) {
	p.t.Helper()
	var point []float64
	poll(p, `(async () => {
		const element = `+matches(selector)+`[0];
		const isOnTop = ({x, y, width, height}) => element.contains(element.getRootNode().elementFromPoint(x + width / 2, y + height / 2));
		element.scrollIntoView({block: isOnTop(element.getBoundingClientRect()) ? "nearest" : "center"});
		const before = element.getBoundingClientRect();
		await new Promise(requestAnimationFrame);
		const box = element.getBoundingClientRect();
		const atRest = box.y === before.y && !element.closest("[data-moved]");
		return atRest && isOnTop(box) ? [box.x + box.width / 2, box.y + box.height / 2] : [];
	})()`, func(c *assert.CollectT, got []float64) {
		point = got
		assert.NotEmpty(c, got, "%s is hidden or covered", selector)
	})
	return point[0], point[1]
}

// Type clicks a field and types text into it.
func (p *Page) Type(selector, text string) {
	p.t.Helper()
	p.Click(selector)
	p.Press(text)
}

// Press sends keys to whatever has the focus. Package chromedp/kb names the special ones.
func (p *Page) Press(keys string) {
	p.t.Helper()
	require.NoError(p.t, p.tab.press(keys))
}

// Wait waits until a JavaScript expression is truthy.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	poll(p, "Boolean("+expression+")", func(c *assert.CollectT, got bool) { assert.True(c, got, expression) })
}

// WaitValue waits until the first match is a field that holds want.
func (p *Page) WaitValue(selector, want string) {
	p.t.Helper()
	poll(p, matches(selector)+"[0].value", func(c *assert.CollectT, got string) { assert.Equal(c, want, got, selector) })
}

// WaitInView waits until the top of the first match is on the screen.
func (p *Page) WaitInView(selector string) {
	p.t.Helper()
	p.Wait("(({top}) => top >= 0 && top < innerHeight)(" + matches(selector) + "[0].getBoundingClientRect())")
}

// WaitCount waits until exactly want elements match.
func (p *Page) WaitCount(selector string, want int) {
	p.t.Helper()
	poll(p, matches(selector)+".length", func(c *assert.CollectT, got int) { assert.Equal(c, want, got, selector) })
}

// WaitText waits until the text of the matches contains want.
func (p *Page) WaitText(selector, want string) {
	p.t.Helper()
	poll(p, textOf(selector), func(c *assert.CollectT, got string) { assert.Contains(c, got, want, selector) })
}

// WaitExactText waits until the text of the matches, one a line, is want.
func (p *Page) WaitExactText(selector, want string) {
	p.t.Helper()
	poll(p, textOf(selector), func(c *assert.CollectT, got string) { assert.Equal(c, want, got, selector) })
}

// Screenshot saves the viewport as NAME.png in the test's artifact directory,
// which "go test -artifacts" keeps.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	picture, err := p.tab.screenshot()
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), picture, 0o600))
}

// Run runs JavaScript for its effect.
func (p *Page) Run(script string) {
	p.t.Helper()
	_, err := p.tab.evaluate(script)
	require.NoError(p.t, err)
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	value, err := evaluate[T](p, expression)
	require.NoError(p.t, err, expression)
	return value
}

func evaluate[T any](p *Page, expression string) (value T, err error) {
	encoded, err := p.tab.evaluate(expression)
	if err != nil {
		return value, err
	}
	if len(encoded) == 0 {
		return value, errors.New("the value is undefined")
	}
	err = json.Unmarshal(encoded, &value)
	return value, err
}

// poll asks from outside the page, so it carries on through a navigation.
func poll[T any](p *Page, expression string, check func(*assert.CollectT, T)) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(c *assert.CollectT) {
		got, err := evaluate[T](p, expression)
		require.NoError(c, err, expression)
		check(c, got)
	}, patience, pollInterval)
}

func matches(selector string) string {
	return fmt.Sprintf(`%s.split(" >>> ").reduce(
		(roots, css) => roots.flatMap((root) => [...(root.shadowRoot ?? root).querySelectorAll(css)]), [document])`,
		strconv.Quote(selector))
}

func textOf(selector string) string {
	return matches(selector) + `.map((element) => element.textContent).join("\n")`
}
