package configs

import (
	"slices"
	"strings"
)

// RenamedTopics maps each built-in topic in TopicNames to its name on the broker.
func (c Config) RenamedTopics() map[string]string {
	names := map[string]string{}
	for _, entry := range c.TopicNames {
		topic, name := splitTopicName(entry)
		names[topic] = name
	}
	return names
}

func splitTopicName(entry string) (topic, name string) {
	topic, name, _ = strings.Cut(entry, "=")
	return strings.TrimSpace(topic), strings.TrimSpace(name)
}

// checkTopicNames makes sure that no name stands for two topics, in Tidings or on the broker.
func (c Config) checkTopicNames(p *problems) {
	const key = "topic_names"
	var renamed, given []string
	for _, entry := range c.TopicNames {
		topic, name := splitTopicName(entry)
		if name == "" {
			p.require(false, key, "%q is not TOPIC=NAME, as in delete=tidings-delete", entry)
			continue
		}
		p.oneOf(key, topic, builtInTopics...)
		p.require(!slices.Contains(renamed, topic), key, "%q is renamed twice", topic)
		p.require(topicName.MatchString(name), key, notName, name)
		p.require(!slices.Contains(given, name), key, "%q is given to two topics", name)
		p.require(!slices.Contains(builtInTopics, name), key, "%q is a built-in topic, so it cannot be a new name", name)
		p.require(!slices.Contains(c.Topics, name), key, "%q is also one of your own topics", name)
		p.require(!slices.ContainsFunc(c.Types, func(t NotificationType) bool { return t.hasTopic(name) }), key,
			"%q is also the topic of a declared type", name)
		p.require(!slices.Contains(c.Topics, topic), key, "%q is renamed, so it cannot be one of your own topics", topic)
		renamed, given = append(renamed, topic), append(given, name)
	}
}

func (t NotificationType) hasTopic(topic string) bool {
	return !t.isBuiltIn() && (t.Name == topic || t.Undo == topic)
}
