package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/belay-bpmn/belay/engine/internal/alerts"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/counters"
	"github.com/belay-bpmn/belay/engine/internal/dispatch"
	"github.com/belay-bpmn/belay/engine/internal/events"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/handlers"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/peers"
	"github.com/belay-bpmn/belay/engine/internal/retention"
	"github.com/belay-bpmn/belay/engine/internal/waiters"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/persistence"
)

// Engine is a running engine.
type Engine struct {
	config      Config
	loop        *loop.Loop
	compiled    *catalog.Compiled
	waiters     *waiters.Set
	peers       *peers.Peers
	counters    *counters.Counters
	events      *events.Feed
	handlers    handlers.Set
	turns       turns
	sizes       seam.Sizes
	isRationing func() bool
	// variableRoom counts the variables of commands that bring many.
	variableRoom *semaphore.Weighted

	usesConnectors atomic.Bool
	exports        atomic.Int32

	// draining ends with Drain or Close.
	draining context.Context
	drain    context.CancelFunc
	close    func() error
}

// Open opens the store and starts an engine on it. Instances go on where they were.
func Open(ctx context.Context, config Config) (*Engine, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	store, err := persistence.Open(ctx, persistence.Config{Folder: config.Folder, Database: config.Database, CacheBytes: config.Limits.CacheBytes})
	if err != nil {
		return nil, err
	}
	seams, newEvents, limits := seam.From(ctx), new(wake.Broadcast), &config.Limits
	compiled := &catalog.Compiled{MemoryBytes: limits.MemoryBytes, BytesPerTransaction: seams.Sizes.AwayBytes}
	e := &Engine{config: config, compiled: compiled, waiters: new(waiters.Set), peers: peers.New(store, seams), counters: new(counters.Counters)}
	e.turns, e.sizes = newTurns(config.Limits.MemoryBytes), seams.Sizes
	node := execution.New(execution.Config{
		Store: store, Compiled: e.compiled, Dispatcher: dispatch.New(seams.Clock, limits.MaxJobBytes, limits.MemoryBytes),
		Waiters: e.waiters, Peers: e.peers, Counters: e.counters, Tracer: config.Tracer, NewEvents: newEvents, Clock: seams.Clock, Log: config.Logger,
		Limits: limits.forInterpreter(), MaxReach: limits.MaxReach, Sizes: seams.Sizes,
		DefaultHandler: config.DefaultHandler, ControlledClock: config.ControlledClock, KeepsAlerts: config.AlertWebhook != "",
	})
	e.isRationing = node.Dispatcher.IsRationing
	e.variableRoom = semaphore.NewWeighted(int64(execution.MostPerCommand(limits.MaxVariables)))
	if e.loop, err = loop.Start(ctx, loop.Config{Node: node, Seams: seams, MaxQueued: limits.MaxQueued, MaxQueuedBytes: limits.MaxQueuedBytes}); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	e.events = &events.Feed{Loop: e.loop, Peers: e.peers, Added: newEvents}
	running, stop := context.WithCancel(context.Background())
	e.draining, e.drain = context.WithCancel(running)
	background := e.startBackground(running, seams)
	e.close = sync.OnceValue(func() error {
		e.handlers.StopAll()
		stop()
		e.loop.Stop()
		background.Wait()
		return store.Close()
	})
	return e, nil
}

// startBackground starts the work beside the loop, which goes on until the context ends.
func (e *Engine) startBackground(ctx context.Context, seams seam.Set) *sync.WaitGroup {
	var background sync.WaitGroup
	start := func(name string, work func(context.Context)) {
		background.Go(func() {
			for ctx.Err() == nil {
				fault, ok := errors.AsType[*panics.Error](panics.Catch(func() error { work(seam.Named(ctx, name)); return nil }))
				if !ok {
					return
				}
				e.config.Logger.Error("engine fault in background work, which starts again", "error", fault.Message, "stack", string(fault.Stack))
				wake.Pause(ctx, time.Second)
			}
		})
	}
	start("hints", func(ctx context.Context) {
		e.peers.Exchange(ctx, func(h peers.Hint) {
			if h.All || h.Inbox || len(h.JobTypes) > 0 || len(e.waiters.Roots()) > 0 {
				e.loop.Nudge()
			}
		})
	})
	if c := e.config; c.AlertWebhook != "" {
		sender := alerts.Sender{Loop: e.loop, Events: e.events, Log: c.Logger, URL: c.AlertWebhook, Secret: c.AlertSecret, Transport: seams.Alerts}
		start("alerts", func(ctx context.Context) { e.peers.TakeTurnsAtAlerts(ctx, sender.Run) })
	}
	if c := e.config; c.Retain > 0 {
		start("retention", retention.Cleaner{Loop: e.loop, Log: c.Logger, Period: c.Retain}.Run)
	}
	return &background
}

// Drain ends all long polls, job streams and waits for results, now and from
// now on, so that a server can finish its requests. Commands still work.
func (e *Engine) Drain() { e.drain() }

// Close stops the handlers, finishes the commands that have been accepted, and closes the store.
func (e *Engine) Close() error { return e.close() }

// Ping reports whether the engine can take commands.
func (e *Engine) Ping(ctx context.Context) error {
	return e.loop.Do(ctx, loop.Request{}, func(*execution.Tx) error { return nil })
}

// StorageFormat is the number of the format in which this version stores data.
// It opens older formats, and refuses newer ones.
const StorageFormat = persistence.Format
