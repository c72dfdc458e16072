package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// evaluation is a decision that was evaluated, with those that it required.
type evaluation struct {
	key engine.Key
	api.DecisionReport
}

func readDecide(f *fields, subject *node) action {
	request := engine.DecisionRequest{ID: f.text(subject), Variables: f.variables(f.get("variables"))}
	return func(r *run) error {
		result, err := r.engine.EvaluateDecision(r.ctx, request)
		if err == nil {
			r.decided = append(r.decided, evaluation{result.Key, result.DecisionReport})
		}
		return err
	}
}

// evaluations lists those of steps and of business rule tasks, oldest first.
func (r *run) evaluations() ([]evaluation, error) {
	found, err := sandbox.Matching(r.ctx, r.engine.SearchDecisionInstances)
	all := slices.Clone(r.decided)
	for _, instance := range found {
		report, unreadable := api.ParseDecisionReport(instance.Report)
		all, err = append(all, evaluation{instance.Key, report}), cmp.Or(err, unreadable)
	}
	slices.SortFunc(all, func(a, b evaluation) int { return cmp.Compare(a.key, b.key) })
	return all, err
}

func expectDecision(reader *reader, n *node) check {
	f := reader.fields(n, "id")
	defer f.done("decision")
	which, nth, verify := f.pattern("id", "name"), max(f.count(f.get("nth")), 1), f.decisionOutcome()
	return func(r *run, _ string) error {
		evaluations, err := r.evaluations()
		var seen []string
		matches := 0
		for _, e := range evaluations {
			for _, d := range e.Decisions {
				if seen = append(seen, d.ID); !which.matches(record{{"id", d.ID}, {"name", d.Name}}) {
					continue
				}
				if matches++; matches == nth && e.FailedDecisionID == d.ID {
					return fmt.Errorf("the decision %s failed: %s", d.ID, e.Failure)
				} else if matches == nth {
					return cmp.Or(err, verify(d))
				}
			}
		}
		return cmp.Or(err, fmt.Errorf("expected evaluation %d of the decision %s, but only these were evaluated: %s", nth, which, shown(seen)))
	}
}

func (f *fields) decisionOutcome() func(api.EvaluatedDecision) error {
	output, matched, notMatched, none := f.get("output"), each(f.get("matched"), f.count), each(f.get("notMatched"), f.count), f.flag(f.get("noneMatched"))
	return func(d api.EvaluatedDecision) error {
		var rules []int
		for _, rule := range d.Rules {
			rules = append(rules, rule.Index)
		}
		has := func(rule int) bool { return slices.Contains(rules, rule) }
		switch {
		case output != nil && !sameJSON(output.appendJSON(nil), d.Output):
			return fmt.Errorf("the output of %s differs\n  expected: %.2000s\n  found:    %.2000s", d.ID, output.appendJSON(nil), d.Output)
		case slices.ContainsFunc(matched, func(rule int) bool { return !has(rule) }):
			return differs("other rules of "+d.ID+" matched", matched, rules)
		case slices.ContainsFunc(notMatched, has):
			return fmt.Errorf("expected the rules %s of %s not to match, but %s did", shown(notMatched), d.ID, shown(rules))
		case none && len(rules) > 0:
			return fmt.Errorf("expected no rule of %s to match, but %s did", d.ID, shown(rules))
		}
		return nil
	}
}
