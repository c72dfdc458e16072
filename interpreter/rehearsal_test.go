package interpreter_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/rehearse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

var rehearsals = flag.Uint64("rehearsals", 400, "how many histories TestRandomHistoriesRehearseAsTheSame tries")

// This test is here because the random commands are. It also guards what package rehearse
// relies on: that a command can be read back from the order of its records.
// Beyond 12,000 seeds a few histories lack what decided their course; docs/rehearsing.md says which.
func TestRandomHistoriesRehearseAsTheSame(t *testing.T) {
	kinds := map[string]int{}
	// These have rare commands: a scope that is terminated with its token, a multi-instance activity that is completed as a whole, and more.
	seeds := []uint64{1789, 4328, 5422, 5711, 5992, 8169, 10097, 10103, 10461, 15003, 17860, 18352}
	for seed := range *rehearsals {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		h := history{interpreter.NewRandomHistory(t, seed)}
		report, err := rehearse.Run(t.Context(), h, h.unchanged(t), rehearse.Options{Limits: h.Limits})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if report.Same != 1 {
			t.Errorf("seed %d: %v", seed, report.Lines())
		}
		for _, command := range h.Commands {
			kinds[fmt.Sprintf("%T", command)]++
		}
	}
	for _, kind := range []string{"api.Migrate", "api.Modify", "api.Intervene", "api.InterveneInstance", "api.RetryIncident", "interpreter.Trigger", "api.CompleteTask"} {
		if kinds[kind] == 0 {
			t.Errorf("no history has a %s", kind)
		}
	}
}

// history is a rehearse.Source with one instance.
type history struct{ interpreter.RandomHistory }

const (
	decisionKey  = 99
	decisionFile = 2
	decisionXML  = `<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="model" name="model" namespace="test">
<decision id="decision" name="d"><variable name="d"/><literalExpression><text>assert("yes", ok = true)</text></literalExpression></decision></definitions>`
)

func (h history) fileOf(d *interpreter.Definition) api.Key {
	return (d.Key - 1) * 2 / api.Key(len(h.Definitions))
}

func (h history) Recordings(context.Context, api.RecordingQuery) (api.RecordingPage, error) {
	page := api.RecordingPage{Recordings: []api.Recording{h.Recording}, Definitions: []api.RecordedDefinition{
		{Key: decisionKey, Kind: bpmn.RefDecision, ID: "decision", File: decisionFile, FileName: "d.dmn"},
		{Key: decisionKey + 1, Kind: string(api.RequirementsKind), File: decisionFile, FileName: "d.dmn"},
	}}
	for _, d := range slices.Backward(h.Definitions) { // the first is the one that is called
		page.Definitions = append(page.Definitions, api.RecordedDefinition{Key: d.Key, Kind: bpmn.RefProcess, ID: d.Process.ID, File: h.fileOf(d), FileName: "p.bpmn"})
	}
	return page, nil
}

func (h history) RecordedFile(_ context.Context, key api.Key) ([]byte, error) {
	if key == decisionFile {
		return []byte(decisionXML), nil
	}
	return h.Files[key], nil
}

// unchanged is the diagram on which the root has ended up, without any process that an instance left on the other version.
func (h history) unchanged(t *testing.T) []*project.File {
	s, instances := state.New(h.Recording.Root), map[*state.Element]bool{}
	err := s.Replay(h.Recording.Records, func(record state.Record) {
		if e, ok := record.Entity.(*state.Element); ok && e.Process != nil {
			instances[e] = true
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	file := h.fileOf(h.Definitions[s.Root().Definition-1])
	files := project.InMemory(engine.Resource{Name: "p.bpmn", Content: h.Files[file]})
	for e := range instances {
		if h.fileOf(h.Definitions[e.Definition-1]) != file {
			files[0].Processes = slices.DeleteFunc(files[0].Processes, func(p *bpmn.Process) bool { return p.ID == e.ID })
		}
	}
	return files
}
