package outbox

import (
	"context"

	"tidings/internal/broker"
	"tidings/internal/wait"
)

// Nobody confirms the events on a topic that the inbox does not read. So the relay watches the ids of those
// topics, and when one has been lost and made again, sends it all that the outbox still holds of it.

// watchTopicIDs logs no failure, since sending reports every outage.
func (f *forwarder) watchTopicIDs(ctx context.Context) {
	remote, hasIDs := f.relay.opts.Remote.(broker.TopicIdentifier)
	if !hasIDs || len(f.relay.opts.OtherTopics) == 0 {
		return
	}
	// By the next time that this member leads, another may have seen newer ids.
	defer f.topicIDs.Store(nil)
	for wait.Pause(ctx, f.relay.checkEvery) {
		asking, cancel := context.WithTimeout(ctx, brokerTimeout)
		ids, err := remote.TopicIDs(asking, f.relay.opts.OtherTopics)
		cancel()
		if err == nil {
			f.topicIDs.Store(&ids)
		}
	}
}

// rewindReplaced marks each topic whose id has changed as blocked from the outbox's start, for retryBlocked
// to send. The new id is saved together with that mark, so a crash loses both or neither.
func (f *forwarder) rewindReplaced() {
	ids := f.topicIDs.Swap(nil)
	if ids == nil {
		return
	}
	p := f.member.progress()
	for topic, id := range *ids {
		if known := p.topicIDs[topic]; known != "" && known != id {
			f.member.logger.Error("the broker has lost a topic: its events of the last ten minutes are sent again", "topic", topic)
			p = p.withBlocked(topic, 0)
		}
		p = p.withTopicID(topic, id)
	}
	f.member.setProgress(p)
}
