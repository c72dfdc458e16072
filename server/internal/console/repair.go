package console

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// repairView offers the interventions for an element, an instance or a group, and asks to confirm one.
type repairView struct {
	offers
	Title, Message string
	Back           link
	Choices        []choice
	Chosen         choice
	// Count is the number of Noun that Chosen would apply to.
	Count int
	Noun  string
	// Counted keeps a batch to the matches that Count counts.
	Counted string
	// Element, its Instance, Standing and Scopes, and the Rows of its variables are set if the page is for one element.
	Element, Instance engine.Key
	Standing, Scopes  string
	Rows              []editorRow
	// Lapsed is the action that was asked for, if it does not apply.
	Lapsed string
}

// choose lists the offers, and picks the one that was posted or that the address names. It never
// puts another in the place of that; only if none is asked for, it picks the mildest.
func (v *repairView) choose(r *request) {
	wanted := cmp.Or(r.postedAction(), engine.Action(r.Query("action")))
	for _, c := range choices {
		switch {
		case slices.Contains(v.actions, c.Name):
			v.Choices = append(v.Choices, c)
			if c.Name == wanted || wanted == "" && len(v.Choices) == 1 {
				v.Chosen = c
			}
		case c.Name == wanted:
			v.Lapsed = c.Label
		}
	}
}

func backTo(instance engine.Key) link {
	return link{Text: fmt.Sprint("Instance ", instance), Address: instancePath(instance)}
}

func showElementRepair(r *request) (repairView, error) {
	remedies, err := r.engine.Remedies(r.ctx, r.key())
	if err != nil {
		return repairView{}, err
	}
	v := repairView{Title: "Act on " + activeName(remedies.Node), Back: backTo(remedies.Instance), Count: 1, Noun: words(remedies.Node.Kind)}
	if remedies.Incident != nil {
		v.Message = remedies.Incident.Message
	}
	v.addElement(remedies)
	v.choose(r)
	scopes, err := r.engine.Scopes(r.ctx, remedies.Key)
	v.Element, v.Standing, v.Rows = remedies.Key, remedies.Standing(), rowsOf(scopes...)
	v.Instance, v.Scopes = remedies.Instance, keysOf(scopes)
	return v, err
}

func repairElement(r *request) (string, error) {
	instance, notice, err := r.repair(r.key(), r.postedAction())
	return address(instancePath(instance), "done", notice), err
}

// repair applies an action to an element, if that and the edited variables are still as the form showed them.
func (r *request) repair(element engine.Key, action engine.Action) (instance engine.Key, notice string, _ error) {
	remedies, err := r.remediesToApply(element)
	if err != nil {
		return 0, "", err
	}
	var incident engine.Key
	if remedies.Incident != nil {
		incident = remedies.Incident.Key
	} else if action == api.ActionRetry {
		return 0, "", refuse.With(api.InvalidState, "the incident has been resolved meanwhile, and the step now %s", remedies.Standing())
	}
	variables, premise, err := r.editedVariables(element)
	if r.posted.Has("variables") {
		variables, err = r.typedVariables()
	}
	if err != nil {
		return 0, "", err
	}
	premise.Standing = r.posted.Get("standing")
	outcome, err := r.engine.DoIf(r.ctx, premise, r.command(action, element, incident, variables))
	return remedies.Instance, noticeOf(action, outcome), err
}

// remediesToApply finds the element that a form was for.
func (r *request) remediesToApply(element engine.Key) (api.Remedies, error) {
	remedies, err := r.engine.Remedies(r.ctx, element)
	if engine.CodeOf(err) == engine.NotFound {
		err = refuse.NotFound("the step has ended meanwhile")
	}
	return remedies, err
}

func noticeOf(action engine.Action, outcome api.Outcome) string {
	switch {
	case outcome.FailedAgain != nil:
		return failedAgain
	case action == api.ActionRetry:
		return "retry"
	}
	return "apply"
}

func showInstanceRepair(r *request) (repairView, error) {
	remedies, err := r.engine.Remedies(r.ctx, r.key())
	if err != nil {
		return repairView{}, err
	}
	position, err := r.engine.Position(r.ctx, r.key(), 1)
	v := repairView{Title: fmt.Sprintf("Act on %s %d", activeName(remedies.Node), remedies.Key), Back: backTo(remedies.Instance), Count: 1, Noun: "instance"}
	v.actions = slices.DeleteFunc(remedies.Actions, func(a engine.Action) bool {
		return !slices.Contains(api.InstanceActions, a) || a == bpmn.ActionSuspend && position.Suspended
	})
	if position.Suspended {
		v.actions = append(v.actions, api.ActionResume)
	}
	v.choose(r)
	return v, err
}

func repairInstance(r *request) (string, error) {
	outcome, err := r.engine.DoIf(r.ctx, api.Premise{}, r.instanceCommand(r.postedAction(), r.key()))
	return address(instancePath(r.key()), "done", noticeOf(r.postedAction(), outcome)), err
}
