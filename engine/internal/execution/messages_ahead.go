package execution

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/persistence"
)

// Prefetch locks and reads together what the requests of a round will need:
// the instances of some keys, and those that wait for messages with some topics.
func (t *Tx) Prefetch(keys []api.Key, topics []persistence.Topic) error {
	subscriptions, err := t.Store.PrefetchSubscribers(topics)
	if err != nil {
		return err
	}
	return t.Store.PrefetchShare(append(keys, subscriptions...))
}

// CanPutOffFollowUps reports whether they are only looks for buffered messages, which are cheaper
// together. They must come before the next message, or that would pass the buffered ones.
func (t *Tx) CanPutOffFollowUps() bool {
	isOther := func(f *followUp) bool { return f.topic == "" }
	return t.node.Store.Shared() && !t.node.isCareful && len(t.followUps) < t.stepSize() && !slices.ContainsFunc(t.followUps, isOther)
}

func (t *Tx) prefetchBuffer() error {
	if len(t.followUps) < 2 {
		return nil
	}
	var topics []persistence.Topic
	for _, f := range t.followUps {
		if f.topic != "" {
			topics = append(topics, f.topic)
		}
	}
	return t.Store.PrefetchBuffer(topics)
}
