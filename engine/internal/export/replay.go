package export

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// A part is cut at so many steps, or bytes of called instances' variables.
const stepsPerPart, bytesPerPart = 5000, 4 << 20

// replay turns the history of one root instance into lines.
type replay struct {
	*Export
	instance api.ProcessInstance
	// cursor is the instance's. Its steps count in the order in which they ended, which no replay changes.
	cursor cursor
	// expiredBy is as of the latest read, for when the instance has been deleted meanwhile.
	expiredBy int64

	state *state.State
	// doers holds what is known of the elements that have not ended.
	doers map[api.Key]doer
	ended int64
	steps []api.ExportedStep
	bytes int
	// cut holds the parts that are full, and not yet handed over.
	cut []cutPart
}

type cutPart struct {
	part   *api.ExportedInstance
	cursor cursor
}

type doer struct {
	actor, worker string
	attempts      int
}

// run reports false if the instance was deleted before all of it had been read.
func (r *replay) run(ctx context.Context, piece persistence.HistoryPiece) (isKept bool, err error) {
	r.state, r.doers = state.New(r.instance.Key), map[api.Key]doer{}
	for {
		var damage error
		err = r.Compute(ctx, piece.Bytes, func() (err error) { damage, err = r.takePiece(ctx, piece); return err })
		// Only now, since the caller may be slow, and must not keep a turn meanwhile.
		for ; len(r.cut) > 0 && err == nil; r.cut = r.cut[1:] {
			err = r.hand(r.cut[0].part, r.cut[0].cursor)
		}
		if r.cut = nil; err != nil {
			return true, err
		} else if damage != nil {
			return true, r.finish(damage)
		}
		if r.state.Root() != nil && r.state.Ended() {
			return true, r.finish(nil)
		}
		if piece, isKept, err = r.readOn(ctx, piece.Version); !isKept || err != nil {
			return false, err
		} else if len(piece.Rows) == 0 {
			return true, r.finish(errors.New("the history stops before the instance's end"))
		}
	}
}

func (r *replay) takePiece(ctx context.Context, piece persistence.HistoryPiece) (damage, err error) {
	for i := 0; i < len(piece.Rows) && damage == nil && err == nil; i++ {
		damage = r.state.Replay(piece.Rows[i], func(record state.Record) {
			if err == nil {
				err = r.take(ctx, record)
			}
		})
		r.state.TakeChanges() // or ended elements would pile up
	}
	return damage, err
}

func (r *replay) readOn(ctx context.Context, version int64) (piece persistence.HistoryPiece, isKept bool, _ error) {
	err := r.Loop.Read(ctx, func(store persistence.Reader) (err error) {
		if r.expiredBy, err = store.ExpiredBy(); err == nil {
			_, err = r.pageOf(store, r.cursor, r.expiredBy)
		}
		if err != nil {
			return err
		}
		_, err = search.ProcessInstances.Get(store.Search(), r.instance.Key)
		if isKept = err == nil; isKept {
			piece, err = store.HistoryAfter(r.instance.Key, version, bytesPerRead)
		}
		return refuse.Unless(err)
	})
	return piece, isKept, err
}

func (r *replay) take(ctx context.Context, record state.Record) error {
	note := func(e *state.Element, change func(*doer)) {
		if !e.Ended() {
			d := r.doers[e.Key]
			change(&d)
			r.doers[e.Key] = d
		}
	}
	switch entity := record.Entity.(type) {
	case *state.Job:
		if entity.Kind == api.ElementJob && record.Intent == state.JobActivated {
			note(entity.Element, func(d *doer) { d.worker, d.attempts = entity.Worker, d.attempts+1 })
		} else if entity.Kind == api.ElementJob && record.Intent == state.JobCompleted {
			note(entity.Element, func(d *doer) { d.actor = record.Actor })
		}
	case *state.UserTask:
		if record.Intent == state.TaskCompleted {
			note(entity.Element, func(d *doer) { d.actor = cmp.Or(entity.Actor, entity.Assignee) })
		}
	case *state.Subscription:
		if record.Intent == state.SubscriptionTriggered && entity.EventID == entity.Element.ID {
			note(entity.Element, func(d *doer) { d.actor = record.Actor })
		}
	case *state.Note:
		note(entity.Element, func(d *doer) { d.actor = cmp.Or(entity.Actor, d.actor) })
	case *state.Element:
		if entity.Ended() {
			defer delete(r.doers, entity.Key)
		}
		if (record.Intent == state.ElementCompleted || record.Intent == state.ElementTerminated) && entity.Key != r.instance.Key {
			return r.addStep(ctx, entity)
		}
	}
	return nil
}

func (r *replay) addStep(ctx context.Context, e *state.Element) error {
	if len(r.steps) >= stepsPerPart || r.bytes >= bytesPerPart {
		part := r.part()
		part.More, r.cursor.steps = true, r.ended
		r.cut = append(r.cut, cutPart{part, r.cursor})
	}
	if r.ended++; r.ended <= r.cursor.steps {
		return nil
	}
	definition, err := r.definition(ctx, e.Definition)
	if err != nil {
		return err
	}
	d, node := r.doers[e.Key], definition.Process.Nodes[e.ID]
	step := api.ExportedStep{
		Key: e.Key, ElementID: e.ID, Name: node.Name, Type: search.ElementType(node, e.Role), State: search.ElementState(e),
		StartedAt: time.UnixMilli(e.StartedAt).UTC(), EndedAt: time.UnixMilli(e.EndedAt).UTC(),
		Actor: d.actor, Worker: d.worker, Attempts: d.attempts, Undoes: e.UndoesID, IsWrapper: e.Role != state.Plain && e.Role != state.Iteration,
	}
	if e.Instance.Key != r.instance.Key {
		step.InstanceKey, step.ProcessID = e.Instance.Key, definition.Process.ID
	}
	if e.Process != nil {
		step.Variables = e.Locals()
		for _, v := range step.Variables {
			r.bytes += len(v.Name) + len(v.JSON)
		}
	}
	r.bytes += len(step.ElementID) + len(step.Name) + len(step.Actor) + len(step.Worker)
	r.steps = append(r.steps, step)
	return nil
}

func (r *replay) definition(ctx context.Context, key api.Key) (definition *interpreter.Definition, _ error) {
	if definition = r.Compiled.Cached(key); definition != nil {
		return definition, nil
	}
	err := r.Loop.Read(ctx, func(store persistence.Reader) (err error) {
		if definition, err = r.Compiled.Process(store, key); definition == nil && err == nil {
			err = errors.New("the definition of a finished instance is missing; run belay verify")
		}
		return err
	})
	return definition, err
}

// part takes the steps that have gathered.
func (r *replay) part() *api.ExportedInstance {
	slices.SortFunc(r.steps, func(a, b api.ExportedStep) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.Key, b.Key))
	})
	in := r.instance
	part := &api.ExportedInstance{
		Key: in.Key, ProcessID: in.ProcessID, Version: in.Version, DefinitionKey: in.DefinitionKey, BusinessID: in.BusinessID, Tags: in.Tags,
		State: in.State, Outcome: in.Outcome, OutcomeName: in.OutcomeName, StartedAt: in.StartedAt, EndedAt: in.EndedAt, Steps: r.steps,
	}
	if root := r.state.Root(); root != nil && root.Process != nil {
		part.StartedBy = root.Process.StartedBy
	}
	r.steps, r.bytes = nil, 0
	return part
}

// finish hands over the last part. One damaged instance must not keep all later ones from being exported.
func (r *replay) finish(damage error) error {
	part := r.part()
	if damage != nil {
		part.Damage = damage.Error()
	} else {
		part.Variables = append(api.Variables{}, r.state.Root().Locals()...)
	}
	r.cursor.steps = 0
	return r.hand(part, r.cursor)
}
