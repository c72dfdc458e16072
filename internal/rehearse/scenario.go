package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/explore"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// Scenario writes the root of an instance as a scenario that expects what has happened.
// If isMinimal is set, it has only the variables that an expression or a decision read.
func Scenario(ctx context.Context, source Source, instance api.Key, isMinimal bool) ([]byte, error) {
	return writeScenario(ctx, source, instance, isMinimal, nil)
}

// ScenarioWithFiles is a Scenario that deploys the very versions which the instance used, and so can repeat
// its migrations. It gives the content of the scenario and of those files, by their paths within a folder.
func ScenarioWithFiles(ctx context.Context, source Source, instance api.Key, isMinimal bool) (files map[string][]byte, err error) {
	v := &versions{folder: fmt.Sprint("instance-", instance), files: map[string][]byte{}, pending: map[api.Key]bool{}, deployed: map[reference][]api.Key{}}
	v.files[v.folder+".scenario.yaml"], err = writeScenario(ctx, source, instance, isMinimal, v)
	return v.files, err
}

func writeScenario(ctx context.Context, source Source, instance api.Key, isMinimal bool, v *versions) ([]byte, error) {
	page, err := source.Recordings(ctx, api.RecordingQuery{Instance: instance})
	if err != nil {
		return nil, err
	}
	s, err := newStage(ctx, source, page, &change{}, Options{})
	if err != nil {
		return nil, err
	}
	if v != nil {
		v.library = s.library
	}
	notFound := fmt.Errorf("no process instance has the key %d", instance)
	if len(page.Recordings) == 0 {
		return nil, notFound
	}
	p, err := readPast(s.library, page.Recordings[0])
	if found := p.byKey[instance]; err == nil && (found == nil || found.element.Process == nil) {
		return nil, notFound
	}
	var text []byte
	if err == nil {
		text, err = s.write(ctx, p, isMinimal, v)
	}
	if err != nil {
		return nil, fmt.Errorf("instance %d cannot be written as a scenario: %w", instance, err)
	}
	return text, nil
}

func (s *stage) write(ctx context.Context, p *past, isMinimal bool, v *versions) ([]byte, error) {
	trial := s.newReplay(ctx, p, s.change)
	watched := &reads{trial.world, map[string]bool{"failureKind": true}}
	if v != nil {
		trial.world.onUse = v.plan
		for key := range p.world.definitions {
			v.plan(key)
		}
	}
	if trial.run(watched).compare().verdict != Same {
		if trial.chance.guessed {
			return nil, errRandom
		}
		return nil, cmp.Or(trial.err, errUnrepeated)
	}
	r := s.newReplay(ctx, p, s.change)
	r.script = &script{now: p.inputs[0].at, thrown: map[string]bool{}, versions: v}
	r.world.onUse = r.script.needs
	if isMinimal {
		r.script.keeps = watched.names
	}
	if r.run(r.world); cmp.Or(r.err, r.script.err) != nil {
		return nil, cmp.Or(r.err, r.script.err)
	}
	settings := scenario.Step("clock", moment(p.inputs[0].at))
	if v != nil {
		settings = settings.With("deploy", "[]")
	}
	if first(r.events, state.IncidentCreated) != nil {
		settings = settings.With("allowIncidents", "true")
	}
	return scenario.Write(scenario.Draft{
		Name: fmt.Sprintf("Instance %d of %s", p.state.Key(), p.instances[0].element.ID), Settings: settings,
		Steps: append(r.script.steps, scenario.Step("expect", r.expectation().Value())),
	}), nil
}

func (r *replay) expectation() scenario.Mapping {
	var reached []string
	seen := map[string]bool{}
	for _, e := range r.events {
		if id := e.visit.node.ID; e.intent == state.ElementActivated && e.visit.element.Process == nil && e.visit.node.Kind != bpmn.StartEvent && !seen[id] {
			reached, seen[id] = append(reached, id), true
		}
	}
	root, name := r.state.Root(), "active"
	switch {
	case root.Phase == state.Completed:
		name = "completed"
	case root.Ended():
		name = "terminated"
	case r.state.Suspended():
		name = "suspended"
	}
	expect := scenario.Step("state", scenario.Text(name)).With("reached", someTexts(reached))
	if root.Ended() {
		return expect
	}
	var incidents []scenario.Value
	for e := range root.Tree() {
		if e.Incident != nil {
			incidents = append(incidents, scenario.Step("element", scenario.Text(e.ID)).With("type", scenario.Text(string(e.Incident.Type))).Value())
		}
	}
	if len(incidents) == 0 {
		return expect.With("active", scenario.Texts(explore.ActiveIn(r.state)...))
	}
	return expect.With("incidents", scenario.List(incidents...))
}

// reads is a catalog that notes the names of the variables that are read.
type reads struct {
	*world
	names map[string]bool
}

func (r *reads) Watch(_ *state.Element, expression *expressions.Expression, _ expressions.Variables) {
	for _, name := range expression.Names() {
		r.names[name] = true
	}
}

func (r *reads) FindDecision(id string, binding bpmn.Binding, from *interpreter.Definition) (interpreter.Decision, error) {
	decision, err := r.world.FindDecision(id, binding, from)
	if decision == nil {
		return nil, err
	}
	return &watchedDecision{Decision: decision, names: r.names}, nil
}

type watchedDecision struct {
	interpreter.Decision
	variables expressions.Variables
	names     map[string]bool
}

func (d *watchedDecision) Evaluate(env expressions.Env) (expressions.Value, []byte, error) {
	d.variables, env.Variables = env.Variables, d
	return d.Decision.Evaluate(env)
}

func (d *watchedDecision) Lookup(name string) (expressions.Value, bool) {
	d.names[name] = true
	return d.variables.Lookup(name)
}

// script writes down a replay's commands as the steps of a scenario. On a nil script its methods do nothing.
type script struct {
	steps []scenario.Mapping
	now   int64
	// keeps names the variables to write; nil for all.
	keeps map[string]bool
	// thrown names the signals that the instance throws, which will reach it by themselves.
	thrown map[string]bool
	// lastMessage is the key of the message that the latest correlate step stands for.
	lastMessage api.Key
	// versions is nil if the scenario takes its files from its folder.
	versions *versions
	err      error
}

var errMigrated = errors.New("it was migrated, so it needs several versions of a diagram; --write DIR saves them with it")

func moment(millis int64) scenario.Value {
	return scenario.Text(time.UnixMilli(millis).UTC().Format(time.RFC3339Nano))
}

func (s *script) variables(all api.Variables) scenario.Value {
	return scenario.Variables(slices.DeleteFunc(slices.Clone(all), func(pair api.Pair) bool { return s.keeps != nil && !s.keeps[pair.Name] }))
}

func (s *script) threw(signals []interpreter.Signal) {
	for i := 0; s != nil && i < len(signals); i++ {
		s.thrown[signals[i].Name] = true
	}
}

func (s *script) start(c interpreter.Start) {
	if s == nil {
		return
	}
	process := c.Definition.Process
	step := scenario.Step("start", scenario.Text(process.ID)).With("before", someTexts(c.Before)).With("terminateAfter", someTexts(c.StopAfter)).
		With("tags", someTexts(c.Tags)).With("businessId", someText(c.BusinessID))
	if event := process.Nodes[c.Event]; event != nil && event != process.Root.Start {
		name, isLiteral := "", false
		if event.Event.Name != nil {
			name, isLiteral = event.Event.Name.Literal()
		}
		switch {
		case isLiteral && event.Event.Type == bpmn.MessageEvent:
			step = scenario.Step("correlate", scenario.Text(name)).With("key", someText(c.StartKey))
		case isLiteral:
			step = scenario.Step("signal", scenario.Text(name))
		default:
			// A timer would count from the scenario's deployment, so the instance begins behind its event.
			var next []string
			for _, flow := range event.Outgoing {
				next = append(next, flow.Target.ID)
			}
			step = step.With("before", someTexts(next))
		}
	}
	s.steps = append(s.steps, step.With("variables", s.variables(c.Variables)))
	s.needs(c.Definition.Key)
}

// wait moves the clock, which has everything fire that is due by then.
func (s *script) wait(until int64) {
	if s != nil && until != s.now {
		s.steps, s.now = append(s.steps, scenario.Step("jump", moment(until))), until
	}
}

func (s *script) add(r *replay, in *input, command api.Command, e *state.Element) {
	if s == nil {
		return
	}
	step := s.step(r, command, e)
	if step == nil {
		return
	}
	// The command came before something that was overdue, so the clock must not pass that.
	s.wait(max(min(in.at, in.due-1), min(in.at, s.now)))
	s.steps = append(s.steps, step)
	if migration, ok := command.(api.Migrate); ok {
		s.needs(migration.Definition)
	}
}
