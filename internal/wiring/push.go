package wiring

import (
	"tidings/configs"
	"tidings/service/channel"
	"tidings/service/channel/push"
	"tidings/service/inbox"
)

// openPush also notes what the inbox needs in order to take subscriptions.
func (s *Stack) openPush() (channel.Channel, error) {
	cfg := s.Config
	key, err := configs.ParseVAPIDKey(cfg.VAPIDKey)
	if err != nil {
		return channel.Channel{}, err
	}
	hosts := push.Hosts(cfg.PushHosts)
	if len(hosts) == 0 {
		hosts = push.BrowserHosts()
	}
	s.push = inbox.PushOptions{PublicKey: push.PublicKey(key), CheckEndpoint: hosts.Check}
	return push.Channel(push.Options{Key: key, Hosts: hosts, PublicURL: cfg.PublicURL, ReadURL: signedLinks(cfg).MarkRead})
}
