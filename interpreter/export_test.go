package interpreter

import (
	"math/rand/v2"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

// RandomHistory is an instance of a random diagram that has been given random commands.
type RandomHistory struct {
	Recording api.Recording
	// Definitions come from Files, in equal parts.
	Definitions []*Definition
	Files       [2][]byte
	Limits      Limits
	// Commands lists those that changed something.
	Commands []Command
}

// NewRandomHistory draws a history.
func NewRandomHistory(t testing.TB, seed uint64) RandomHistory {
	c := randomCatalog(t, seed)
	d := newDriver(t, seed, c)
	d.Rand, d.interpreter = rand.New(rand.NewPCG(seed, 1)), newInterpreter(c, 1000)
	h := RandomHistory{Definitions: c.definitions, Limits: d.interpreter.x.Limits}
	for version := range h.Files {
		h.Files[version] = randomXML(seed, uint64(version))
	}
	do := func(command Command) {
		d.history.expectUndoing(command, d.live)
		if result, err := d.execute(d.live, command); err == nil && result.Stored != nil {
			d.require(d.replayed.Replay(result.Stored, d.observe))
			d.journal, h.Commands = append(d.journal, result.Stored...), append(h.Commands, command)
		}
	}
	start := Start{Definition: c.definitions[0], Variables: variables(randommodel.StartVariables)}
	if elsewhere := start; d.oneIn(10) {
		elsewhere.Before = []string{d.nodeID(start.Definition.Process)}
		do(elsewhere)
	}
	do(start)
	for n := d.IntN(100); n > 0 && !d.live.Ended(); n-- {
		if command := d.randomCommand(); !isFault(command) {
			do(command)
		}
	}
	h.Recording = api.Recording{Root: rootKey, Records: d.journal}
	return h
}

func isFault(command Command) bool {
	_, is := command.(RaiseFault)
	return is
}
