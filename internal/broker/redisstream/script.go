package redisstream

import (
	_ "embed"

	"github.com/redis/go-redis/v9"
)

var (
	//go:embed lua/prelude.lua
	prelude string
	//go:embed lua/publish.lua
	publishLua string
	//go:embed lua/beat.lua
	beatLua string
	//go:embed lua/claim.lua
	claimLua string
	//go:embed lua/ack.lua
	ackLua string
	//go:embed lua/trim.lua
	trimLua string
	//go:embed lua/seek.lua
	seekLua string
	//go:embed lua/reset.lua
	resetLua string
	//go:embed lua/survey.lua
	surveyLua string

	publishScript = redis.NewScript(prelude + publishLua)
	beatScript    = redis.NewScript(prelude + beatLua)
	claimScript   = redis.NewScript(prelude + claimLua)
	ackScript     = redis.NewScript(prelude + ackLua)
	trimScript    = redis.NewScript(prelude + trimLua)
	seekScript    = redis.NewScript(prelude + seekLua)
	resetScript   = redis.NewScript(prelude + resetLua)
	surveyScript  = redis.NewScript(prelude + surveyLua)
)
