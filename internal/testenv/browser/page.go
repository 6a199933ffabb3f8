package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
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
	t     *testing.T
	ctx   context.Context //nolint:containedctx // chromedp's handle on a tab is a context.
	close func()
}

// Close closes the tab. It is safe to repeat.
func (p *Page) Close() { p.close() }

// Do runs chromedp actions that have no method here.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(actions...))
}

// Go loads url.
func (p *Page) Go(url string) {
	p.t.Helper()
	p.Do(chromedp.Navigate(url))
}

// Back presses the back button. The page may leave before it answers, so only what the caller waits
// for next shows whether it worked.
func (p *Page) Back() {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	_, _ = chromedp.Run(ctx, chromedp.Evaluate[chromedp.Void]("history.back()"))
}

// Resize sets the viewport, in CSS pixels.
func (p *Page) Resize(width, height int64) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
}

// SetColorScheme makes the system's preference "light" or "dark".
func (p *Page) SetColorScheme(scheme string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(p.t, err)
}

// Click clicks the first match with the mouse, once it is uncovered and at rest.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.MouseClickXY(p.aim(selector)))
}

// DoubleClick clicks the first match, and then the same spot again, whatever is there by then. The
// pause between the two is long enough for the page to have reacted to the first.
func (p *Page) DoubleClick(selector string) {
	p.t.Helper()
	x, y := p.aim(selector)
	p.Do(chromedp.MouseClickXY(x, y))
	time.Sleep(doubleClickPause)
	p.Do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

// aim returns the middle of the first match. It waits for a row that has just moved, since the
// pages ignore clicks on one.
func (p *Page) aim(selector string) (x, y float64) {
	p.t.Helper()
	var point []float64
	poll(p, `(async () => {
		const element = `+matches(selector)+`[0];
		element.scrollIntoView({block: "nearest"});
		const before = element.getBoundingClientRect();
		await new Promise(requestAnimationFrame);
		const box = element.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
		const atRest = box.y === before.y && !element.closest("[data-moved]");
		return atRest && element.contains(element.getRootNode().elementFromPoint(x, y)) ? [x, y] : [];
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
	p.Do(chromedp.KeyEvent(keys))
}

// Wait waits until a JavaScript expression is truthy.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	poll(p, "Boolean("+expression+")", func(c *assert.CollectT, got bool) { assert.True(c, got, expression) })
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
	picture := run(p, chromedp.CaptureScreenshot())
	require.NoError(p.t, os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), picture, 0o600))
}

// Run runs JavaScript for its effect.
func (p *Page) Run(script string) {
	p.t.Helper()
	Eval[chromedp.Void](p, script)
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(p.t, err)
	return result
}

// poll asks from outside the page, so it carries on through a navigation.
func poll[T any](p *Page, expression string, check func(*assert.CollectT, T)) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(c *assert.CollectT) {
		got, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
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
