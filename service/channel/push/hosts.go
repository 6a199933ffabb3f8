package push

import (
	"net/url"
	"slices"
	"strings"

	"tidings/model"
)

// Hosts lists the push services that we send to. An endpoint comes from a user, so without such a list anyone
// could have us post to a server inside the forum's network.
//
// An entry is a host, with a port unless that is 443, or *. and a domain. Each stands for HTTPS. The settings
// also allow http:// and a loopback address.
type Hosts []string

// BrowserHosts are the push services of Chrome, Chromium, Firefox, Safari and Edge.
func BrowserHosts() Hosts {
	return Hosts{"fcm.googleapis.com", "jmt17.google.com", "updates.push.services.mozilla.com", "*.push.apple.com", "*.notify.windows.com"}
}

// Check refuses an endpoint that is on none of the hosts.
func (h Hosts) Check(endpoint string) error {
	u, err := url.Parse(endpoint)
	if err == nil && u.User == nil && slices.ContainsFunc(h, func(entry string) bool { return matches(entry, u) }) {
		return nil
	}
	return model.Errorf(model.Invalid, "push_host_not_allowed", "endpoint must be an HTTPS address of a push service that TIDINGS_PUSH_HOSTS allows")
}

func matches(entry string, endpoint *url.URL) bool {
	entry, host := strings.ToLower(entry), strings.ToLower(endpoint.Host)
	if addr, plain := strings.CutPrefix(entry, "http://"); plain {
		return endpoint.Scheme == "http" && host == addr
	}
	// An IPv6 address can end in any name, as its zone.
	if endpoint.Scheme != "https" || strings.ContainsAny(host, "[%") {
		return false
	}
	entry, host = strings.TrimSuffix(entry, ":443"), strings.TrimSuffix(host, ":443")
	if domain, wildcard := strings.CutPrefix(entry, "*"); wildcard {
		return strings.HasSuffix(host, domain)
	}
	return host == entry
}
