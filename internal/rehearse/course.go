package rehearse

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// place names an element instance so that it can be found in another run, in which the keys differ.
// It leaves out plain subprocesses, so that a task keeps its answers when it is moved into one.
type place struct {
	// within names the calls and iterations around the element.
	within string
	id     string
	role   state.Role
	// nth counts the earlier visits.
	nth int
}

var seed = maphash.MakeSeed()

// visit is an element instance in one run.
type visit struct {
	place
	// element is live, and node is where it began.
	element *state.Element
	node    *bpmn.Node
	// inside is the within of its children.
	inside string
	// visits counts, on the first visit of a place, all that there have been.
	visits int
}

// happening is what two runs must have in common to be the same.
type happening struct {
	place
	intent state.Intent
	// detail tells failures apart, and the jobs of listeners.
	detail string
}

type event struct {
	happening
	visit   *visit
	message string
}

// course is what an instance has done in one run, recorded or replayed.
type course struct {
	world *world
	byKey map[api.Key]*visit
	at    map[place]*visit
	// instances lists the root and those that it called.
	instances []*visit
	events    []event
	// tally counts the events. Most courses are never asked for it, so happened makes it.
	tally map[happening]int
	// In format 1 a person's suspension had an incident, which is no failure. pause is the latest such,
	// and isPausing says that the latest note is of such a suspension.
	pause     api.Key
	isPausing bool
}

// newCourse has room for so many events.
func newCourse(w *world, events int) *course {
	return &course{world: w, byKey: map[api.Key]*visit{}, at: map[place]*visit{}, events: make([]event, 0, events)}
}

// observe takes note of a record whose entity is live, and gives the visit that it is about, if that matters.
func (c *course) observe(record state.Record) (v *visit, err error) {
	switch entity := record.Entity.(type) {
	case *state.Element:
		if v = c.byKey[entity.Key]; v == nil {
			if v, err = c.add(entity); err != nil {
				return nil, err
			}
		}
		switch record.Intent {
		case state.ElementActivated, state.ElementCompleted, state.ElementTerminated:
			c.note(v, record.Intent, "", "")
		}
	case *state.Job:
		if v = c.byKey[entity.ElementKey]; record.Intent == state.JobCreated {
			c.note(v, record.Intent, listenerOf(entity), "")
		}
	case *state.UserTask:
		v = c.byKey[entity.ElementKey]
	case *state.Subscription:
		v = c.byKey[entity.ElementKey]
	case *state.Incident:
		if v = c.byKey[entity.ElementKey]; record.Intent == state.IncidentCreated && c.isPausing {
			c.pause = entity.Key
		} else if record.Intent == state.IncidentCreated {
			c.note(v, record.Intent, string(entity.Type), entity.Message)
		}
	case *state.Note:
		c.isPausing = entity.Actor != "" && entity.Action == bpmn.ActionSuspend
		if f := entity.Failure; f != nil && entity.Actor == "" && entity.Action != api.ActionCatch {
			v = c.byKey[entity.ElementKey]
			c.note(v, record.Intent, string(f.Type), f.Message)
		}
	}
	return v, nil
}

// listenerOf tells the jobs of an element apart. The one for its own work has "", whatever its type.
func listenerOf(job *state.Job) string {
	if job.Event == "" {
		return ""
	}
	return string(job.Event) + " " + job.Type
}

func (c *course) note(v *visit, intent state.Intent, detail, message string) {
	c.events, c.tally = append(c.events, event{happening{v.place, intent, detail}, v, message}), nil
}

func (c *course) happened(h happening) int {
	if c.tally == nil {
		c.tally = make(map[happening]int, len(c.events))
		for _, e := range c.events {
			c.tally[e.happening]++
		}
	}
	return c.tally[h]
}

func (c *course) add(e *state.Element) (*visit, error) {
	definition, err := c.world.Definition(e.Definition)
	if err != nil {
		return nil, err
	}
	v := &visit{place: place{id: e.ID, role: e.Role}, element: e, node: definition.Process.Nodes[e.ID]}
	if v.node == nil {
		return nil, errNoDefinition
	}
	switch scope := c.byKey[e.ScopeKey]; {
	case scope == nil:
	case e.Process != nil:
		// The hash keeps the names of deeply nested calls short.
		v.within = fmt.Sprintf("%x/%s#%d", maphash.String(seed, scope.inside), scope.id, scope.nth)
	case e.Role == state.Iteration:
		v.within = fmt.Sprintf("%s/%s#%d[%d]", scope.inside, scope.id, scope.nth, e.Index)
	default:
		v.within = scope.inside
	}
	first := cmp.Or(c.at[v.place], v)
	v.inside, v.nth = v.within, first.visits
	first.visits++
	c.byKey[e.Key], c.at[v.place] = v, v
	if e.Process != nil {
		c.instances = append(c.instances, v)
	}
	return v, nil
}

// beyond lists the events that the other course lacks, in order.
func (c *course) beyond(other *course) (events []event) {
	if slices.EqualFunc(c.events, other.events, func(a, b event) bool { return a.happening == b.happening }) {
		return nil
	}
	seen := map[happening]int{}
	for _, e := range c.events {
		if seen[e.happening]++; seen[e.happening] > other.happened(e.happening) {
			events = append(events, e)
		}
	}
	return events
}
