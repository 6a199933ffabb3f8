// Package browser drives headless Chromium in tests. It needs chromium on PATH,
// so the tests that use it carry the build tag "integration".
//
// A test fails if one of its pages throws an uncaught exception or breaks its
// Content-Security-Policy.
package browser

import (
	"context"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// InsecureHost is a name for 127.0.0.1 that the browser does not take for a
// secure context, like a site on plain HTTP. No other name resolves.
const InsecureHost = "forum.test"

// Browser is one Chromium with an empty profile, which its pages share.
type Browser struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // chromedp's handle on a browser is a context.
}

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
	return &Browser{t: t, ctx: ctx}
}

// Open loads url in a new, visible tab of a laptop's size.
func (b *Browser) Open(url string) *Page {
	b.t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx)
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				b.t.Errorf("%s: %s", url, message)
			}
		}
	})
	page := &Page{t: b.t, ctx: ctx, close: func() { cancel(); watching.Wait() }}
	b.t.Cleanup(page.Close)
	page.Resize(1200, 800)
	page.Go(url)
	return page
}
