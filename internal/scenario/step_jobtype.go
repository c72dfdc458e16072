package scenario

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

func readJobType(f *fields, subject *node) action {
	jobType, host, breakFor := f.name(subject, sandbox.JobType), f.text(f.get("host")), f.moment(f.get("breakFor"))
	settings := api.JobSettings{
		Paused: f.flag(f.get("paused")), MaxActive: f.count(f.get("maxActive")), PerSecond: f.count(f.get("perSecond")), BreakAfter: f.count(f.get("breakAfter")),
	}
	return func(r *run) error {
		settings := settings
		settings.BreakForMillis = breakFor.from(r.now).Milliseconds()
		return r.engine.SetJobSettings(r.ctx, jobType, host, settings)
	}
}
