package execution

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/persistence"
)

// A command is bulky if it brings very many bytes or variables. It is an errand, whose records are
// stored apart. It takes no lane: its memory is bounded by what its caller holds, and it leaves heavy steps for a Tick.

// bytesPerVariable is what can be written in the time that one more variable takes.
const bytesPerVariable = 400

// After mostBulkyErrands that another node has spoiled by changing the instance, the loop applies the command itself.
const mostBulkyErrands = 2

// mostWrites is the small records that the loop makes in one go.
func (t *Tx) mostWrites() int { return max(t.node.Store.ApartBytes()/bytesPerVariable, 1) }

func (t *Tx) isBulky(load copies.Load) bool {
	return load.Bytes+bytesPerVariable*load.Variables > t.node.Store.ApartBytes()
}

// Weight is the bytes that stand for a request in the queue. An everyday number of variables adds nothing.
func Weight(load copies.Load) int {
	const everyday, most = 100, 1 << 20
	return load.Bytes + min(bytesPerVariable*max(load.Variables-everyday, 0), most)
}

func (t *Tx) sendBulky(in *persistence.Instance, command api.Command, conclude conclusion) (*Errand, error) {
	absence, err := t.Store.TakeAway(in)
	if err != nil {
		return nil, err
	}
	errand := &Errand{absence: absence, command: command, isBulky: true, actor: t.Actor(), conclude: conclude}
	t.send(nil, errand)
	return errand, nil
}
