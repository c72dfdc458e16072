package rest

import (
	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
)

type jobCount struct {
	Count int  `json:"count"`
	Last  date `json:"lastUpdatedAt"`
}

type jobCounts struct {
	Created   jobCount `json:"created"`
	Completed jobCount `json:"completed"`
	Failed    jobCount `json:"failed"`
}

func jobCountsOf(f api.JobFigures) jobCounts {
	of := func(c api.JobCount) jobCount { return jobCount{c.Count, dateOf(c.LastAt)} }
	return jobCounts{of(f.Created), of(f.Completed), of(f.Failed)}
}

func (a *service) globalJobStatistics(c echo.Context) (err error) {
	var q api.JobFiguresQuery
	if q.From, q.To, err = parsePeriod(c.QueryParam("from"), c.QueryParam("to")); err != nil {
		return err
	}
	if jobType := c.QueryParam("jobType"); jobType != "" {
		q.Filter = engine.Filter{api.Equal("jobType", jobType)}
	}
	found, err := a.engine.JobFigures(c.Request().Context(), q)
	if err != nil {
		return err
	}
	return reply(c, struct {
		jobCounts
		IsIncomplete bool `json:"isIncomplete"`
	}{jobCountsOf(found.Items[0]), found.Items[0].IsIncomplete})
}

// jobStatistics is the handler for the figures of jobs in one grouping. Its filter also holds the period and the step.
func jobStatistics[View any](by api.JobGrouping, view func(api.JobFigures) View) handler {
	return func(a *service, c echo.Context) (err error) {
		var request engine.Query
		if err := a.read(c, &request); err != nil {
			return err
		}
		if len(request.Sort) > 0 {
			return refuse.Invalid("these statistics cannot be sorted")
		}
		q, settings := api.JobFiguresQuery{By: by, Page: request.Page}, map[string]string{}
		for _, condition := range request.Filter {
			switch name, text := condition.Field(), ""; {
			case name != "from" && name != "to" && (name != "resolution" || by != api.JobsByTime):
				q.Filter = append(q.Filter, condition)
			case condition.Operator() == api.Eq && json.Unmarshal([]byte(condition.Values()[0]), &text) == nil:
				settings[name] = text
			case condition.Operator() != api.Unset:
				return refuse.Invalid("%s must be text", name)
			}
		}
		if q.From, q.To, err = parsePeriod(settings["from"], settings["to"]); err != nil {
			return err
		}
		if text := settings["resolution"]; text != "" {
			millis, err := boundary.ParseDuration(text, 0)
			if q.Step = wire.Millis(millis).Duration(); err != nil || millis <= 0 {
				return refuse.Invalid("resolution must be a duration such as PT5M, but it is %.40q", text)
			}
		}
		found, err := a.engine.JobFigures(c.Request().Context(), q)
		if err != nil {
			return err
		}
		return replyPage(c, found, view)
	}
}

type jobTypeCounts struct {
	Type string `json:"jobType"`
	jobCounts
	Workers int `json:"workers"`
}

func jobTypeCountsOf(f api.JobFigures) jobTypeCounts {
	return jobTypeCounts{f.Type, jobCountsOf(f), f.Workers}
}

type workerCounts struct {
	Worker string `json:"worker"`
	jobCounts
}

func workerCountsOf(f api.JobFigures) workerCounts { return workerCounts{f.Worker, jobCountsOf(f)} }

type stepCounts struct {
	At date `json:"time"`
	jobCounts
}

func stepCountsOf(f api.JobFigures) stepCounts { return stepCounts{dateOf(f.At), jobCountsOf(f)} }

type jobErrorCounts struct {
	Code    string `json:"errorCode"`
	Message string `json:"errorMessage"`
	Workers int    `json:"workers"`
}

func jobErrorCountsOf(f api.JobFigures) jobErrorCounts {
	return jobErrorCounts{f.ErrorCode, f.ErrorMessage, f.Workers}
}
