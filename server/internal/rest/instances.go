package rest

import (
	"cmp"
	"context"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

func newInstanceOf(r *wire.Creation) (engine.NewInstance, error) {
	n := engine.NewInstance{
		ProcessID: r.ProcessID, Version: r.Version, Definition: r.Definition.Given(),
		Variables: r.Variables, Tags: r.Tags, BusinessID: r.BusinessID,
	}
	for _, instruction := range r.StartInstructions {
		n.StartBefore = append(n.StartBefore, instruction.ElementID)
	}
	const terminate = "TERMINATE_PROCESS_INSTANCE"
	for _, instruction := range r.RuntimeInstructions {
		if cmp.Or(instruction.Type, terminate) != terminate {
			return n, refuse.Invalid("the runtime instruction %.100q is unknown; expected %s", instruction.Type, terminate)
		}
		n.TerminateAfter = append(n.TerminateAfter, instruction.AfterElementID)
	}
	return n, nil
}

func instanceResultOf(r engine.Result) wire.InstanceResult {
	return wire.InstanceResult{Key: key(r.Key), Definition: key(r.Definition), ProcessID: r.ProcessID, Version: r.Version, Variables: r.Variables}
}

type createdInstance struct {
	wire.InstanceResult
	Tenant     tenant   `json:"tenantId"`
	Tags       []string `json:"tags"`
	BusinessID optional `json:"businessId"`
}

func (a *service) createInstance(c echo.Context) error {
	var request wire.Creation
	if err := a.read(c, &request); err != nil {
		return err
	}
	n, err := newInstanceOf(&request)
	if err != nil {
		return err
	}
	n.IdempotencyKey = c.Request().Header.Get("Idempotency-Key")
	var result engine.Result
	if request.AwaitCompletion {
		result, err = a.run(c.Request().Context(), n, &request)
	} else {
		result.Instance, err = a.engine.Start(c.Request().Context(), n)
	}
	if err != nil {
		p := a.problemOf(err, c)
		p.Started = key(result.Key)
		return sendProblem(c, p)
	}
	return reply(c, &createdInstance{InstanceResult: instanceResultOf(result), Tags: n.Tags, BusinessID: optional(n.BusinessID)})
}

func (a *service) run(ctx context.Context, n engine.NewInstance, request *wire.Creation) (engine.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, camunda.RequestTimeout(int64(request.RequestTimeout)))
	defer cancel()
	result, err := a.engine.Run(ctx, n)
	result.Variables = camunda.Fetch(result.Variables, request.FetchVariables)
	return result, err
}

type cancellation struct{ referenced }

func (cancellation) command(instance engine.Key, actor string) (engine.Command, error) {
	return engine.Cancel{Instance: instance, Actor: actor}, nil
}

type variableUpdate struct {
	referenced
	Variables *engine.Variables `json:"variables"`
	Local     bool              `json:"local"`
}

func (r variableUpdate) command(element engine.Key, _ string) (engine.Command, error) {
	if r.Variables == nil {
		return nil, missing("variables")
	}
	return engine.SetVariables{Element: element, Variables: *r.Variables, Local: r.Local}, nil
}

type adHocElement struct {
	ElementID string           `json:"elementId"`
	Variables engine.Variables `json:"variables"`
}

func (e adHocElement) activation() api.AdHocActivation { return api.AdHocActivation(e) }

type adHocActivation struct {
	Elements        []adHocElement `json:"elements"`
	CancelRemaining bool           `json:"cancelRemainingInstances"`
}

func (r adHocActivation) command(element engine.Key, _ string) (engine.Command, error) {
	return engine.ActivateAdHoc{Element: element, Activate: convert(r.Elements, adHocElement.activation), CancelRemaining: r.CancelRemaining}, nil
}

func (a *service) result(c echo.Context) error {
	instance, err := pathKey(c)
	if err != nil {
		return err
	}
	timeout, err := count("requestTimeout", c.QueryParam("requestTimeout"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), camunda.RequestTimeout(int64(timeout)))
	defer cancel()
	result, err := a.engine.Await(ctx, instance)
	if err != nil {
		return err
	}
	return reply(c, instanceResultOf(result))
}

type instanceReference struct {
	Key        key `json:"processInstanceKey"`
	Definition key `json:"processDefinitionKey"`
}
