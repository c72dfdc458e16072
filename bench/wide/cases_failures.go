package main

import (
	"context"
	"database/sql"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/load"
)

// These cases use the library alone.
var notViaServer = []string{viaREST, viaGRPC}

func (t *trial) engine() *engine.Engine { return t.driver.(library).engine }

// outage has 100,000 instances meet a service that is down for a minute, first without a breaker and then with one.
func outage(t *trial, _ int) {
	n, length := max(int(100_000*t.scale), 100), max(time.Duration(t.scale*float64(time.Minute)), 2*time.Second)
	incidents := func() int { return int(t.engine().Stats(t.ctx).Incidents["abort"]) }

	bare := t.meetOutage("bare", n, length)
	t.until(func(c counts) bool { return c.completed+incidents() >= n })
	completed, raised := t.counts().completed, incidents()

	t.check(t.engine().SetJobSettings(t.ctx, "guarded", "", api.JobSettings{BreakAfter: 5, BreakForMillis: length.Milliseconds() / 12}))
	guarded := t.meetOutage("guarded", n, length)
	back := time.Now()
	t.until(func(c counts) bool { return c.completed+incidents() >= completed+raised+n })
	t.expect(incidents() == raised, "%d incidents were raised despite the breaker", incidents()-raised)
	t.note("%d instances, down for %s. Without a breaker: %d calls and %d incidents. With one: %d calls (%.3f%%), no incident, and all done %s after the service was back",
		n, length, bare, raised, guarded, 100*float64(guarded)/float64(bare), short(time.Since(back)))
}

// meetOutage starts instances while their service is down. It returns when that is back, with the calls that it got meanwhile.
func (t *trial) meetOutage(jobType string, n int, length time.Duration) int64 {
	var calls atomic.Int64
	back := time.Now().Add(length)
	t.deploy(steps(task("call", jobType)))
	_, err := engine.Handle(t.engine(), engine.HandlerConfig{Type: jobType, Concurrency: inFlight}, func(context.Context, struct{}) (none struct{}, _ error) {
		if time.Now().After(back) {
			return none, nil
		}
		calls.Add(1)
		return none, errBusy
	})
	t.check(err)
	t.start(n)
	t.sleep(time.Until(back))
	return calls.Load()
}

// breakerUnderLoad measures what a closed breaker takes from the standard workload.
func breakerUnderLoad(t *trial, _ int) {
	w := t.serveThreeTasks()
	bare := t.capacity()
	for jobType := range w.Results {
		t.check(t.engine().SetJobSettings(t.ctx, jobType, "", api.JobSettings{BreakAfter: 5}))
	}
	t.note("%.0f%% of %.0f instances/s kept", 100*t.capacity()/bare, bare)
}

// applicationConnections is about what an application's pool would have.
const applicationConnections = fewAtOnce

// startsInTransactions compares starts in transactions of their own with ordinary ones, until the instances have started.
func startsInTransactions(t *trial, _ int) {
	if !t.onPostgres {
		t.note("not run: it needs -postgres")
		return
	}
	db, err := sql.Open("postgres", t.database)
	if t.check(err); err != nil {
		return
	}
	defer db.Close()
	db.SetMaxIdleConns(applicationConnections)
	t.deploy(steps(task("work", "work")))
	statement, err := db.PrepareContext(t.ctx, `SELECT belay_start($1, $2)`)
	if t.check(err); err != nil {
		return
	}
	defer statement.Close()
	variables := `{"order":` + load.Payload + `}`
	inSQL := func(int) error { _, err := statement.ExecContext(t.ctx, mainProcess, variables); return err }
	ordinary := func(int) error { return t.driver.start(t.ctx, mainProcess, variables) }
	t.noteStartDelay(inSQL)
	n := max(int(30_000*t.scale), 500)
	few, many, inbox := t.startRate(n, applicationConnections, ordinary), t.startRate(n, inFlight, ordinary), t.startRate(n, applicationConnections, inSQL)
	t.note("%.0f starts/s from %d connections: %.0f%% of the %.0f/s of as many ordinary callers, and %.0f%% of the %.0f/s of %d",
		inbox, applicationConnections, 100*inbox/few, few, 100*inbox/many, many, inFlight)
}

func (t *trial) started() int64 { return t.engine().Stats(t.ctx).InstancesStarted }

func (t *trial) startRate(n, atOnce int, start func(int) error) float64 {
	goal, began := t.started()+int64(n), time.Now()
	t.eachOf(n, atOnce, start)
	for t.started() < goal && t.sleep(time.Millisecond) {
	}
	return float64(n) / time.Since(began).Seconds()
}

// noteStartDelay measures the time from a commit to its start's, on an idle node. Some follow each other closely.
func (t *trial) noteStartDelay(start func(int) error) {
	var delays []time.Duration
	for i := 0; i < 30 && t.sleep([]time.Duration{330, 20, 170}[i%3]*time.Millisecond); i++ {
		before := t.started()
		t.check(start(i))
		committed := time.Now()
		for t.started() == before && t.sleep(200*time.Microsecond) {
		}
		delays = append(delays, time.Since(committed))
	}
	if slices.Sort(delays); len(delays) > 0 {
		t.note("on an idle node a start takes effect after %s, at worst %s", short(delays[len(delays)/2]), short(slices.Max(delays)))
	}
}
