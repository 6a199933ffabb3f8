package browser

import (
	"context"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

// Start runs Chromium until the test ends. chromedp turns the sandbox off only
// for root, where Chromium cannot start with it.
func Start(t *testing.T) *Browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	require.NoError(t, err, "browser tests need Chromium")

	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP "+InsecureHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(release)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(ctx), "start Chromium")
	return &Browser{t: t, newTab: func() tab { return newChromiumTab(ctx, t) }}
}

// chromiumTab is a tab that is driven through the DevTools protocol.
type chromiumTab struct {
	ctx  context.Context //nolint:containedctx // chromedp's handle on a tab is a context.
	stop func()
}

func newChromiumTab(browser context.Context, t *testing.T) *chromiumTab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(browser)
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("in the page: %s", message)
			}
		}
	})
	return &chromiumTab{ctx: ctx, stop: func() { cancel(); watching.Wait() }}
}

func (c *chromiumTab) close() { c.stop() }

func (c *chromiumTab) navigate(url string) error { return c.do(chromedp.Navigate(url)) }

func (c *chromiumTab) resize(width, height int64) error {
	return c.do(chromedp.EmulateViewport(width, height))
}

func (c *chromiumTab) click(x, y float64, count int) error {
	return c.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(count)))
}

// press sends each key's text with its keydown, as a keyboard does. chromedp.KeyEvent sends it apart,
// which types it even if the page has cancelled the keydown.
func (c *chromiumTab) press(keys string) error {
	return c.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			down, up := events[0], events[len(events)-1]
			down.Text = events[1].Text
			for _, event := range []*input.DispatchKeyEventParams{down, up} {
				if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, *event); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

func (c *chromiumTab) evaluate(expression string) ([]byte, error) {
	return run(c, chromedp.Evaluate[[]byte](expression, chromedp.EvalAwaitPromise))
}

func (c *chromiumTab) screenshot() ([]byte, error) { return run(c, chromedp.CaptureScreenshot()) }

func (c *chromiumTab) do(action chromedp.Action[chromedp.Void]) error {
	_, err := run(c, action)
	return err
}

func run[T any](c *chromiumTab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Do runs chromedp actions that have no method here. It works only in Chromium.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	chromium, ok := p.tab.(*chromiumTab)
	require.True(p.t, ok, "this step works only in Chromium")
	require.NoError(p.t, chromium.do(chromedp.Steps(actions...)))
}

// SetColorScheme makes the system's preference "light" or "dark". It works only in Chromium.
func (p *Page) SetColorScheme(scheme string) {
	p.t.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	}))
}
