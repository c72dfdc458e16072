package execution

import (
	"cmp"
	"hash/crc32"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/persistence"
)

// Each request is bounded, but a round may hold a thousand of them. Once costly ones have filled
// it, further requests like them are held over. They keep their whole budget, and others pass them.

// No number of requests that keep within these fills a round.
const (
	// everydayShare divides roundRecords.
	everydayShare = 50
	everydayWork  = lateWork / 10
	everydayTime  = 50 * time.Microsecond
)

// roundTime is about that of roundWork.
const roundTime = 20 * time.Millisecond

// likeness is the same for requests that may be expected to cost the same.
type likeness struct {
	// A request starts a definition, continues one of its instances, or sends a message or a signal with a name that has this checksum.
	starts, continues api.Key
	sends             uint64
	// Any other is known by the address of the function that it runs.
	runs uintptr
}

func sending(name string) likeness { return likeness{sends: uint64(crc32.ChecksumIEEE([]byte(name)))} }

// HeldOver is a persistence.ErrAway for a request that waits only for a later round. It is equal for requests that are alike.
type HeldOver struct{ like likeness }

func (HeldOver) Error() string { return "the round has no room for the request" }

func (HeldOver) Unwrap() error { return persistence.ErrAway }

// burst is what a transaction knows of its costly requests.
type burst struct {
	// present is that of the request which has been served since a time, or zero.
	present likeness
	since   time.Time
	// isAway says that it has yet to show all that it costs.
	isAway bool
	// beyond is what they have spent over everyday amounts, in rounds. None counts for more than one.
	beyond     float64
	byLikeness map[likeness]float64
}

const (
	// A likeness may still spend fairShare of a round that others have filled.
	fairShare = 0.25
	// A round that writes some of the backlog has spent tidyShare.
	tidyShare = 0.5
	// Users can make any number of likenesses. From swamped rounds on, only those pass that are known to be everyday ones.
	// One likeness alone stays below it.
	swamped = 2
)

// mostLikenesses bounds those that a node remembers.
const mostLikenesses = 4096

// admit comes before a caller's request has changed anything. It gives HeldOver if the round has no room for one like it.
func (t *Tx) admit(like likeness) error {
	b := &t.burst
	if b.beyond >= 1 && b.byLikeness[like] >= fairShare || b.beyond >= swamped && like.runs == 0 && !t.node.isEveryday[like] {
		return HeldOver{like}
	}
	b.present = like
	return nil
}

// AdmitCall is admit for a request of which only its function is known.
func (t *Tx) AdmitCall(function uintptr) error { return t.admit(likeness{runs: function}) }

// AdmitLoad gives HeldOver if the round has no room for loading the instance that a key belongs to.
func (t *Tx) AdmitLoad(key api.Key) error {
	if fits, err := t.Store.HasRoomToLoad(key); fits || err != nil {
		return err
	}
	return HeldOver{}
}

// admitCommand is admit for a command to an instance, whose end must fit in the round too.
func (t *Tx) admitCommand(in *persistence.Instance) error {
	if in.Ended() {
		return nil
	}
	if t.endRows >= roundEndRows && t.node.Store.RowsAtEnd(in) > 0 {
		return HeldOver{}
	}
	return t.admit(likeness{continues: in.Root().Definition})
}

// noteCost ends a cause, and begins the next.
func (t *Tx) noteCost() {
	b, n := &t.burst, t.node
	like, since, isAway := b.present, b.since, b.isAway
	if b.present, b.since, b.isAway = (likeness{}), n.Clock(), false; like == (likeness{}) {
		return
	}
	// A round's records are about what one Tidy indexes, so that indexing keeps up.
	most := cmp.Or(n.Sizes.RecordsPerRound, roundRecords)
	records := float64((t.records-t.beforeCause.records-most/everydayShare)*n.Store.RowCost()) / float64(most)
	work := float64(t.work-t.beforeCause.work-everydayWork) / roundWork
	counted := min(max(records, work, 0), 1)
	// One pause of the machine must not fill a round.
	timed := min(float64(b.since.Sub(since)-everydayTime)/float64(roundTime), 0.5)
	if beyond := max(counted, timed); beyond > 0 {
		if b.byLikeness == nil {
			b.byLikeness = map[likeness]float64{}
		}
		b.beyond, b.byLikeness[like] = b.beyond+beyond, b.byLikeness[like]+beyond
	}
	if n.isEveryday == nil || len(n.isEveryday) >= mostLikenesses {
		n.isEveryday = map[likeness]bool{}
	}
	if !isAway {
		n.isEveryday[like] = counted == 0
	}
}
