package simulation

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

// readReport finds a change that is counted twice, or not at all, while others are being filed. Verify compares the rest with history.
func readReport(c *client) {
	r, err := ask(c, with((*engine.Engine).Report, api.ReportQuery{ProcessID: randommodel.ProcessID}))
	if err == nil && r.Completed+r.Terminated > r.Started+len(c.newcomers) {
		c.problem("report: %+v", r.InstanceFigures)
	}
}

// checkReports expects that as many instances run as have started and not ended, whatever has been deleted.
func (c *client) checkReports() {
	before, running := c.sumOfReports(), 0
	versions, err := ask(c, with((*engine.Engine).InstanceCounts, ""))
	for _, version := range versions {
		running += version.Running
	}
	// A timer may start or end one meanwhile.
	if c.succeeded(err) && c.sumOfReports() == before && before.Started-before.Completed-before.Terminated != running && !c.isOver {
		c.problem("report: %d instances run, but the figures are %+v", running, before)
	}
}

func (c *client) sumOfReports() (sum api.InstanceFigures) {
	versions, err := ask(c, with((*engine.Engine).InstanceCounts, ""))
	c.succeeded(err)
	for _, version := range versions {
		r, err := ask(c, with((*engine.Engine).Report, api.ReportQuery{ProcessID: version.ProcessID, Version: version.Version}))
		c.succeeded(err)
		sum.Started, sum.Completed, sum.Terminated = sum.Started+r.Started, sum.Completed+r.Completed, sum.Terminated+r.Terminated
	}
	return sum
}
