package simulation

import (
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// spanWatch is the Tracer of all engines of a world. A span that leaves twice has
// once left for a transaction that was undone, or has the id of another.
type spanWatch struct {
	world *world
	seen  sync.Map
}

func (*spanWatch) Begin(trace.SpanContext) (trace.TraceID, trace.TraceFlags) {
	return trace.TraceID{1}, trace.FlagsSampled
}

func (*spanWatch) Lost() int64 { return 0 }

func (s *spanWatch) Export(spans []api.Span) {
	for _, span := range spans {
		if _, isRepeat := s.seen.LoadOrStore(span.Context.SpanID(), true); isRepeat {
			s.world.problem("twice: the span %q of element %d is exported again", span.Name, span.Element)
		}
	}
}

func countBacklog(c *client) {
	backlog, _ := ask(c, (*engine.Engine).Backlog)
	for jobType, jobs := range backlog.Jobs {
		if jobs.Count <= 0 {
			c.problem("error: the backlog of %q is %d", jobType, jobs.Count)
		}
	}
}
