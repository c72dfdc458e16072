package console

import (
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/refuse"
)

var jobTypeActions = actions{"set": setJobType, "pause": pauseJobType(true), "resume": pauseJobType(false)}

func showJobTypes(r *request) ([]api.JobType, error) {
	r.Live = true
	return r.engine.JobTypes(r.ctx)
}

type jobTypeView struct {
	api.JobType
	// HasHosts is set for the REST connector's type itself.
	HasHosts bool
	BreakFor string
}

func showJobType(r *request) (v jobTypeView, err error) {
	r.Live = true
	v.JobType, err = r.jobType()
	v.HasHosts = v.Type == bpmn.RESTConnector && v.Host == ""
	if v.BreakForMillis > 0 {
		v.BreakFor = (time.Duration(v.BreakForMillis) * time.Millisecond).String()
	}
	return v, err
}

func (r *request) jobType() (api.JobType, error) {
	return r.engine.JobType(r.ctx, r.query.Get("type"), r.query.Get("host"))
}

func (r *request) putJobSettings(settings api.JobSettings) (string, error) {
	jobType, host := r.query.Get("type"), r.query.Get("host")
	return address("/jobs/type", "type", jobType, "host", host, "done", "settings"), r.engine.SetJobSettings(r.ctx, jobType, host, settings)
}

func pauseJobType(isPaused bool) func(*request) (string, error) {
	return func(r *request) (string, error) {
		present, err := r.jobType()
		if err != nil {
			return "", err
		}
		return r.putJobSettings(present.WithPause(isPaused))
	}
}

func setJobType(r *request) (string, error) {
	present, err := r.jobType()
	if err != nil {
		return "", err
	}
	settings := api.JobSettings{Paused: present.Paused}
	for name, field := range map[string]*int{"maxActive": &settings.MaxActive, "perSecond": &settings.PerSecond, "breakAfter": &settings.BreakAfter} {
		if text := r.posted.Get(name); text != "" {
			if *field, err = strconv.Atoi(text); err != nil {
				return "", refuse.Invalid("%q is not a whole number", text)
			}
		}
	}
	if text := r.posted.Get("breakFor"); text != "" && settings.BreakAfter > 0 {
		wait, err := time.ParseDuration(text)
		if err != nil || wait < time.Millisecond {
			return "", refuse.Invalid("the time between tries must be a duration such as 30s or 5m, but is %q", text)
		}
		settings.BreakForMillis = wait.Milliseconds()
	}
	return r.putJobSettings(settings)
}
