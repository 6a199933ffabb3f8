package push_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/service/channel/push"
)

func TestHosts(t *testing.T) {
	check := func(hosts push.Hosts, allowed bool, endpoints ...string) {
		for _, endpoint := range endpoints {
			assert.Equal(t, allowed, hosts.Check(endpoint) == nil, endpoint)
		}
	}
	check(push.BrowserHosts(), true,
		"https://fcm.googleapis.com/fcm/send/x", "https://FCM.googleapis.com:443/x", "https://updates.push.services.mozilla.com/wpush/v2/x",
		"https://web.push.apple.com/x", "https://wns2-par02p.notify.windows.com/w/?token=x")
	check(push.BrowserHosts(), false,
		"", "/x", "fcm.googleapis.com/x", "http://fcm.googleapis.com/x", "https://fcm.googleapis.com:8443/x", "https://web.push.apple.com:8443/x",
		"https://storage.googleapis.com/x", "https://fcm.googleapis.com.example/x", "https://notpush.apple.com/x",
		"https://fcm.googleapis.com@other.example/x", "https://me@fcm.googleapis.com/x", "https://other.example/.push.apple.com",
		"https://other.example#.push.apple.com", `https://other.example\.push.apple.com/`, "https://[::1%25.push.apple.com]/x",
		"https://127.0.0.1/x", "https://localhost/x", "https://10.0.0.1/x")

	own := push.Hosts{"push.example:8443", "http://127.0.0.1:9000"}
	check(own, true, "https://push.example:8443/x", "http://127.0.0.1:9000/x")
	check(own, false, "https://push.example/x", "http://push.example:8443/x", "http://127.0.0.1:9001/x", "https://fcm.googleapis.com/x")
}
