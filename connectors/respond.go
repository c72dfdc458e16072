package connectors

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/rest"
	"github.com/belay-bpmn/belay/engine"
)

// Response stands in for what a REST call would have got.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Answer gives the command by which the REST connector would answer a job after this response,
// by the task's result and error expressions. It calls nothing and needs no Start, so it is for tests.
func Answer(ctx context.Context, e *engine.Engine, job engine.Key, r Response) (engine.Command, error) {
	found, err := e.Job(ctx, job)
	if err != nil {
		return nil, err
	}
	if found.Type != bpmn.RESTConnector {
		return nil, fmt.Errorf("only the job of a REST connector takes a response, but this one has the type %q", found.Type)
	}
	inputs, _, err := e.VisibleVariables(ctx, found.ElementKey, rest.Inputs...)
	if err != nil {
		return nil, err
	}
	now, err := e.Now(ctx)
	if err != nil {
		return nil, err
	}
	c := prepare(e, Config{})
	t, err := c.newTask(ctx, &engine.ActivatedJob{
		Key: job, Type: found.Type, Kind: api.ElementJob, Definition: found.DefinitionKey, ProcessID: found.ProcessID, Instance: found.InstanceKey,
		Element: found.ElementKey, ElementID: found.ElementID, Retries: found.Retries, Headers: found.Headers, Variables: inputs,
	}, now)
	if err != nil {
		return nil, err
	}
	if t.Settings.Fault != "" {
		return t.Incident(fmt.Errorf("the connector %s", t.Settings.Fault)), nil
	}
	return t.Answer(c.rest.Read(ctx, &rest.Call{Job: &t.Job, Inputs: t.inputs}, &http.Response{
		StatusCode: r.Status, Status: fmt.Sprint(r.Status, " ", http.StatusText(r.Status)), Header: r.Header, Body: io.NopCloser(bytes.NewReader(r.Body)),
	})), nil
}
