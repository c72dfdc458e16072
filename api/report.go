package api

import "time"

// ReportQuery asks for the figures of a process.
type ReportQuery struct {
	ProcessID string
	// Version is 0 for all versions together.
	Version int
	// From and To bound the period. A zero time leaves that end open.
	From, To time.Time
}

// Report says where a process's time went and what failed. Each thing counts in the
// period in which it happened, and what takes time in the period in which it ended.
type Report struct {
	// ReportQuery has the period that is covered: the one asked for, widened to whole
	// minutes or, more than two days before the latest figure, to whole hours.
	ReportQuery
	ProcessName string
	InstanceFigures
	// Time is that of the instances that completed.
	Time Durations
	// Outcomes has the commonest first, and Elements those first whose passes took longest in all.
	Outcomes []OutcomeFigures
	Elements []ElementFigures
	// Timeline covers the period in about 100 steps at most. The first and the last may be cut short.
	Timeline []ReportStep
	Step     time.Duration
}

// InstanceFigures counts instances, and the incidents that were raised in them.
type InstanceFigures struct{ Started, Completed, Terminated, Incidents int }

// ReportStep is a part of a report's period.
type ReportStep struct {
	From, To time.Time
	InstanceFigures
}

// Durations describes a number of them. The percentiles are off by at most 1/32 of their value.
type Durations struct {
	Count             int
	Median, P95, Mean time.Duration
}

// OutcomeFigures counts the instances that ended in one way.
type OutcomeFigures struct {
	// Outcome and OutcomeName are as in ProcessInstance, and State is COMPLETED or TERMINATED.
	Outcome, OutcomeName, State string
	Time                        Durations
}

// ElementFigures are those of one element. Each iteration is a pass.
type ElementFigures struct {
	ElementID, ElementName string
	// Type is spelled as in Camunda's API, such as SERVICE_TASK.
	Type string
	// Time is that of the passes that have ended. Canceled counts those of them that did not complete.
	Time     Durations
	Canceled int
	// Waiting is the time for which a job was on offer before a worker took it, and
	// Working the time until that worker answered. Each attempt counts by itself.
	Waiting, Working Durations
	// Failures counts the attempts that failed, timed out or threw a BPMN error, and the element's other failures.
	// Retries counts how often the work was offered again, and Compensations how often a handler undid it.
	Retries, Failures, Incidents, Compensations int
}

// JobGrouping says what the figures of jobs are listed by.
type JobGrouping uint8

// The groupings.
const (
	// JobsInAll gives one item.
	JobsInAll JobGrouping = iota
	JobsByType
	JobsByWorker
	JobsByTime
	// JobsByError counts only failures.
	JobsByError
)

// JobFiguresQuery asks for the figures of jobs.
type JobFiguresQuery struct {
	By JobGrouping
	// From and To are as for a report.
	From, To time.Time
	// Step is the least length of an item of JobsByTime. 0 chooses one.
	Step time.Duration
	// Filter may test jobType and worker and, for JobsByError, errorCode and errorMessage.
	Filter Filter
	// Page takes only Limit and After.
	Page Paging
}

// JobFigures counts the jobs of one group. Of the fields that name it, only those of the grouping are set.
type JobFigures struct {
	Type, Worker, ErrorCode, ErrorMessage string
	At                                    time.Time
	// Failed counts attempts.
	Created, Completed, Failed JobCount
	// Workers counts the names under which workers have answered.
	Workers int
	// IsIncomplete says that there were too many types of job to tell them all apart.
	IsIncomplete bool
}

// JobCount is a number of events, and the time of the latest.
type JobCount struct {
	Count  int
	LastAt time.Time
}

// ErrorCount counts the instances of one process definition that have an active incident with one message.
type ErrorCount struct {
	Message string
	// Hash is the ErrorHash of the message.
	Hash                   int32
	DefinitionKey          Key
	ProcessID, ProcessName string
	Version, Instances     int
}
