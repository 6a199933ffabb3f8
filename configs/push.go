package configs

import (
	"crypto/ecdh"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
)

// ParseVAPIDKey reads a P-256 private key in URL-safe base64, which is how Web Push libraries write one.
func ParseVAPIDKey(text string) (*ecdh.PrivateKey, error) {
	raw, decodeErr := base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
	key, err := ecdh.P256().NewPrivateKey(raw)
	if decodeErr != nil || err != nil {
		return nil, errors.New("want a private key, as `tidings push key` prints it")
	}
	return key, nil
}

var pushHost = regexp.MustCompile(`^(\*\.)?[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)*(:\d+)?$`)

func (c Config) checkPush(p *problems) {
	for _, host := range c.PushHosts {
		plainAddr, plain := strings.CutPrefix(host, "http://")
		p.require(pushHost.MatchString(host) || plain && isLoopbackAddr(plainAddr), "push_hosts",
			"%q is not a host such as push.example.com or *.example.com, or a loopback receiver such as http://127.0.0.1:9000", host)
	}
	if c.VAPIDKey == "" {
		return
	}
	_, err := ParseVAPIDKey(c.VAPIDKey)
	p.require(err == nil, "vapid_key", "%v", err)
	p.require(c.PublicURL != "", "public_url", "required by vapid_key, so that a click on a push can mark it read")
}
