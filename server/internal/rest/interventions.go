package rest

import (
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

type intervention wire.Intervention

func (r intervention) command(element engine.Key, actor string) (engine.Command, error) {
	return engine.Intervene{
		Element: element, Action: r.Action, Variables: r.Variables,
		Assignee: r.Assignee, CandidateGroups: r.CandidateGroups, CandidateUsers: r.CandidateUsers,
		ErrorCode: r.ErrorCode, Skipped: r.Skipped, Actor: actor, Reason: r.Reason,
	}, nil
}

type instanceIntervention struct {
	Action engine.Action `json:"action"`
	Reason string        `json:"reason"`
}

func (r instanceIntervention) command(instance engine.Key, actor string) (engine.Command, error) {
	return engine.InterveneInstance{Instance: instance, Action: r.Action, Actor: actor, Reason: r.Reason}, nil
}

type failureReport struct {
	Message string             `json:"message"`
	Kind    engine.FailureKind `json:"kind"`
}

func (r failureReport) command(element engine.Key, actor string) (engine.Command, error) {
	if r.Message == "" {
		return nil, missing("message")
	}
	return engine.ReportFailure{Element: element, Kind: r.Kind, Message: r.Message, Actor: actor}, nil
}

type retry wire.Retry

func (r retry) command(incident engine.Key, actor string) (engine.Command, error) {
	return engine.RetryIncident{Incident: incident, Variables: r.Variables, Retries: int(r.Retries), Actor: actor, Reason: r.Reason}, nil
}
