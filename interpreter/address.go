package interpreter

import "github.com/belay-bpmn/belay/internal/state"

// Addressed is a command that names, by a key, the instance that it is for.
type Addressed interface {
	Command
	address() state.Key
}

// Address is the key that a command names.
func Address(command Addressed) state.Key { return command.address() }

func (c Cancel) address() state.Key            { return c.Instance }
func (c Trigger) address() state.Key           { return c.Subscription }
func (c SetVariables) address() state.Key      { return c.Element }
func (c ActivateJob) address() state.Key       { return c.Job }
func (c ReleaseJob) address() state.Key        { return c.Job }
func (c CompleteJob) address() state.Key       { return c.Job }
func (c FailJob) address() state.Key           { return c.Job }
func (c ThrowError) address() state.Key        { return c.Job }
func (c UpdateJob) address() state.Key         { return c.Job }
func (c ResolveIncident) address() state.Key   { return c.Incident }
func (c RetryIncident) address() state.Key     { return c.Incident }
func (c Intervene) address() state.Key         { return c.Element }
func (c InterveneInstance) address() state.Key { return c.Instance }
func (c ReportFailure) address() state.Key     { return c.Element }
func (c AssignTask) address() state.Key        { return c.Task }
func (c UpdateTask) address() state.Key        { return c.Task }
func (c CompleteTask) address() state.Key      { return c.Task }
func (c StartTask) address() state.Key         { return c.Task }
func (c ActivateAdHoc) address() state.Key     { return c.Element }
func (c Modify) address() state.Key            { return c.Instance }
func (c Migrate) address() state.Key           { return c.Instance }
