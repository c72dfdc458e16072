package dispatch

import (
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/gates"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// The jobs of a type with settings stay on offer while they are held: it is their
// queue that rests, so a hold costs nothing for each job. Only the REST connector's
// jobs are parked one by one, when their host holds them back, to get at those behind.

// leastLook is the number of jobs to look at where some may be of no use.
const leastLook = 32

// hold lets a queue rest until a time, or until Ease.
func (d *Dispatcher) hold(q *queue, until int64) {
	if !slices.Contains(d.held, q) {
		d.held, q.heldUntil = append(d.held, q), until
	}
	q.heldUntil = min(q.heldUntil, until)
}

// release wakes those of the resting queues that are due.
func (d *Dispatcher) release(isDue func(*queue) bool) {
	d.held = slices.DeleteFunc(d.held, func(q *queue) bool {
		if isDue(q) {
			d.wake(q)
		}
		return isDue(q)
	})
}

// Ease says that jobs of a type may pass that were held.
func (d *Dispatcher) Ease(jobType string) {
	d.release(func(q *queue) bool { return q.jobType == jobType })
}

// HeldUntil is the earliest time, by the engine's clock, at which a hold ends by itself; or gates.Never.
func (d *Dispatcher) HeldUntil() int64 {
	until := int64(gates.Never)
	for _, q := range d.held {
		until = min(until, q.heldUntil)
	}
	return until
}

// serveGated is serve for a type with settings.
func (d *Dispatcher) serveGated(t Tx, q *queue) (int, error) {
	if gates.IsByHost(q.jobType) && !t.Gates.IsPaused(q.jobType) {
		return d.serveHosts(t, q)
	}
	pass, err := t.Gates.Pass(gates.Name{Type: q.jobType})
	switch room := q.room(); {
	case err != nil:
		return 0, err
	case pass.Jobs == 0:
		d.hold(q, pass.Until)
		return 0, nil
	case pass.IsTrial:
		tried, _, err := d.serveLane(t, q, q.jobType, pass)
		return tried, err
	case pass.Jobs < room:
		// It is not the workers who are behind, so starts need not be paced.
		behind, at := d.behind, d.behindAt
		defer func() { d.behind, d.behindAt = behind, at }()
		return d.serveListed(t, q, pass.Jobs)
	default:
		return d.serveListed(t, q, room)
	}
}

// serveLane hands out the jobs that a pass allows, straight from the store.
func (d *Dispatcher) serveLane(t Tx, q *queue, lane string, pass gates.Pass) (tried int, isEmpty bool, _ error) {
	most := min(pass.Jobs, q.room(), maxListed)
	keys, err := t.Store.Offers(lane, q.worker, pass.Tried, max(most, leastLook))
	if len(keys) == 0 && pass.Tried != 0 && err == nil {
		keys, err = t.Store.Offers(lane, q.worker, 0, leastLook)
	}
	if len(keys) == 0 || err != nil {
		return 0, err == nil, err
	}
	if keys, err = t.Store.Claim(q.passOverLarge(keys)); len(keys) == 0 || err != nil {
		return 0, false, err // they are found again at the next hint or look
	}
	keys = keys[:min(len(keys), most)]
	_, err = d.handOut(t, q, keys)
	d.wake(q)
	return len(keys), false, err
}

// serveHosts gives a turn to each host that has parked jobs, and one to the jobs that have not been looked at.
func (d *Dispatcher) serveHosts(t Tx, q *queue) (tried int, _ error) {
	parked, err := t.Gates.Parked(q.jobType)
	q.hasParked = len(parked) > 0
	q.turn++ // so that no backlog keeps the workers from the others
	for i := 0; i <= len(parked) && err == nil && q.room() > 0; i++ {
		var n int
		if turn := (q.turn + i) % (len(parked) + 1); turn < len(parked) {
			n, err = d.serveHost(t, q, parked[turn])
		} else {
			n, err = d.sortByHost(t, q, parked)
		}
		tried += n
	}
	return tried, err
}

func (d *Dispatcher) serveHost(t Tx, q *queue, host gates.Name) (int, error) {
	pass, err := t.Gates.Pass(host)
	if pass.Jobs == 0 {
		d.hold(q, pass.Until)
		return 0, err
	}
	tried, isEmpty, err := d.serveLane(t, q, persistence.Lane(host.Type, host.Host), pass)
	if isEmpty {
		err = t.Gates.Unpark(host)
	}
	return tried, err
}

// sortByHost hands out those of a queue's first jobs whose hosts let them pass, and parks the others.
func (d *Dispatcher) sortByHost(t Tx, q *queue, parked []gates.Name) (int, error) {
	keys, n, err := d.takeListed(t, q, max(q.room(), leastLook))
	if err != nil || len(keys) == 0 && len(q.ready) == 0 {
		return n, err
	}
	for isDone := true; len(keys) > 0 && isDone; {
		if isDone, err = d.handOutOrPark(t, q, keys[0], parked); err != nil {
			return n, err
		} else if isDone {
			keys = keys[1:]
		}
	}
	q.ready = append(keys, q.ready...)
	d.wake(q)
	return n, nil
}

// handOutOrPark reports false if the job may pass, but no worker has room for it.
func (d *Dispatcher) handOutOrPark(t Tx, q *queue, key api.Key, parked []gates.Name) (isDone bool, _ error) {
	in, err := t.Store.Instance(key)
	if errors.Is(err, persistence.ErrAway) {
		return true, nil // it is found again when its instance is back
	} else if err != nil {
		return true, refuse.Unless(err)
	}
	job := state.Find[*state.Job](in.State, key)
	if job == nil || job.State != api.JobReady || job.IsParked {
		return true, nil
	}
	host := gates.NameOf(job.Type, interpreter.HostOf(job))
	pass, err := t.Gates.Pass(host)
	if err != nil {
		return false, err
	}
	if pass.Jobs > 0 && !pass.IsTrial && !slices.Contains(parked, host) {
		left, err := d.handOut(t, q, []api.Key{key})
		return len(left) == 0, err
	}
	if err = t.Gates.Park(host); err == nil {
		_, err = t.Do(interpreter.ParkJob{Job: key})
	}
	if q.hasParked = true; errors.Is(err, persistence.ErrAway) {
		return true, nil // it is found again when its definition has been compiled
	}
	return true, refuse.Unless(err)
}
