package persistence

import (
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// The tables offer and subscription let a worker, a message or a signal find
// what waits for it. An entity's Listed field says that it has a row there.

// Topic is what a message or a signal is addressed to.
type Topic string

// MessageTopic is the topic of the messages with this name and correlation key.
func MessageTopic(name, correlationKey string) Topic {
	return Topic(sqldb.Indexable(strconv.Itoa(len(name)) + ":" + name + correlationKey))
}

// SignalTopic is the topic of the signals with this name.
func SignalTopic(name string) Topic { return Topic(sqldb.Indexable("signal:" + name)) }

// TopicOf is the topic of a subscription to a message or a signal.
func TopicOf(b *state.Subscription) Topic {
	if b.Kind == api.ForSignal {
		return SignalTopic(b.Name)
	}
	return MessageTopic(b.Name, b.CorrelationKey)
}

// listing gives a job's or subscription's mark, and whether it should have a row.
func listing(entity state.Entity) (mark *state.Listing, wanted bool) {
	switch entity := entity.(type) {
	case *state.Job:
		return &entity.Listing, entity.State == api.JobReady
	case *state.Subscription:
		if entity.Kind <= api.ForSignal {
			return &entity.Listing, !entity.Closed
		}
	}
	return nil, false
}

// markListed is for an entity as it was saved.
func markListed(entity state.Entity) {
	if mark, wanted := listing(entity); mark != nil {
		mark.Listed = wanted
		if wanted {
			mark.ListedAs = listedAs(entity)
		}
	}
}

// listedAs is the part of a row that can change: a subscription's process, or the host that a job is parked for.
func listedAs(entity state.Entity) string {
	switch entity := entity.(type) {
	case *state.Subscription:
		return entity.ProcessID
	case *state.Job:
		return entity.ParkedFor()
	}
	return ""
}

func (s *Store) noteWait(in *Instance, entity state.Entity) {
	if b, ok := entity.(*state.Subscription); ok && len(s.ahead.subscribers) > 0 {
		delete(s.ahead.subscribers, TopicOf(b))
	}
	mark, wanted := listing(entity)
	if mark == nil || mark.Noted || !wanted && !mark.Listed {
		return
	}
	s.backlog.setNoted(entity, true)
	in.waits = append(in.waits, entity)
	if !in.isListedForWaits {
		in.isListedForWaits = true
		s.backlog.withUnsavedWaits = append(s.backlog.withUnsavedWaits, in)
	}
	if _, ok := entity.(*state.Subscription); ok && !in.isListedForSubscriptions {
		in.isListedForSubscriptions = true
		s.backlog.withUnsavedSubscriptions = append(s.backlog.withUnsavedSubscriptions, in)
	}
}

// setNoted is for an entity that joins or leaves its instance's waits.
func (b *backlog) setNoted(entity state.Entity, noted bool) {
	mark, _ := listing(entity)
	if mark.Noted = noted; noted {
		b.waits++
	} else {
		b.waits--
	}
	subscription, ok := entity.(*state.Subscription)
	if !ok {
		return
	}
	switch topic := TopicOf(subscription); {
	case noted:
		b.topics[topic]++
	case b.topics[topic] > 1:
		b.topics[topic]--
	default:
		delete(b.topics, topic)
	}
}

func (s *Store) gatherWaits(in *Instance) {
	for _, entity := range in.waits {
		mark, wanted := listing(entity)
		moved := mark.ListedAs != listedAs(entity)
		if mark.Listed && (!wanted || moved) {
			addWait(s.rows.takenOffers, s.rows.closed, entity, mark.ListedAs)
		}
		if wanted && (!mark.Listed || moved) {
			addWait(s.rows.offers, s.rows.subscriptionsLike(entity), entity, listedAs(entity))
		}
		s.backlog.setNoted(entity, false)
		markListed(entity)
	}
	in.waits = nil
}

func (r *instanceRows) subscriptionsLike(entity state.Entity) *sqldb.Bulk {
	if b, ok := entity.(*state.Subscription); ok && b.Kind == api.ForSignal {
		return r.toSignals
	}
	return r.subscriptions
}

func addWait(jobs, subscriptions *sqldb.Bulk, entity state.Entity, place string) {
	switch entity := entity.(type) {
	case *state.Job:
		jobs.Add(sqldb.Indexable(Lane(entity.Type, place)), sqldb.Indexable(entity.ReservedFor), int64(entity.Key))
	case *state.Subscription:
		subscriptions.Add(string(TopicOf(entity)), place, int64(entity.Key))
	}
}

// saveWaits saves the instances whose rows in one of the two tables are out of date.
func (tx *Tx) saveWaits(matches func(state.Entity) bool) error {
	b := &tx.store.backlog
	var outdated []*Instance
	b.pruneUnsavedWaits()
	for _, in := range b.withUnsavedWaits {
		for _, entity := range in.waits {
			if matches(entity) {
				outdated = append(outdated, in)
				break
			}
		}
	}
	return tx.write(outdated, false)
}

// maxUnsavedWaits are saved in about 20 ms. A worker's first look for jobs has to save them all.
const maxUnsavedWaits = 4096

// tidyWaits saves all waits if there are many, unless most have come and gone.
func (tx *Tx) tidyWaits() error {
	b := &tx.store.backlog
	if b.waits <= maxUnsavedWaits {
		return nil
	}
	if b.pruneUnsavedWaits(); b.waits <= maxUnsavedWaits/2 {
		return nil
	}
	return tx.write(b.withUnsavedWaits, false)
}

// pruneUnsavedWaits drops the waits that have come and gone unsaved, and the instances that have no others.
func (b *backlog) pruneUnsavedWaits() {
	kept, count := b.withUnsavedWaits[:0], 0
	for _, in := range b.withUnsavedWaits {
		waits := in.waits[:0]
		for _, entity := range in.waits {
			if mark, wanted := listing(entity); wanted || mark.Listed {
				waits = append(waits, entity)
			} else {
				b.setNoted(entity, false)
			}
		}
		in.waits, in.isListedForWaits = waits, len(waits) > 0
		if in.isListedForWaits {
			kept, count = append(kept, in), count+len(waits)
		}
	}
	clear(b.withUnsavedWaits[len(kept):])
	b.withUnsavedWaits, b.waits = kept, count
	b.withUnsavedSubscriptions = slices.DeleteFunc(b.withUnsavedSubscriptions, func(in *Instance) bool {
		in.isListedForSubscriptions = in.isListedForWaits
		return !in.isListedForWaits
	})
}

// Offers lists jobs of a Lane that are ready and reserved for this worker, or
// for none if it is empty. It begins after a key, and those of older instances come first.
func (tx *Tx) Offers(lane, worker string, after state.Key, limit int) ([]state.Key, error) {
	err := tx.saveWaits(func(entity state.Entity) bool {
		job, ok := entity.(*state.Job)
		return ok && (job.Type == lane || job.Host != "") && job.ReservedFor == worker
	})
	if err != nil {
		return nil, err
	}
	return sqldb.Column[state.Key](tx.conn, `SELECT key FROM belay_offer WHERE type = ? AND worker = ? AND key > ? ORDER BY key LIMIT ?`,
		sqldb.Indexable(lane), sqldb.Indexable(worker), after, limit)
}

// OfferedTypes returns those of the job types that a saved job is ready for.
// It looks at no others, since each instance may have a type of its own.
func (r Reader) OfferedTypes(types []string) (offered []string, _ error) {
	args := make([]any, 0, 2*len(types))
	for i, jobType := range types {
		args = append(args, int64(i), sqldb.Indexable(jobType))
	}
	err := r.conn.QueryEach(`SELECT CAST(? AS BIGINT) FROM (SELECT 1 FROM belay_offer WHERE type = ? LIMIT 1) found`, args, func(scan sqldb.Scan) error {
		var i int
		err := scan(&i)
		offered = append(offered, types[i])
		return err
	})
	return offered, err
}

// saveSubscriptions makes the table true about a topic. If it has to write, it
// takes the other topics along, since their messages are likely to follow.
func (tx *Tx) saveSubscriptions(topic Topic) error {
	b := &tx.store.backlog
	if b.topics[topic] == 0 {
		return nil
	}
	outdated := slices.DeleteFunc(b.withUnsavedSubscriptions, func(in *Instance) bool {
		in.isListedForSubscriptions = false
		return !slices.ContainsFunc(in.waits, isOutdatedSubscription)
	})
	b.withUnsavedSubscriptions = nil
	return tx.write(outdated, false)
}

// isOutdatedSubscription is for one of an instance's waits. One that has come and gone unsaved is not.
func isOutdatedSubscription(entity state.Entity) bool {
	b, ok := entity.(*state.Subscription)
	return ok && (b.Listing.Listed || !b.Closed)
}
