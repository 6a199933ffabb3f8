package redisstream

import (
	"embed"

	"github.com/redis/go-redis/v9"
)

//go:embed lua
var lua embed.FS

var (
	publishScript  = script("publish")
	joinScript     = script("join")
	takeOverScript = script("takeover")
	beatScript     = script("beat")
	claimScript    = script("claim")
	ackScript      = script("ack")
	trimScript     = script("trim")
	seekScript     = script("seek")
	resetScript    = script("reset")
	describeScript = script("describe")
)

func script(name string) *redis.Script { return redis.NewScript(source("prelude") + source(name)) }

func source(name string) string {
	text, err := lua.ReadFile("lua/" + name + ".lua")
	if err != nil {
		panic(err) // The files are part of the binary.
	}
	return string(text)
}
