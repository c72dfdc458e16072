package grpc

import (
	"math"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

// ActivateJobs is a long poll. It sends one batch, or none.
func (g *gateway) ActivateJobs(request *pb.ActivateJobsRequest, stream pb.Gateway_ActivateJobsServer) error {
	const tenantFilter = 8 // with one tenant, both filters give the same
	r := reader{g.checkSize(request)}
	r.newer(request, schema{tenantFilter: varint})
	r.tenant(request.TenantIds...)
	if r.err != nil {
		return r.err
	}
	place := g.Answers.Place()
	defer place.Leave()
	jobs, err := camunda.ActivateJobs(stream.Context(), g.engine, place, engine.JobRequest{
		Type: request.Type, Worker: request.Worker, Timeout: wire.Millis(request.Timeout).Duration(),
		Max: int(request.MaxJobsToActivate), Fetch: request.FetchVariable,
	}, camunda.LongPoll(request.RequestTimeout))
	if len(jobs) == 0 {
		return err
	}
	response := &pb.ActivateJobsResponse{Jobs: make([]*pb.ActivatedJob, len(jobs))}
	for i, job := range jobs {
		response.Jobs[i] = activatedJob(job)
	}
	if err = g.newJobSender(stream, func() bool { return true }).send(response); err != nil {
		g.engine.ReleaseJobs(jobs...)
	}
	return err
}

// StreamActivatedJobs pushes jobs for as long as the worker stays, and no faster than it answers them.
func (g *gateway) StreamActivatedJobs(request *pb.StreamActivatedJobsRequest, stream pb.Gateway_StreamActivatedJobsServer) error {
	const tenantFilter = 7
	r := reader{g.checkSize(request)}
	r.newer(request, schema{tenantFilter: varint})
	r.tenant(request.TenantIds...)
	if r.err != nil {
		return r.err
	}
	// A busy worker stops reading, for as long as its jobs take.
	sender := g.newJobSender(stream, g.engine.StreamsAreFull)
	// The headers tell the worker that its stream is open, even if there is no job.
	if err := stream.SendHeader(nil); err != nil {
		return err
	}
	wanted := engine.JobRequest{Type: request.Type, Worker: request.Worker, Timeout: wire.Millis(request.Timeout).Duration(), Fetch: request.FetchVariable}
	return g.engine.StreamJobs(stream.Context(), wanted, func(job *engine.ActivatedJob) error { return sender.send(activatedJob(job)) })
}

func activatedJob(job *engine.ActivatedJob) *pb.ActivatedJob {
	const userTask, kind, listenerEventType, tags = 15, 16, 17, 18
	var newer encoded
	if job.Task != nil {
		newer = newer.message(userTask, userTaskProperties(job))
	}
	newer = newer.integer(kind, jobKinds[job.Kind]).integer(listenerEventType, listenerEvents[job.Event.APIName()]).text(tags, job.Tags...)
	return extend(&pb.ActivatedJob{
		Key: int64(job.Key), Type: job.Type, ProcessInstanceKey: int64(job.Instance),
		BpmnProcessId: job.ProcessID, ProcessDefinitionVersion: int32(job.Version), ProcessDefinitionKey: int64(job.Definition),
		ElementId: job.ElementID, ElementInstanceKey: int64(job.Element), CustomHeaders: headersJSON(job.Headers),
		Worker: job.Worker, Retries: int32(min(job.Retries, math.MaxInt32)), Deadline: job.Deadline.UnixMilli(), Variables: string(job.Variables.JSON()), TenantId: wire.DefaultTenant,
	}, newer)
}

// headersJSON is never empty, since clients fail a job whose headers are not JSON.
func headersJSON(headers map[string]string) string {
	if len(headers) == 0 {
		return "{}"
	}
	// Only invalid UTF-8 could fail, and that is replaced.
	text, _ := json.Marshal(headers, jsontext.AllowInvalidUTF8(true))
	return string(text)
}

var jobKinds = [...]int64{api.ElementJob: 0, api.ExecutionListenerJob: 1, api.TaskListenerJob: 2, api.AdHocJob: 3}

// A number of listenerEvents is always sent, because an absent field would read as ASSIGNING.
var listenerEvents = map[string]int64{
	"ASSIGNING": 0, "CANCELING": 1, "COMPLETING": 2, "CREATING": 3, "END": 4, "START": 5, "UNSPECIFIED": 6, "UPDATING": 7,
	"CANCEL": 6, // the protocol of 8.9 has no name for it
}

func userTaskProperties(job *engine.ActivatedJob) (w encoded) {
	const action, assignee, groups, users, changed, due, followUp, formKey, priority, taskKey = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	task := job.Task
	w = w.text(action, task.Action).text(assignee, task.Assignee).text(groups, task.CandidateGroups...).text(users, task.CandidateUsers...)
	w = w.text(changed, task.Changed...).text(due, dateText(task.DueDate)).text(followUp, dateText(task.FollowUpDate))
	if task.FormKey != 0 {
		w = w.integer(formKey, int64(task.FormKey))
	}
	return w.integer(priority, int64(task.Priority)).integer(taskKey, int64(task.Key))
}

func dateText(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.RFC3339Nano)
}
