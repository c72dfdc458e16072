package interpreter

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// growth is what a migration adds to an instance. It does not count on the room that it also makes.
type growth struct{ entities, bytes int }

// afford adds a move, and refuses the migration if that takes the instance past a limit.
func (g *growth) afford(x *run, move elementMove) *Rejection {
	before := *g
	g.entities += len(move.opened) + len(move.kept) - len(move.element.Subscriptions)
	for _, b := range move.opened {
		g.bytes += state.BulkOf(b.Bytes())
	}
	g.bytes += state.BulkOf(state.TextBytes(move.headers))
	if move.job != nil {
		g.bytes += state.BulkOf(state.TextBytes(move.job.Headers))
	}
	if move.task != nil {
		g.bytes += state.BulkOf(move.task.Bytes())
	}
	var tooMany, tooLong *state.Failure
	if g.entities > before.entities {
		tooMany = x.checkEntities(g.entities)
	}
	if g.bytes > before.bytes {
		tooLong = x.checkSettings(g.bytes)
	}
	if failure := cmp.Or(tooMany, tooLong); failure != nil {
		return reject(api.InvalidState, "cannot migrate: %s", failure.Message)
	}
	return nil
}

// MigrationWeight is at most how many small records a migration from or to a process makes for each entity of an instance.
func MigrationWeight(process *bpmn.Process) (most int) {
	const bytesPerRecord = 256
	for node := range process.All() {
		weight := 1 + node.CountCatchers()
		if node.Job != nil {
			bytes := 0
			for name, value := range node.Job.Headers {
				bytes += len(name) + len(value)
			}
			weight += bytes / bytesPerRecord
		}
		most = max(most, weight)
	}
	return most
}
