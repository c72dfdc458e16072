package persistence

import (
	"cmp"
	"math"
	"slices"

	"github.com/belay-bpmn/belay/internal/state"
)

// The backlog is bounded by these. They trade the work that late writing saves
// against memory, the length of one pause, and the time that a search waits.
const (
	maxBacklogBytes     = 4 << 20
	maxBacklogInstances = 4096
	// writtenTogether is the number of instances that make a bulk write worth its pages.
	writtenTogether = 48
	// tidyings is the number of calls in which Tidy works off a full backlog, so that no pause is long.
	tidyings = 8
)

// maxChanges is the rows of one instance that are indexed in about 5 ms.
func (s *Store) maxChanges() int { return 1024 / s.RowCost() }

// changesPerShare bounds a share of the backlog, as long as that keeps up.
func (s *Store) changesPerShare() int { return 2 * s.maxChanges() }

// backlog lists the instances that this node has changed and not yet indexed, oldest first.
type backlog struct {
	// queue may also hold instances that have left the backlog since.
	queue []backlogEntry
	count int
	// bytes counts all records ever appended; an instance's age is measured in it.
	bytes int64
	ended []*Instance
	// muchChanged lists the instances with more than maxChanges.
	muchChanged []*Instance
	// withUnsavedWaits lists the instances whose offers or subscriptions may differ from the tables.
	withUnsavedWaits []*Instance
	// waits counts those offers and subscriptions.
	waits int
	// withUnsavedSubscriptions lists those of them for which that is true of a subscription.
	withUnsavedSubscriptions []*Instance
	// topics counts the subscriptions among all instances' waits. The table is true about any other topic.
	topics map[Topic]int
	// fillsCache is set when the cache is full of instances that it cannot drop yet.
	fillsCache bool
	// overdue counts the shares in a row that have left it far beyond its bounds.
	overdue int
	// droppedBytes is the weight of the instances that have left the cache since the last prune. The lists may still hold them.
	droppedBytes int
	// holdsWorkBack is set when work must wait for a piece.
	holdsWorkBack bool
}

type backlogEntry struct {
	in    *Instance
	since int64
}

func (e backlogEntry) isCurrent() bool { return e.in.inBacklog && e.in.since == e.since }

func (s *Store) addToBacklog(in *Instance, size int) {
	b := &s.backlog
	if !in.inBacklog {
		in.inBacklog, in.since, in.journalID, in.joinedIndexed = true, b.bytes, s.journal.nextID, false
		b.queue = append(b.queue, backlogEntry{in, in.since})
		b.count++
	}
	b.bytes += int64(max(size, 1)) // so that a Mark is after all that has joined
	if in.Ended() && !s.Shared() {
		b.ended = append(b.ended, in)
	} else if !in.Ended() && in.Changes() > s.maxChanges() {
		b.listAsMuchChanged(in)
	}
}

func (b *backlog) listAsMuchChanged(in *Instance) {
	if !slices.Contains(b.muchChanged, in) {
		b.muchChanged = append(b.muchChanged, in)
	}
}

func (s *Store) leaveBacklog(in *Instance) {
	if in.inBacklog {
		in.inBacklog = false
		s.backlog.count--
	}
}

// oldest is the instance that has been in the backlog longest, or nil.
func (b *backlog) oldest() *Instance {
	for ; len(b.queue) > 0; b.queue = b.queue[1:] {
		if b.queue[0].isCurrent() {
			return b.queue[0].in
		}
		b.queue[0] = backlogEntry{}
	}
	return nil
}

func (b *backlog) members() []*Instance {
	members := make([]*Instance, 0, b.count)
	for _, entry := range b.queue {
		if entry.isCurrent() {
			members = append(members, entry.in)
		}
	}
	return members
}

// mostDroppedBytes is worth a pass over the lists.
const mostDroppedBytes = 8 << 20

// prune takes the instances that have been written out of the lists.
func (b *backlog) prune() {
	b.queue = slices.DeleteFunc(b.queue, func(e backlogEntry) bool { return !e.isCurrent() })
	b.ended = slices.DeleteFunc(b.ended, func(in *Instance) bool { return !in.inBacklog })
	b.pruneUnsavedWaits()
	b.droppedBytes = 0
}

func (s *Store) backlogLimit() int {
	return cmp.Or(s.seams.Sizes.BacklogInstances, maxBacklogInstances)
}

func (b *backlog) isOverfull(limit int) bool {
	oldest := b.oldest()
	return oldest != nil && (b.fillsCache || b.count > limit || b.bytes-oldest.since > maxBacklogBytes)
}

// HasBacklog reports whether this node has changed instances that are not indexed yet.
func (s *Store) HasBacklog() bool { return s.backlog.count > 0 }

// NeedsTidying reports whether enough has gathered for Tidy.
func (s *Store) NeedsTidying() bool {
	b := &s.backlog
	return len(b.ended) >= writtenTogether || s.endedShare() < len(b.ended) || len(b.muchChanged) > 0 || b.waits > maxUnsavedWaits || b.isOverfull(s.backlogLimit())
}

// IsOverdue reports whether the last Tidy has left the backlog far beyond its bounds.
func (s *Store) IsOverdue() bool { return s.backlog.overdue > 0 }

// shortChanges are those of a short instance. Any number of such go together, so that indexing keeps up with them.
const shortChanges = 32

// endedShare is how many of the instances that have ended are written at once.
func (s *Store) endedShare() (count int) {
	for changes := 0; count < len(s.backlog.ended) && changes < s.changesPerShare(); count++ {
		changes += max(s.backlog.ended[count].Changes()-shortChanges, 0)
	}
	return count
}

// packedShare is about how many changes are packed in the time of one row.
const packedShare = 8

// newPathRows stands for the query and the rows by which a definition's first instance stores its path.
const newPathRows = 16

// RowsAtEnd is about the rows, beyond those of a short instance, that a commit would have to write if an instance ended in it.
// It is 0 for a store with a journal, which can put them off.
func (s *Store) RowsAtEnd(in *Instance) int {
	if !s.Shared() || in.Ended() {
		return 0
	}
	switch rows := max(in.Changes()-shortChanges, 0); {
	case in.indexed == 0 && !s.index.KnowsPathsOf(in.Root().Definition):
		return rows + newPathRows
	case in.indexed == 0 && s.index.MayPack(in.Root().Definition, in.Changes()):
		return rows / packedShare
	default:
		return rows
	}
}

// Mark is a point in the growth of the backlog, which counts bytes of records.
type Mark int64

// always is later than any Mark.
const always = Mark(math.MaxInt64)

// Mark is the present point. It goes back after a rollback.
func (s *Store) Mark() Mark { return Mark(s.backlog.bytes) }

// isAfter reports whether all of an instance that is still to be indexed came after a mark.
func (in *Instance) isAfter(mark Mark) bool {
	return in != nil && in.inBacklog && in.joinedIndexed && Mark(in.since) >= mark
}

// IsFarBehind reports whether catching up with a mark would take much longer than Tidy.
func (s *Store) IsFarBehind(mark Mark) bool {
	count, changes := 0, 0
	for _, in := range s.backlog.members() {
		if !in.isAfter(mark) {
			count, changes = count+1, changes+min(in.Changes(), s.changesPerShare()) // one instance has its pieces
		}
	}
	return count > 2*s.backlogLimit()/tidyings || changes > s.changesPerShare()
}

// Tidy works off a share of the instances that have ended and, if the backlog is too
// long or isEager is set, a share of its oldest.
func (tx *Tx) Tidy(isEager bool) error {
	b := &tx.store.backlog
	var roots []state.Key
	for _, in := range b.ended[:tx.store.endedShare()] {
		roots = append(roots, in.Key())
	}
	b.ended = slices.Delete(b.ended, 0, len(roots))
	// They take turns, since one that has more pieces is listed again.
	for changes := 0; len(b.muchChanged) > 0 && changes < tx.store.changesPerShare(); b.muchChanged = b.muchChanged[1:] {
		if in := b.muchChanged[0]; in.inBacklog {
			roots, changes = append(roots, in.Key()), changes+min(in.Changes(), tx.store.pieceSize())
		}
		b.muchChanged[0] = nil
	}
	if limit := tx.store.backlogLimit(); isEager || b.isOverfull(limit) {
		roots = append(roots, b.oldestShare(limit, tx.store.changesPerShare())...)
	}
	b.fillsCache = false
	if err := tx.index(roots, true); err != nil {
		return err
	}
	return tx.tidyWaits()
}

// sharesPerGrowth is how many shares in a row may leave the backlog far beyond its bounds before they double.
// So a burst is worked off in short rounds, and a steady excess is still caught up with.
const sharesPerGrowth = 8

// oldestShare lists what is beyond the backlog's bounds, and a share more, so that the next write is again a bulk one.
func (b *backlog) oldestShare(limit, mostChanges int) (roots []state.Key) {
	members := b.members()
	if len(members) == 0 {
		return nil
	}
	keptCount := min(len(members), limit) - max(limit/tidyings, 1)
	keptBytes := min(b.bytes-members[0].since, maxBacklogBytes) - maxBacklogBytes/tidyings
	changes, overdue := 0, b.overdue
	b.overdue = 0
	for i, in := range members {
		left, age := len(members)-i, b.bytes-in.since
		isFarBeyond := b.fillsCache || left > limit || age > 2*maxBacklogBytes
		if isFarBeyond && changes >= mostChanges<<(overdue/sharesPerGrowth) {
			b.overdue = overdue + 1
			break
		}
		if isInShare := changes < mostChanges && (age > maxBacklogBytes || left > keptCount && age > keptBytes); !isFarBeyond && !isInShare {
			break
		}
		roots, changes = append(roots, in.Key()), changes+min(in.Changes(), mostChanges)
	}
	return roots
}
