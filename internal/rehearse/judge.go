package rehearse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// outcome is what a rehearsal says of one instance.
type outcome struct {
	verdict Verdict
	// what is the same for all instances of a group, and detail is this instance's own.
	what, detail string
	// where is the step that it is about, if any, until compare has made draw of it.
	where *visit
	draw  func() drawing
}

// drawing is a step in the recorded run and in the replay.
type drawing struct {
	elementID     string
	before, after sketch
}

// text describes a group by this outcome.
func (o outcome) text() string {
	if o.detail == "" {
		return o.what
	}
	return o.what + ": " + excerpt.Clip(300, o.detail)
}

// keptEvents is the length up to which a replay is kept until it is known whether it is drawn. A whole page of them is kept.
const keptEvents = 500

func unknown(err error) outcome { return outcome{verdict: Unknown, what: err.Error()} }

var (
	errRandom     = errors.New("random number() is called, whose values are not recorded")
	errUnrepeated = errors.New("the history does not hold all that decided the course: even the deployed diagram runs otherwise with it")
)

// judge blames a difference on the change only if the instance, replayed without it, is as it was recorded.
func (s *stage) judge(ctx context.Context, p *past) (outcome, error) {
	changed := s.newReplay(ctx, p, s.change)
	o := changed.run(changed.world).compare()
	if o.verdict == Same || isSourceError(changed.err) {
		return o, changed.err
	}
	unchanged := s.newReplay(ctx, p, &change{})
	if unchanged.run(unchanged.world).compare().verdict != Same && !changed.chance.guessed {
		o = unknown(errUnrepeated)
	}
	if isSourceError(unchanged.err) {
		return o, unchanged.err
	}
	return o, nil
}

func isSourceError(err error) bool {
	_, is := errors.AsType[sourceError](err)
	return is
}

func (r *replay) compare() outcome {
	if r.chance.guessed {
		return unknown(errRandom)
	}
	gained, lost := r.beyond(r.past.course), r.past.beyond(r.course)
	o := r.trouble(gained)
	if o.verdict == "" {
		o = r.difference(gained, lost)
	}
	if where, text := o.where, o.text(); where != nil {
		o.where, o.draw = nil, func() drawing { return drawing{where.node.ID, r.past.sketch(where, ""), r.sketch(where, text)} }
		if len(r.events)+len(r.past.events) > keptEvents {
			drawn := o.draw()
			o.draw = func() drawing { return drawn }
		}
	}
	return o
}

func first(events []event, intents ...state.Intent) *event {
	if at := slices.IndexFunc(events, func(e event) bool { return slices.Contains(intents, e.intent) }); at >= 0 {
		return &events[at]
	}
	return nil
}

// trouble is a new failure, or what has kept the replay from its end.
func (r *replay) trouble(gained []event) outcome {
	if e := first(gained, state.Noted, state.IncidentCreated); e != nil {
		kind := "failure"
		if slices.ContainsFunc(gained, func(o event) bool { return o.visit == e.visit && o.intent == state.IncidentCreated }) {
			kind = "incident"
		}
		return outcome{verdict: Failed, what: fmt.Sprintf("%s at %s", kind, e.visit), detail: e.message, where: e.visit}
	}
	switch {
	case r.err != nil:
		return unknown(r.err)
	case r.refusal != nil:
		return outcome{verdict: Failed, what: withoutKeys(r.refusal)}
	case r.unanswered == nil:
		return outcome{}
	}
	what := fmt.Sprintf("%s has no recorded answer", r.unanswered)
	if job := r.unanswered.element.Job; job != nil && job.Event != "" {
		what = fmt.Sprintf("the listener %q of %s", job.Type, what)
	} else if e := first(gained, state.ElementActivated); e != nil && e.visit == r.unanswered {
		what = turn(e.visit) + ", which has no recorded answer"
	} else if e != nil {
		what = turn(e.visit) + ", and " + what
	}
	return outcome{verdict: Unknown, what: what, where: r.unanswered}
}

func (r *replay) difference(gained, lost []event) outcome {
	changed := func(v *visit, format string) outcome {
		return outcome{verdict: Changed, what: fmt.Sprintf(format, v), where: v}
	}
	if e := first(gained, state.ElementActivated); e != nil {
		return outcome{verdict: Changed, what: turn(e.visit), where: e.visit}
	}
	for _, kind := range []struct {
		event  *event
		format string
	}{
		{first(lost, state.IncidentCreated), "they no longer have an incident at %s"},
		{first(lost, state.Noted), "they no longer fail at %s"},
		{first(gained, state.ElementTerminated), "%s is now terminated"},
		{first(lost, state.ElementActivated), "they no longer reach %s"},
		{first(gained, state.ElementCompleted), "%s now completes"},
		{first(lost, state.ElementCompleted, state.ElementTerminated), "%s no longer ends"},
		{first(gained, state.JobCreated), "%s has a further job"},
		{first(lost, state.JobCreated), "%s has a job less"},
	} {
		if kind.event != nil {
			return changed(kind.event.visit, kind.format)
		}
	}
	for _, v := range r.instances {
		if name, detail := otherVariable(r.past.at[v.place].element, v.element); name != "" {
			return outcome{verdict: Changed, what: fmt.Sprintf("the variable %q ends otherwise", name), detail: detail, where: v}
		}
	}
	return outcome{verdict: Same}
}

// turn says how a token has come to a step that it did not reach before.
func turn(v *visit) string {
	if flow := v.node.Process.Flows[v.element.Via]; flow != nil && len(flow.Source.Outgoing) > 1 {
		return fmt.Sprintf("at %q they now take %s", label(flow.Source), v)
	}
	return fmt.Sprintf("they now reach %s", v)
}

func (v *visit) String() string { return fmt.Sprintf("%q", label(v.node)) }

// label is an element's name on one line, or else its id.
func label(node *bpmn.Node) string {
	return cmp.Or(strings.Join(strings.Fields(node.Name), " "), node.ID)
}

// otherVariable names the first variable in which two process instances differ.
func otherVariable(then, now *state.Element) (name, detail string) {
	for _, e := range []*state.Element{now, then} {
		for v := range e.OwnVariables() {
			if a, b := valueIn(then, v.Name), valueIn(now, v.Name); !v.Hidden && !isEqual(a, b) {
				return v.Name, fmt.Sprintf("%.100s instead of %.100s", b, a)
			}
		}
	}
	return "", ""
}

func valueIn(e *state.Element, name string) []byte {
	if v := e.Local(name); v != nil {
		return v.JSON()
	}
	return []byte("nothing")
}

// isEqual overlooks the order of an object's members.
func isEqual(a, b []byte) bool {
	if bytes.Equal(a, b) || len(a) != len(b) {
		return len(a) == len(b)
	}
	x, y := jsontext.Value(bytes.Clone(a)), jsontext.Value(bytes.Clone(b))
	return x.Format(jsontext.ReorderRawObjects(true)) == nil && y.Format(jsontext.ReorderRawObjects(true)) == nil && bytes.Equal(x, y)
}

var instanceKey = regexp.MustCompile(`instance \d+`)

// withoutKeys lets the same refusal of many instances make one group.
func withoutKeys(refusal error) string {
	return instanceKey.ReplaceAllString(refusal.Error(), "instance")
}

// obstacle gives what would keep the running parts of a recorded instance from an automatic migration to the changed processes, if anything.
func (s *stage) obstacle(p *past) (isRunning bool, obstacle string) {
	migrator := s.newInterpreter(newWorld(s.library, s.change, &past{}), &chance{past: p})
	for _, v := range p.instances {
		instance, target := v.element, s.change.processes[v.element.ID]
		if instance.Ended() || target == nil {
			continue
		}
		isRunning = true
		forecast, err := migrator.Forecast(p.state, api.Migrate{Instance: instance.Key, Definition: target.Key, Automatic: true}, s.horizon)
		switch {
		case err != nil:
			return true, "are refused: " + withoutKeys(err)
		case len(forecast.Obstacles) == 0:
		case forecast.Obstacles[0].Kind == api.Unmapped:
			return true, waitAtMissing(instance.Node.Process.Nodes[forecast.Obstacles[0].ElementID], target.Process)
		default:
			return true, "are refused: " + forecast.Obstacles[0].Text
		}
	}
	return isRunning, ""
}

// waitAtMissing does not call a step gone that its author still sees in the diagram.
func waitAtMissing(missing *bpmn.Node, changed *bpmn.Process) string {
	for _, node := range changed.Nodes {
		if label(node) == label(missing) {
			return fmt.Sprintf("wait at %q, whose id is no longer %q", label(missing), missing.ID)
		}
	}
	return fmt.Sprintf("wait at %q, which is gone", label(missing))
}
