package browser

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runAxe waits for animations to end, because text that is fading in has too little contrast.
const runAxe = `(async () => {
	const roots = [document, ...[...document.querySelectorAll("*")].flatMap((element) => element.shadowRoot ?? [])];
	const ending = roots.flatMap((root) => root.getAnimations()).filter(({effect}) => effect.getComputedTiming().endTime < Infinity);
	await Promise.allSettled(ending.map(({finished}) => finished));
	const {violations} = await axe.run(document, {preload: false, resultTypes: ["violations"]});
	return violations.flatMap(({id, nodes}) => nodes.map((node) => id + " at " + node.target + ": " + node.failureSummary));
})()`

// CheckAccessibility fails the test if axe-core finds fault with the page as it is now, shadow roots
// included. It needs "npm ci" to have been run.
func (p *Page) CheckAccessibility() {
	p.t.Helper()
	if !Eval[bool](p, `"axe" in window`) {
		_, thisFile, _, _ := runtime.Caller(0)
		source, err := os.ReadFile(filepath.Join(filepath.Dir(thisFile), "../../../node_modules/axe-core/axe.min.js"))
		require.NoError(p.t, err, `the accessibility check needs axe-core: run "npm ci"`)
		p.Run(string(source))
	}
	assert.Empty(p.t, Eval[[]string](p, runAxe), "axe-core's findings")
}
