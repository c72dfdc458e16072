package trial

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// Outcome says how a run ended.
type Outcome string

// The outcomes. With the first two every instance has ended, and they say how the first did.
const (
	Completed  Outcome = sandbox.Completed
	Terminated Outcome = sandbox.Terminated
	Incident   Outcome = "incident"
	// Waiting means that tokens are left, and nothing will move them.
	Waiting Outcome = "waiting"
	CutOff  Outcome = "cut off"
)

// Result is what happened in a run.
type Result struct {
	Outcome Outcome
	// Story tells what happened, an instance after the other, and Summary how it ended. Both are lines for people.
	Story, Summary []string
	// Variables are those of the first instance.
	Variables engine.Variables
	// Incidents lists those that are open.
	Incidents []api.TokenIncident
	// Unused lists the items of the plan that never applied, and Refusals says which the engine refused.
	Unused, Refusals []string

	file  *project.File
	marks map[string]diagram.Mark
}

// mostToldOfEndless bounds the story of a run that is cut off.
const mostToldOfEndless = 40

func (t *trial) result(cutOff bool) (*Result, error) {
	r := &Result{
		Story: t.notes, Unused: t.rules.unused(), Refusals: t.refusals,
		file: t.fileOf[t.definitionOf(t.event.Process)], marks: map[string]diagram.Mark{},
	}
	most := math.MaxInt
	if cutOff {
		most = t.MaxSteps
	}
	instances, err := sandbox.InstancesAfter(t.ctx, t.engine, new(string), most)
	if err != nil {
		return nil, err
	}
	if len(t.roots) == 0 {
		return nil, fmt.Errorf("%q started no instance", label(t.event))
	}
	if err := t.tell(r, instances, cutOff); err != nil {
		return nil, err
	}
	for _, token := range t.tokens {
		if token.Incident != nil {
			r.Incidents = append(r.Incidents, *token.Incident)
		}
		if t.fileOf[token.Definition] == r.file {
			sandbox.MarkToken(r.marks, token)
		}
	}
	if r.Variables, err = sandbox.Variables(t.ctx, t.engine, t.roots[0]); err != nil {
		return nil, err
	}
	if cutOff {
		return r, t.explainCutOff(r)
	}
	first := instances[slices.IndexFunc(instances, func(i sandbox.Instance) bool { return i.Key == t.roots[0] })]
	t.summarise(r, Outcome(first.State))
	return r, nil
}

func (t *trial) tell(r *Result, instances []sandbox.Instance, cutOff bool) error {
	s := newStory(t, instances)
	for _, root := range t.roots {
		// The engine may still be adding to an endless history.
		entries, err := t.engine.History(t.ctx, root, engine.HistoryQuery{Limit: 100 * t.MaxSteps})
		if err != nil {
			return err
		}
		for _, entry := range entries {
			s.add(entry)
			if t.fileOf[entry.Definition] == r.file {
				mark(r.marks, entry)
			}
		}
		if cutOff && len(s.lines) > mostToldOfEndless {
			s.lines = append(s.lines[:mostToldOfEndless], "  ...")
			break
		}
	}
	r.Story = append(r.Story, s.lines...)
	return nil
}

func (t *trial) explainCutOff(r *Result) error {
	_, busiest, err := t.countSteps()
	r.Outcome, r.Summary = CutOff, []string{
		fmt.Sprintf("Cut off, since this does not seem to end: %s.", busiest),
		fmt.Sprintf("If a loop needs data to end, give it with --variables or --return. If the run is only long, raise --max-steps (%d).", t.MaxSteps),
	}
	return err
}

func (t *trial) summarise(r *Result, ended Outcome) {
	var headline string
	switch {
	case len(r.Incidents) > 0:
		r.Outcome, headline = Incident, "Stopped at an incident"
	case len(t.tokens) > 0:
		r.Outcome, headline = Waiting, "Still waiting, with nothing left to move it"
	default:
		r.Outcome, headline = ended, strings.ToUpper(string(ended[:1]))+string(ended[1:])
	}
	if passed := t.now.Sub(t.Clock); passed > 0 {
		headline += " after " + sandbox.Span(passed)
	}
	r.Summary = []string{headline + "."}
	for _, line := range sandbox.Describe(t.tokens, t.now) {
		r.Summary = append(r.Summary, "  "+line)
	}
}

func mark(marks map[string]diagram.Mark, entry engine.Entry) {
	change := func(id string, edit func(*diagram.Mark)) {
		m := marks[id]
		edit(&m)
		marks[id] = m
	}
	element, flow := sandbox.Passed(entry)
	for _, id := range []string{element, flow} {
		change(id, func(m *diagram.Mark) { m.Visited = true })
	}
	if entry.Type == api.ElementTerminated && sandbox.IsStep(entry) {
		change(entry.ElementID, func(m *diagram.Mark) { m.Terminated = true })
	}
	if entry.Type == api.ElementCompleted && entry.Undoes != "" {
		change(entry.Undoes, func(m *diagram.Mark) { m.Compensated = true })
	}
}

// SVG draws the diagram that was started, with the path taken.
func (r *Result) SVG() ([]byte, error) {
	drawing, err := diagram.Read(r.file.Name, r.file.Content)
	if err != nil {
		return nil, err
	}
	return drawing.SVG(diagram.Options{Marks: r.marks}), nil
}
