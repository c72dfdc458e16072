package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"html/template"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/rehearse"
)

// A node keeps one rehearsal, in memory, and gives it one core. These bound it further.
const (
	maxRehearsed     = 100_000
	maxRehearsalTime = 10 * time.Minute
)

// rehearsal is files that are being tried before they are deployed.
type rehearsal struct {
	ID        string
	Resources []engine.Resource
	cancel    context.CancelFunc
	done      atomic.Int64
	total     atomic.Int64
	// report and err may be read once ended is closed.
	ended  chan struct{}
	report *rehearse.Report
	err    error
}

// rehearsals holds the latest rehearsal.
type rehearsals struct {
	mutex  sync.Mutex
	latest *rehearsal
}

// start ends the rehearsal before, and begins when that one has stopped.
func (all *rehearsals) start(e *engine.Engine, resources []engine.Resource) *rehearsal {
	ctx, cancel := context.WithTimeout(context.Background(), maxRehearsalTime)
	x := &rehearsal{ID: rand.Text(), Resources: resources, cancel: cancel, ended: make(chan struct{})}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	before := all.latest
	all.latest = x
	go func() {
		defer close(x.ended)
		defer cancel()
		if before != nil {
			before.cancel()
			<-before.ended
		}
		x.report, x.err = rehearse.Run(ctx, e, project.InMemory(resources...), rehearse.Options{
			Limit: maxRehearsed, Workers: 1, Limits: e.Limits().ForInterpreter(),
			Progress: func(done, total int) { x.done.Store(int64(done)); x.total.Store(int64(total)) },
		})
		if x.err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			x.err = errors.New("it took more than ten minutes; use belay rehearse, which has no such limit")
		}
	}()
	return x
}

func (r *request) rehearsal() (*rehearsal, error) {
	r.rehearsals.mutex.Lock()
	defer r.rehearsals.mutex.Unlock()
	if x := r.rehearsals.latest; x != nil && x.ID == r.http.Param("id") {
		return x, nil
	}
	return nil, refuse.NotFound("this rehearsal is gone: a node keeps only its latest, and only until it stops")
}

func startRehearsal(r *request, resources []engine.Resource) (string, error) {
	if problems := engine.Check(resources...); problems.HasErrors() {
		return "", &engine.DeployError{Problems: problems}
	}
	return "/rehearsals/" + r.rehearsals.start(r.engine, resources).ID, nil
}

func deployRehearsed(r *request) (string, error) {
	x, err := r.rehearsal()
	if err != nil {
		return "", err
	}
	x.cancel()
	return r.deploy(x.Resources, 0)
}

type rehearsalView struct {
	*rehearsal
	Done, Total int
	Report      *rehearse.Report
	Failure     error
	// Paths has the pictures of the first groups.
	Paths map[*rehearse.Group][]pathPicture
}

type pathPicture struct {
	Title string
	picture
}

func showRehearsal(r *request) (v rehearsalView, err error) {
	x, err := r.rehearsal()
	if err != nil {
		return v, err
	}
	v = rehearsalView{rehearsal: x, Done: int(x.done.Load()), Total: int(x.total.Load()), Paths: map[*rehearse.Group][]pathPicture{}}
	select {
	case <-x.ended:
		v.Report, v.Failure = x.report, x.err
	default:
		r.Live = true
	}
	for i := 0; v.Report != nil && i < min(len(v.Report.Groups), maxPictures); i++ {
		g := v.Report.Groups[i]
		add := func(title string, planes []template.HTML) {
			if len(planes) > 0 {
				v.Paths[g] = append(v.Paths[g], pathPicture{title, picture{ID: fmt.Sprint("path-", i, "-", len(v.Paths[g])), SVG: planes[len(planes)-1:]}})
			}
		}
		add("As it ran", g.Before())
		add("As it would run", g.After())
	}
	return v, nil
}
