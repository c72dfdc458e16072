package interpreter

import (
	"errors"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

const (
	rootKey   state.Key = 5 * state.BlockSize
	startTime int64     = 1_800_000_000_000
)

// catalog holds definitions in memory. A definition's key is its position, from 1.
type catalog struct{ definitions []*Definition }

func (c *catalog) deploy(t testing.TB, xml []byte) {
	t.Helper()
	file, problems := bpmn.Read("test.bpmn", xml)
	if problems.HasErrors() {
		t.Fatalf("%v\n%s", problems.Errors(), xml)
	}
	for _, process := range file.Processes {
		c.definitions = append(c.definitions, &Definition{Key: state.Key(len(c.definitions) + 1), Version: 1, Process: process})
	}
}

func (c *catalog) Definition(key state.Key) (*Definition, error) {
	if key < 1 || int(key) > len(c.definitions) {
		return nil, nil
	}
	return c.definitions[key-1], nil
}

func (c *catalog) FindProcessByKey(key state.Key) (*Definition, error) { return c.Definition(key) }

func (c *catalog) FindProcess(id string, _ bpmn.Binding, _ *Definition) (*Definition, error) {
	for _, definition := range c.definitions {
		if definition.Process.ID == id {
			return definition, nil
		}
	}
	return nil, nil
}

func (*catalog) FindDecision(string, bpmn.Binding, *Definition) (Decision, error) {
	return okDecision{}, nil
}

func (*catalog) FindForm(string, bpmn.Binding, *Definition) (state.Key, error) { return 0, nil }

func (*catalog) FindResource(string, bpmn.Binding, *Definition) (state.Key, error) { return 0, nil }

// okDecision fails unless the variable ok is true.
type okDecision struct{}

func (okDecision) Key() state.Key { return 99 }

func (okDecision) Evaluate(env expressions.Env) (expressions.Value, []byte, error) {
	if ok, _ := env.Variables.Lookup("ok"); ok != true {
		return nil, []byte("{}"), errors.New("ok is not true")
	}
	return "yes", []byte("{}"), nil
}

func newInterpreter(c *catalog, stepsPerCommand int) *Interpreter {
	return New(Env{
		Catalog:   c,
		NextBlock: func(_, after state.Key) (state.Key, error) { return after.Block() + 2*state.BlockSize, nil },
		Limits: Limits{
			MaxJobBytes: 4000, MaxVariableBytes: 8200, MaxItems: 100, MaxCallDepth: 5, MaxHops: 60, MaxEntities: 300,
			StepsPerCommand: stepsPerCommand,
		},
	})
}

// load is the state that stored records give.
func load(records []byte, c *catalog) (*state.State, error) {
	s := state.New(rootKey)
	if err := s.Replay(records, nil); err != nil {
		return nil, err
	}
	return s, Link(s, c)
}

func variables(json string) state.Variables { return must(api.ParseVariables([]byte(json))) }
