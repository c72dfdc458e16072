package persistence

import (
	"cmp"
	"strconv"
	"time"

	"github.com/lib/pq"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// On PostgreSQL a transaction must learn what other nodes have changed, and lock its instances, which
// takes round trips. A node that has seen no other at work assumes instead that what it last read still holds.
// That is checked, and the locks are taken, before anything is read or written: see sqldb.Premise.
//
// A wrong assumption is a conflict, which costs the cache. So any sign of another node ends the assuming for long.

const (
	// freshFor is how long the database's clock is continued by this node's. It is also about how long a
	// connection may have been cut unnoticed, after which a command's outcome is unknown.
	freshFor = 100 * time.Millisecond
	doubtFor = 10 * time.Minute
	// oldestNow is as long as PostgreSQL lets a transaction stand idle, in milliseconds. A node that was frozen must not go by an older time.
	oldestNow = "5000"
)

// trust says whether a transaction may assume.
type trust struct {
	// now was the database's time just before readAt.
	now    int64
	readAt time.Time
	// doubtedAt is the last sign of another node.
	doubtedAt time.Time
}

func (s *Store) doubt() { s.trust.doubtedAt = time.Now() }

// mayAssume is false if the instance to begin with has to be read anyway.
func (s *Store) mayAssume(root state.Key) bool {
	return time.Since(s.trust.readAt) < freshFor && time.Since(s.trust.doubtedAt) > cmp.Or(s.seams.Sizes.DoubtFor, doubtFor) &&
		(root == 0 || s.cache[root] != nil)
}

// revision grows with each change of an instance's row that matters, since none of its terms goes back within an era.
func revision(version, indexed, snapshot int64) int64 { return version + indexed + snapshot }

func (in *Instance) revision() int64 { return revision(in.saved, in.indexed, in.snapshot) }

var premiseQuery = `SELECT belay_expect(` + strconv.Itoa(Format) + `, ?::bigint, nullif(?, '')::bigint,
	abs(` + serverTime + ` - ?::bigint) < ` + oldestNow + ` AND (SELECT origin = ? AND origin = ` + originOf("xmin") + ` FROM belay_era WHERE id = 1) AND NOT EXISTS (
		SELECT FROM unnest(?::bigint[], ?::bigint[]) AS assumed(key, revision) WHERE NOT EXISTS (
			SELECT FROM belay_root WHERE key = assumed.key AND version + indexed + snapshot = assumed.revision FOR UPDATE SKIP LOCKED)))`

// assumed is the instances that a transaction takes to be as they are cached.
type assumed struct{ roots, revisions []int64 }

func (tx *Tx) beginAssuming() (err error) {
	s := tx.store
	tx.Moment, tx.assumed = s.moment, new(assumed)
	now := s.trust.now + time.Since(s.trust.readAt).Milliseconds() // never ahead of the database
	tx.Now = now
	tx.heedWallSeam()
	tx.conn, err = s.db.WriteAssuming(sqldb.Premise{Query: premiseQuery, Args: func() []string {
		pinned := ""
		if s.moment.Pinned.Valid {
			pinned = strconv.FormatInt(s.moment.Pinned.Int64, 10)
		}
		return []string{
			strconv.FormatInt(s.moment.CatalogVersion, 10), pinned, strconv.FormatInt(now, 10), s.era.origin,
			arrayText(tx.assumed.roots), arrayText(tx.assumed.revisions),
		}
	}})
	return err
}

func arrayText(numbers []int64) string {
	text, _ := append(pq.Int64Array{}, numbers...).Value() // it has no error
	return text.(string)
}

// assume holds a cached instance without asking, if the transaction still can.
func (tx *Tx) assume(root state.Key) bool {
	s, in := tx.store, tx.store.cache[root]
	if in == nil || !tx.conn.IsAssuming() {
		return false
	}
	tx.assumed.roots, tx.assumed.revisions = append(tx.assumed.roots, int64(root)), append(tx.assumed.revisions, in.revision())
	in.lockedIn = s.transactions
	s.use(in)
	return true
}

// forget is for a transaction that has failed, perhaps for what it has assumed.
func (tx *Tx) forget() {
	if tx.assumed != nil {
		tx.store.doubt()
	}
	tx.store.forget()
}
