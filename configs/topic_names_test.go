package configs

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTopicNames(t *testing.T) {
	cfg := Default()
	cfg.Topics = []string{"share", "edit"}
	cfg.Types = []NotificationType{{Name: "badge", Undo: "unbadge", Text: map[string]string{EveryLanguage: "A badge"}}}

	cfg.TopicNames = splitList("post=publish, delete = tidings-delete,review=held")
	assert.NoError(t, cfg.Validate())
	assert.Equal(t, map[string]string{"post": "publish", "delete": "tidings-delete", "review": "held"}, cfg.RenamedTopics())

	for setting, problem := range map[string]string{
		"publish":       "is not TOPIC=NAME",
		"post=":         "is not TOPIC=NAME",
		"publish=news":  `"publish" is not one of comment, like`,
		"post=a,post=b": `"post" is renamed twice`,
		"post=a,like=a": `"a" is given to two topics`,
		"post=a b":      "is not a letter or digit",
		"post=like":     `"like" is a built-in topic`,
		"post=share":    `"share" is also one of your own topics`,
		"post=badge":    `"badge" is also the topic of a declared type`,
		"post=unbadge":  `"unbadge" is also the topic of a declared type`,
		"edit=changed":  `"edit" is renamed, so it cannot be one of your own topics`,
	} {
		cfg.TopicNames = splitList(setting)
		assert.ErrorContains(t, cfg.Validate(), problem, setting)
	}
}
