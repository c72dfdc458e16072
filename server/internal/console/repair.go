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
	// StartedBefore keeps a batch to the instances that there were at the count. It is in Unix milliseconds.
	StartedBefore int64
}

// choose lists the offers, and picks the one that was posted, the one in the address, or the mildest.
func (v *repairView) choose(r *request) {
	wanted := cmp.Or(r.postedAction(), engine.Action(r.Query("action")))
	for _, c := range choices {
		if slices.Contains(v.actions, c.Name) {
			v.Choices = append(v.Choices, c)
			if len(v.Choices) == 1 || c.Name == wanted {
				v.Chosen = c
			}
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
	return v, nil
}

func repairElement(r *request) (string, error) {
	remedies, err := r.engine.Remedies(r.ctx, r.key())
	if err != nil {
		return "", err
	}
	if r.postedAction() == api.ActionRetry && remedies.Incident == nil {
		return "", refuse.Invalid("the incident has been resolved meanwhile")
	}
	command, err := r.command(r.postedAction(), remedies.Key, cmp.Or(remedies.Incident, &api.TokenIncident{}).Key)
	if err != nil {
		return "", err
	}
	if err := r.engine.Do(r.ctx, command); err != nil {
		return "", err
	}
	notice := "apply"
	if r.postedAction() == api.ActionRetry {
		notice = r.noticeAfterRetry(remedies.Key, notice)
	}
	return address(instancePath(remedies.Instance), "done", notice), nil
}

func showInstanceRepair(r *request) (repairView, error) {
	remedies, err := r.engine.Remedies(r.ctx, r.key())
	if err != nil {
		return repairView{}, err
	}
	position, err := r.engine.Position(r.ctx, r.key(), 0)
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
	return address(instancePath(r.key()), "done", "apply"), r.engine.Do(r.ctx, r.instanceCommand(r.postedAction(), r.key()))
}
