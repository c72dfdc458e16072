package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Key identifies an instance, a job, an incident, a definition and so on.
type Key = state.Key

// Variables is a JSON object, split into its members. It reads and writes
// itself as JSON, and keeps numbers exactly as they were written.
type Variables = state.Variables

// Config configures an engine. The zero value runs in memory.
type Config struct {
	// Folder holds the embedded store, and is created if it is missing.
	Folder string
	// Database is a PostgreSQL URL, used instead of Folder. Any number of engines may share it.
	Database string
	// ControlledClock allows PinClock.
	ControlledClock bool
	// DefaultHandler is the id of the process that handles failures of diagrams which name none.
	DefaultHandler string
	// AlertWebhook is a URL to which events are posted, signed with AlertSecret if that is set.
	AlertWebhook, AlertSecret string
	// Retain is how long finished instances, batches and events are kept; 0 keeps them for ever.
	Retain time.Duration
	// Limits bounds what callers and instances may use. A zero field takes its default.
	Limits Limits
	// Logger is slog.Default() if nil.
	Logger *slog.Logger
}

// Engine is a running engine.
type Engine struct {
	config      Config
	log         *slog.Logger
	store       *persistence.Store
	definitions definitionCache
	awaiting    awaiting
	counters    counters
	newEvents   bell
	handlers    handlerSet

	entrance
	// nudge wakes the loop to look at its hints.
	nudge chan struct{}
	peers peers

	// draining ends with Drain, running with Close, and stopped is closed once the loop has ended.
	draining, running context.Context
	drain, stop       context.CancelFunc
	stopped           chan struct{}
	helpers           sync.WaitGroup
	close             func() error
}

// Open opens the store and starts an engine on it. Instances go on where they were.
func Open(ctx context.Context, config Config) (*Engine, error) {
	if config.Folder != "" && config.Database != "" {
		return nil, errTwoStores
	}
	if err := errors.Join(config.Limits.fill(), config.checkBackground()); err != nil {
		return nil, err
	}
	store, err := persistence.Open(ctx, persistence.Config{Folder: config.Folder, Database: config.Database, CacheBytes: config.Limits.CacheBytes})
	if err != nil {
		return nil, err
	}
	e := &Engine{
		config: config, log: cmp.Or(config.Logger, slog.Default()), store: store,
		entrance: entrance{requests: make(chan *request, config.Limits.MaxQueued), starts: make(chan *request, (config.Limits.MaxQueued+1)/2)},
		nudge:    make(chan struct{}, 1), stopped: make(chan struct{}),
		peers: peers{hasTold: make(chan struct{}, 1)},
	}
	e.running, e.stop = context.WithCancel(context.Background())
	e.draining, e.drain = context.WithCancel(e.running)
	e.close = sync.OnceValue(func() error {
		e.handlers.stopAll()
		e.stop()
		<-e.stopped
		e.helpers.Wait()
		return store.Close()
	})
	l := newLoop(e)
	// Replaying the journal is part of opening, so that damage is reported here.
	err = l.attempt(nil, false)
	for persistence.IsConflict(err) && ctx.Err() == nil {
		err = l.attempt(nil, false) // another node is deleting a resource
	}
	if err != nil {
		e.stop()
		return nil, errors.Join(err, store.Close())
	}
	go l.run()
	e.startBackground()
	if store.Shared() {
		e.joinPeers()
	}
	return e, nil
}

// Drain ends all long polls, job streams and waits for results, now and from
// now on, so that a server can finish its requests. Commands still work.
func (e *Engine) Drain() { e.drain() }

// Close stops the handlers, finishes the commands that have been accepted, and closes the store.
func (e *Engine) Close() error { return e.close() }

// Ping reports whether the engine can take commands.
func (e *Engine) Ping(ctx context.Context) error {
	return e.submit(ctx, &request{run: func(*transaction) error { return nil }})
}

// query reads one moment of the database, which shows every acknowledged command.
func (e *Engine) query(ctx context.Context, read func(persistence.Reader) error) error {
	err := e.submit(ctx, &request{run: func(t *transaction) error { return t.catchUp() }})
	if err != nil {
		return err
	}
	return e.read(ctx, read)
}

// read is query for what is written in the commit itself, such as definitions.
func (e *Engine) read(ctx context.Context, read func(persistence.Reader) error) error {
	err := e.store.Read(ctx, read)
	if refusal := (*Error)(nil); err == nil || errors.As(err, &refusal) {
		return err
	}
	if ctx.Err() != nil {
		return refuse(DeadlineExceeded, "the query was given up: %v", ctx.Err())
	}
	return refuse(Unavailable, "the store could not be read: %v", err)
}

// inspect shows the state of the running root instance that a key belongs to.
// It has ended if there is none. look runs in the loop: it must be quick, change
// nothing, keep nothing of the state, and bear being run again.
func (e *Engine) inspect(ctx context.Context, key Key, look func(*state.State) error) error {
	return e.submit(ctx, &request{key: key, run: func(t *transaction) error {
		in, err := t.instance(key)
		if err != nil {
			return err
		}
		return look(in.State)
	}})
}

// ParseVariables checks and splits a JSON object. Nothing and null count as an empty one.
func ParseVariables(json []byte) (Variables, error) {
	variables, err := state.ParseVariables(json)
	if err != nil {
		return nil, refuse(InvalidArgument, "%v", err)
	}
	return variables, nil
}

// Error is a refusal or a failure, with a code from Camunda's API.
type Error = interpreter.Rejection

// StorageFormat is the number of the format in which this version stores data.
// It opens older formats, and refuses newer ones.
const StorageFormat = persistence.Format
