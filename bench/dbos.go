package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"github.com/belay-bpmn/belay/internal/load"
)

// dbosAtItsBest tries several concurrencies briefly, and measures the best in full.
func (t *trial) dbosAtItsBest(ctx context.Context) (result, error) {
	best := 0.0
	for _, inFlight := range []int{4, 8, 16, 32, 64, 128} {
		short := &trial{suite: t.suite, name: t.name}
		short.plan.InFlight, short.plan.Duration, short.plan.Warmup = inFlight, t.plan.Duration/3, t.plan.Warmup/2
		r, err := short.dbos(ctx)
		if err = errors.Join(err, short.cleanUp()); err != nil {
			return r, err
		}
		log.Printf("dbos: %.0f instances/s with %d in flight", r.PerSecond(), inFlight)
		if r.PerSecond() > best {
			best, t.plan.InFlight = r.PerSecond(), inFlight
		}
	}
	r, err := t.dbos(ctx)
	r.note = fmt.Sprint(t.plan.InFlight, " in flight, its best")
	return r, err
}

// dbos runs workflows directly, not through a queue, which is DBOS's fastest
// way, lets none of them wait for a connection, and seldom collects garbage.
func (t *trial) dbos(ctx context.Context) (r result, err error) {
	defer debug.SetGCPercent(debug.SetGCPercent(load.GCPercent))
	address, err := t.newDatabase()
	if err != nil {
		return r, err
	}
	const ownConnections = 4
	peer, err := dbos.NewContext(ctx, dbos.Config{
		AppName: "bench", ApplicationVersion: "1", DatabaseURL: fmt.Sprint(address, "&pool_max_conns=", t.plan.InFlight+ownConnections),
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return r, err
	}
	t.undo = append(t.undo, func() error { return dbos.Shutdown(peer, 10*time.Second) })
	dbos.RegisterWorkflow(peer, threeSteps)
	if err := dbos.Launch(peer); err != nil {
		return r, err
	}
	input := payload()
	r, err = t.inProcess(ctx, t.plan, func(context.Context, int) error {
		handle, err := dbos.RunWorkflow(peer, threeSteps, input)
		if err == nil {
			_, err = handle.GetResult()
		}
		return err
	})
	if err != nil {
		return r, err
	}
	found, err := address.number("SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS'")
	if err = agree(found, r.Total, err); err == nil {
		r.storedBytes, err = address.bytesEach(r.Total)
	}
	return r, err
}

var stepNames = [...]string{"first", "second", "third"}

func threeSteps(ctx dbos.Context, _ order) (last steps, err error) {
	for i, out := range stepResults {
		last, err = dbos.RunAsStep(ctx, func(context.Context) (steps, error) { return out, nil }, dbos.WithStepName(stepNames[i]))
		if err != nil {
			break
		}
	}
	return last, err
}
