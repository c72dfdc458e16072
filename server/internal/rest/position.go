package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/wire"
)

func (a *service) position(c echo.Context) error {
	instance, err := pathKey(c)
	if err != nil {
		return err
	}
	limit, err := limitParameter(c)
	if err != nil {
		return err
	}
	found, err := a.engine.Position(c.Request().Context(), instance, limit)
	if err == nil && len(found.Tokens) == 0 {
		// It has ended, or never was.
		_, err = a.engine.ProcessInstance(c.Request().Context(), instance)
	}
	if err != nil {
		return err
	}
	return reply(c, wire.Position{Tokens: convert(found.Tokens, tokenOf), More: found.More, Suspended: found.Suspended})
}

func tokenOf(t api.Token) wire.Token {
	view := wire.Token{
		Key: key(t.Key), Scope: key(t.Scope), Instance: key(t.Instance), Definition: key(t.Definition),
		ElementID: t.Node.ID, Name: t.Node.Name, Kind: t.Node.Kind, IsWrapper: t.IsWrapper, Children: t.Children, Joining: t.Joining,
		Waits: convert(t.Waits, func(w api.Wait) wire.Wait {
			return wire.Wait{Kind: w.Kind.String(), EventID: w.EventID, Name: w.Name, CorrelationKey: w.CorrelationKey, Due: dateOf(w.Due)}
		}),
	}
	if j := t.Job; j != nil {
		view.Job = &wire.TokenJob{
			Key: key(j.Key), Type: j.Type, Kind: j.Kind.String(), State: j.State.String(),
			Retries: j.Retries, Worker: j.Worker, ReservedFor: j.ReservedFor, Until: dateOf(j.Until), Held: j.Held,
		}
	}
	if task := t.Task; task != nil {
		view.Task = &wire.TokenTask{Key: key(task.Key), State: task.State, Assignee: task.Assignee, Started: task.Started}
	}
	if i := t.Incident; i != nil {
		view.Incident = &wire.TokenIncident{Key: key(i.Key), Kind: i.Kind, Type: i.Type, Message: i.Message}
	}
	return view
}
