package rest

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

type jobActivation struct {
	Type           string   `json:"type"`
	Worker         string   `json:"worker"`
	Timeout        millis   `json:"timeout"`
	Max            int      `json:"maxJobsToActivate"`
	Fetch          []string `json:"fetchVariable"`
	RequestTimeout millis   `json:"requestTimeout"`
	Tenants        []tenant `json:"tenantIds"`
	TenantFilter   string   `json:"tenantFilter"`
}

type activatedJobs struct {
	Jobs []activatedJob `json:"jobs"`
}

type activatedJob struct {
	Key        key               `json:"jobKey"`
	Type       string            `json:"type"`
	Instance   key               `json:"processInstanceKey"`
	Root       key               `json:"rootProcessInstanceKey"`
	Definition key               `json:"processDefinitionKey"`
	ProcessID  string            `json:"processDefinitionId"`
	Version    int               `json:"processDefinitionVersion"`
	ElementID  string            `json:"elementId"`
	Element    key               `json:"elementInstanceKey"`
	Headers    map[string]string `json:"customHeaders"`
	Worker     string            `json:"worker"`
	Retries    int               `json:"retries"`
	Deadline   int64             `json:"deadline"`
	Tenant     tenant            `json:"tenantId"`
	Kind       string            `json:"kind"`
	Event      string            `json:"listenerEventType"`
	Tags       []string          `json:"tags"`
	Task       *listenedTask     `json:"userTask"`
	Variables  engine.Variables  `json:"variables"`
}

// listenedTask is the user task that a task listener's job is about.
type listenedTask struct {
	Key             key      `json:"userTaskKey"`
	Action          string   `json:"action"`
	Assignee        optional `json:"assignee"`
	CandidateGroups []string `json:"candidateGroups"`
	CandidateUsers  []string `json:"candidateUsers"`
	Changed         []string `json:"changedAttributes"`
	DueDate         date     `json:"dueDate"`
	FollowUpDate    date     `json:"followUpDate"`
	Form            key      `json:"formKey"`
	Priority        int      `json:"priority"`
}

func (a *service) activateJobs(c echo.Context) error {
	var r jobActivation
	if err := a.read(c, &r); err != nil {
		return err
	}
	if r.TenantFilter != "" {
		if err := checkOneOf("tenantFilter", r.TenantFilter, "PROVIDED", "ASSIGNED"); err != nil {
			return err
		}
	}
	wanted := engine.JobRequest{Type: r.Type, Worker: r.Worker, Timeout: r.Timeout.duration(), Max: r.Max, Fetch: r.Fetch}
	jobs, err := a.engine.ActivateJobs(c.Request().Context(), wanted, camunda.LongPoll(int64(r.RequestTimeout)))
	if err != nil {
		return err
	}
	if err = reply(c, &activatedJobs{convert(jobs, activatedJobOf)}); err == nil {
		err = flush(c)
	}
	if err != nil {
		a.engine.ReleaseJobs(jobs...)
	}
	return err
}

func activatedJobOf(job *engine.ActivatedJob) activatedJob {
	result := activatedJob{
		Key: key(job.Key), Type: job.Type, Instance: key(job.Instance), Root: key(job.Root),
		Definition: key(job.Definition), ProcessID: job.ProcessID, Version: job.Version,
		ElementID: job.ElementID, Element: key(job.Element), Headers: job.Headers,
		Worker: job.Worker, Retries: job.Retries, Deadline: job.Deadline.UnixMilli(),
		Kind: job.Kind.String(), Event: listenerEventType(job.Event), Tags: job.Tags, Variables: job.Variables,
	}
	if task := job.Task; task != nil {
		result.Task = &listenedTask{
			Key: key(task.Key), Action: task.Action, Assignee: optional(task.Assignee),
			CandidateGroups: task.CandidateGroups, CandidateUsers: task.CandidateUsers, Changed: task.Changed,
			DueDate: dateOf(task.DueDate), FollowUpDate: dateOf(task.FollowUpDate), Form: key(task.FormKey), Priority: task.Priority,
		}
	}
	return result
}

func listenerEventType(event bpmn.ListenerEvent) string {
	return cmp.Or(string(camunda.ListenerEvent(event)), "UNSPECIFIED")
}
