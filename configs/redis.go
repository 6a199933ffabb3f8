package configs

import (
	"errors"
	"net/url"

	"github.com/redis/go-redis/v9"
)

// ErrRedisURL does not wrap the parser's error, which quotes the URL and so the password.
var ErrRedisURL = errors.New("want redis://[USER:PASSWORD@]HOST:6379[/DB], or for Sentinel " +
	"redis://HOST:26379[/DB]?master_name=NAME[&addr=HOST:26379][&password=PASSWORD]; " +
	"use rediss:// for TLS, and percent-encode passwords")

// ParseRedisURL reads Config.RedisURL. It returns the options for Sentinel if the URL has a
// master_name, and otherwise those for a single server.
func ParseRedisURL(text string) (*redis.Options, *redis.FailoverOptions, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, nil, ErrRedisURL
	}
	if !u.Query().Has("master_name") {
		server, err := redis.ParseURL(text)
		if err != nil {
			return nil, nil, ErrRedisURL
		}
		return server, nil, nil
	}
	// go-redis would silently drop a password that is badly encoded, or cut it at a '#'.
	if _, err := url.ParseQuery(u.RawQuery); err != nil || u.Fragment != "" {
		return nil, nil, ErrRedisURL
	}
	sentinel, err := redis.ParseFailoverURL(text)
	if err != nil || sentinel.MasterName == "" {
		return nil, nil, ErrRedisURL
	}
	if sentinel.ReplicaOnly || sentinel.RouteByLatency || sentinel.RouteRandomly {
		return nil, nil, errors.New("remove replica_only, route_by_latency and route_randomly: every command must go to the primary")
	}
	return nil, sentinel, nil
}
