package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func versionsOf(d engine.Deployment) string {
	var versions []string
	for _, definition := range d.Definitions {
		versions = append(versions, fmt.Sprint(definition.ID, definition.Version))
	}
	return strings.Join(versions, " ")
}

func TestVersionsCountChangesAgainstTheLatest(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		a, b, other := et.Process("p", et.Task("a")), et.Process("p", et.Task("b")), et.Process("q")
		et.Equal(t, "first", versionsOf(r.MustDeploy(a, other)), "p1 q1")
		r.MustStart("p", nil)
		et.Equal(t, "unchanged", versionsOf(r.MustDeploy(a, other)), "p1 q1")
		et.Equal(t, "one of two changed", versionsOf(r.MustDeploy(b, other)), "p2 q2")
		r.Reopen()
		et.Equal(t, "version of the running instance", r.Take("a").Version, 1)
		et.Equal(t, "changed back", versionsOf(r.MustDeploy(a)), "p3")
		a.Name = "RENAMED.BPMN"
		et.Equal(t, "renamed", versionsOf(r.MustDeploy(a)), "p4")
		et.Equal(t, "chosen version", et.Must(r.Start(t.Context(), engine.NewInstance{ProcessID: "p", Version: 2}))(t).Version, 2)
	})
}

func TestOneBadFileRefusesTheWholeDeployment(t *testing.T) {
	r := et.Open(t, engine.Config{})
	twin := et.Process("good")
	twin.Name = "twin.bpmn"
	bound := et.Step{ID: "call", XML: `<callActivity id="call"><extensionElements><zeebe:calledElement processId="absent" bindingType="deployment"/></extensionElements></callActivity>`}
	for want, bad := range map[string]engine.Resource{
		"has no job type":                       et.Process("bad", et.Step{ID: "a", XML: `<serviceTask id="a"/>`}),
		"same id as a process in good.bpmn":     twin,
		`"absent" from the same deployment`:     et.Process("bad", bound),
		"evaluated at deployment":               et.Process("bad", et.Timer("start", "=interval")),
		"but the limit is 255":                  et.Process(strings.Repeat("x", 300)),
		"notes.txt: error: cannot be deployed":  {Name: "notes.txt"},
		`a.form: error: has no "id"`:            {Name: "a.form", Content: []byte("\uFEFF{}")},
		"a.form: error: is not a form as Camun": {Name: "a.form", Content: []byte("{")},
	} {
		_, err := r.Deploy(t.Context(), et.Process("good"), bad)
		if _, ok := errors.AsType[*engine.DeployError](err); !ok || engine.CodeOf(err) != engine.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got: %v", want, err)
		}
	}
	_, err := r.Start(t.Context(), engine.NewInstance{ProcessID: "good"})
	et.Equal(t, "code for the good process", engine.CodeOf(err), engine.NotFound)
}
