package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// firefoxPreferences keep Firefox off the network: it can reach an IP address, and resolves no name.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// webDriverKeys has WebDriver's code for each special key of package kb that tests press.
var webDriverKeys = map[string]string{
	kb.Backspace: "\ue003", kb.Tab: "\ue004", kb.Enter: "\ue006", kb.Escape: "\ue00c",
	kb.End: "\ue010", kb.Home: "\ue011", kb.ArrowUp: "\ue013", kb.ArrowDown: "\ue015",
}

// StartFirefox runs Firefox until the test ends.
func StartFirefox(t *testing.T) *Browser {
	t.Helper()
	profile := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600))
	firefox := exec.CommandContext(t.Context(), "firefox-esr", "--headless", "--no-remote", "--profile", profile,
		"--remote-debugging-port", "0", "--remote-allow-origins", bidiOrigin)
	// The test's context ends before its cleanups run, and they still need the browser.
	firefox.Cancel = nil
	require.NoError(t, firefox.Start(), "these tests need Firefox")
	t.Cleanup(func() {
		_ = firefox.Process.Signal(os.Interrupt)
		_ = firefox.Wait() // It reports the signal.
	})

	var server struct {
		Port int `json:"ws_port"`
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		content, err := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		require.NoError(c, err)
		require.NoError(c, json.Unmarshal(content, &server))
	}, patience, pollInterval, "Firefox says where it listens")
	session := openBiDi(t, server.Port)

	return &Browser{t: t, newTab: func() tab {
		var created struct{ Context string }
		require.NoError(t, session.call("browsingContext.create", object{"type": "window"}, &created))
		return &firefoxTab{session: session, id: created.Context}
	}}
}

// firefoxTab has a window to itself, so that it stays visible.
type firefoxTab struct {
	session *bidiSession
	id      string
	closing sync.Once
}

func (f *firefoxTab) close() {
	f.closing.Do(func() { _ = f.command("browsingContext.close", object{}, nil) })
}

func (f *firefoxTab) navigate(url string) error {
	return f.command("browsingContext.navigate", object{"url": url, "wait": "complete"}, nil)
}

func (f *firefoxTab) resize(width, height int64) error {
	return f.command("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}}, nil)
}

// click cannot pass on the count. Firefox counts clicks by their time and place, so it is made to forget
// them before a first click.
func (f *firefoxTab) click(x, y float64, count int) error {
	if count == 1 {
		if err := f.command("input.releaseActions", object{}, nil); err != nil {
			return err
		}
	}
	return f.perform("pointer", []object{
		{"type": "pointerMove", "x": int(x), "y": int(y)}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0},
	})
}

func (f *firefoxTab) press(keys string) error {
	var actions []object
	for _, character := range keys {
		key := string(character)
		if special, ok := webDriverKeys[key]; ok {
			key = special
		}
		actions = append(actions, object{"type": "keyDown", "value": key}, object{"type": "keyUp", "value": key})
	}
	return f.perform("key", actions)
}

func (f *firefoxTab) perform(device string, actions []object) error {
	return f.command("input.performActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

// evaluate hands the value back to the page to be encoded, since WebDriver has a format of its own.
func (f *firefoxTab) evaluate(script string) ([]byte, error) {
	value, err := f.script("script.evaluate", object{"expression": script, "resultOwnership": "root"})
	if err != nil {
		return nil, err
	}
	encoded, err := f.script("script.callFunction", object{"functionDeclaration": "(value) => JSON.stringify(value)", "arguments": []object{value}})
	text, _ := encoded["value"].(string)
	return []byte(text), err
}

func (f *firefoxTab) script(method string, params object) (object, error) {
	params["target"], params["awaitPromise"] = object{"context": f.id}, true
	var outcome struct {
		Result           object
		ExceptionDetails *struct{ Text string }
	}
	if err := f.session.call(method, params, &outcome); err != nil {
		return nil, err
	}
	if outcome.ExceptionDetails != nil {
		return nil, fmt.Errorf("the script threw %s", outcome.ExceptionDetails.Text)
	}
	return outcome.Result, nil
}

func (f *firefoxTab) screenshot() ([]byte, error) {
	var picture struct{ Data []byte }
	err := f.command("browsingContext.captureScreenshot", object{}, &picture)
	return picture.Data, err
}

func (f *firefoxTab) command(method string, params object, result any) error {
	params["context"] = f.id
	return f.session.call(method, params, result)
}
