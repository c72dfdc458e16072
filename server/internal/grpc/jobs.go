package grpc

import (
	"context"
	"strings"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
)

func (g *gateway) CompleteJob(ctx context.Context, request *pb.CompleteJobRequest) (*pb.CompleteJobResponse, error) {
	var r reader
	command := engine.CompleteJob{Job: engine.Key(request.JobKey), Variables: r.variables(request.Variables)}
	if newer := r.newer(request, completionSchema); newer != nil {
		r.jobResult(newer.message(completionResult), &command)
	}
	return &pb.CompleteJobResponse{}, g.do(ctx, &r, command)
}

const completionResult = 3

var completionSchema = schema{completionResult: delimited}

// jobResult reads the answer of a task listener or of an ad-hoc subprocess's worker.
func (r *reader) jobResult(data []byte, command *engine.CompleteJob) {
	const denied, corrections, deniedReason, kind, activate, fulfilled, cancelRemaining = 1, 2, 3, 4, 5, 6, 7
	result := r.parse("JobResult", data, schema{
		denied: varint, corrections: delimited, deniedReason: delimited, kind: delimited, activate: delimited, fulfilled: varint, cancelRemaining: varint,
	})
	if name := result.text(kind); name != "" && !strings.EqualFold(name, "userTask") && !strings.EqualFold(name, "adHocSubProcess") {
		r.fail(refuse.Invalid("the type of a job's result must be userTask or adHocSubProcess, but is %q", name))
	}
	command.Denied, command.DeniedReason = result.flag(denied), result.text(deniedReason)
	command.Corrections = r.corrections(result.message(corrections))
	command.Fulfilled, command.CancelRemaining = result.flag(fulfilled), result.flag(cancelRemaining)
	for _, data := range result.messages(activate) {
		const elementID, variables = 1, 2
		element := r.parse("JobResultActivateElement", data, schema{elementID: delimited, variables: delimited})
		command.Activate = append(command.Activate, api.AdHocActivation{ElementID: element.text(elementID), Variables: r.variables(element.text(variables))})
	}
}

func (r *reader) corrections(data []byte) (changes api.TaskChanges) {
	const assignee, due, followUp, users, groups, priority = 1, 2, 3, 4, 5, 6
	given := r.parse("JobResultCorrections", data, schema{
		assignee: delimited, due: delimited, followUp: delimited, users: delimited, groups: delimited, priority: varint,
	})
	if given.has(assignee) {
		changes.Assignee = new(given.text(assignee))
	}
	if given.has(due) {
		changes.DueDate = r.date("dueDate", given.text(due))
	}
	if given.has(followUp) {
		changes.FollowUpDate = r.date("followUpDate", given.text(followUp))
	}
	if given.has(users) {
		changes.CandidateUsers = r.stringList(given.message(users))
	}
	if given.has(groups) {
		changes.CandidateGroups = r.stringList(given.message(groups))
	}
	if given.has(priority) {
		changes.Priority = new(int(given.integer(priority)))
	}
	return changes
}

func (r *reader) stringList(data []byte) *[]string {
	const values = 1
	return new(r.parse("StringList", data, schema{values: delimited}).texts(values))
}

// date gives the zero time, which clears the date, for an empty text.
func (r *reader) date(name, text string) *time.Time {
	date, err := wire.ParseDate(text)
	if err != nil {
		r.fail(refuse.Invalid("%s: %v", name, err))
	}
	return new(date.Time())
}

func (g *gateway) FailJob(ctx context.Context, request *pb.FailJobRequest) (*pb.FailJobResponse, error) {
	var r reader
	r.newer(request, nil)
	return &pb.FailJobResponse{}, g.do(ctx, &r, engine.FailJob{
		Job: engine.Key(request.JobKey), Retries: int(request.Retries), Message: request.ErrorMessage,
		Backoff: wire.Millis(request.RetryBackOff).Duration(), Variables: r.variables(request.Variables),
	})
}

func (g *gateway) ThrowError(ctx context.Context, request *pb.ThrowErrorRequest) (*pb.ThrowErrorResponse, error) {
	var r reader
	r.newer(request, nil)
	return &pb.ThrowErrorResponse{}, g.do(ctx, &r, engine.ThrowError{
		Job: engine.Key(request.JobKey), Code: request.ErrorCode, Message: request.ErrorMessage, Variables: r.variables(request.Variables),
	})
}

func (g *gateway) UpdateJobRetries(ctx context.Context, request *pb.UpdateJobRetriesRequest) (*pb.UpdateJobRetriesResponse, error) {
	const operationReference = 3
	var r reader
	r.newer(request, schema{operationReference: varint})
	return &pb.UpdateJobRetriesResponse{}, g.do(ctx, &r, engine.UpdateJob{Job: engine.Key(request.JobKey), Retries: new(int(request.Retries))})
}

func (g *gateway) UpdateJobTimeout(ctx context.Context, request *pb.UpdateJobTimeoutRequest) (*pb.UpdateJobTimeoutResponse, error) {
	const operationReference = 3
	var r reader
	r.newer(request, schema{operationReference: varint})
	timeout := wire.Millis(request.Timeout).Duration()
	return &pb.UpdateJobTimeoutResponse{}, g.do(ctx, &r, engine.UpdateJob{Job: engine.Key(request.JobKey), Timeout: &timeout})
}
