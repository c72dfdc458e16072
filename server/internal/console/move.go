package console

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
)

// moveView has a person choose where a token goes, and confirm that.
type moveView struct {
	api.Token
	Back    link
	Picture picture
	// To is nil until it has been chosen.
	To *bpmn.Node
}

func showMove(r *request) (v moveView, err error) {
	remedies, err := r.engine.Remedies(r.ctx, r.key())
	if err != nil {
		return v, err
	}
	if remedies.Key == remedies.Instance {
		return v, refuse.Invalid("a process instance is no token; choose one of its steps")
	}
	m, err := r.model(remedies.Definition)
	if err != nil {
		return v, err
	}
	v = moveView{Token: remedies.Token, Back: backTo(remedies.Instance)}
	places := pane{planeParameter: "plane", around: v.Node.ID, link: func(to *bpmn.Node) string {
		if !interpreter.TakesTokens(to) {
			return ""
		}
		return r.Here("to", to.ID)
	}}
	if to := m.Nodes[r.Query("to")]; to != nil && interpreter.TakesTokens(to) {
		v.To, places.selected = to, to.ID
	}
	v.Picture = r.drawPane(m, map[string]diagram.Mark{v.Node.ID: {Active: 1}}, []symbol{{"play", "active", "The token"}}, places)
	return v, nil
}

func moveToken(r *request) (string, error) {
	remedies, err := r.remediesToApply(r.key())
	if err != nil {
		return "", err
	}
	variables, err := r.typedVariables()
	if err != nil {
		return "", err
	}
	to := api.Activation{ElementID: r.Query("to"), Variables: []api.ScopedVariables{{Variables: variables}}}
	command := engine.Modify{Instance: remedies.Instance, Move: []api.Move{{From: api.Selection{Element: remedies.Key}, To: to}}, Actor: r.Actor}
	_, err = r.engine.DoIf(r.ctx, api.Premise{Element: remedies.Key, Standing: r.posted.Get("standing")}, command)
	return address(instancePath(remedies.Instance), "done", "move"), err
}
