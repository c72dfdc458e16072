// Package seam lets a test stand between an engine and the world. The seams
// travel in the context of engine.Open, so they are no part of its API.
//
// Waiting needs no seam: under testing/synctest the timers of package time are virtual.
package seam

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"
)

// Set holds the seams of one engine. A nil field leaves the real thing in place.
type Set struct {
	// Clock is what the loop measures its own work by. Only the loop reads it.
	Clock Clock
	// Random gives the loop a duration below a limit.
	Random func(limit time.Duration) time.Duration
	// Pause is called at each Point, and may block there.
	Pause func(context.Context, Point)
	// Sizes lets a small test reach what only great loads otherwise do.
	Sizes Sizes

	// Wall is the time of day, on PostgreSQL too.
	Wall func() time.Time
	// Statement is called before each statement of a transaction, which fails with its error.
	Statement func(Statement) error
	// Hints stands in for PostgreSQL's notifications, for which synctest cannot wait.
	Hints Hints
	// Alerts stands in for the network on the way to the alert webhook.
	Alerts http.RoundTripper
}

// Sizes replace constants of the engine. No result may depend on them. 0 leaves one as it is.
type Sizes struct {
	RequestsPerRound, StepsPerCommand int
	// RecordsPerRound fill a round, which then holds over requests like those that made them.
	RecordsPerRound int
	// ItemsPerStep bounds a step of a signal, a batch or a deletion, and the follow-ups of one commit.
	ItemsPerStep int
	// BacklogInstances bounds the instances whose writing the store puts off.
	BacklogInstances int
	// ChangesPerPiece bounds the changes of one instance that a transaction indexes.
	ChangesPerPiece int
	// NodesPerStep bounds the elements and flows that one transaction writes for a deployment.
	NodesPerStep int
	// AwayBytes is the stored size from which an instance is loaded or a file compiled off the loop, and AwaySteps the work from which a phase is done there.
	AwayBytes int
	AwaySteps int64
	// AwayEntities is the size of instance above which a migration or a modification is done off the loop.
	AwayEntities int
	// ApartBytes is the size above which a command is bulky, and the records of an errand are uploaded.
	ApartBytes int
	// LockTimeout is how long a transaction waits for another node's.
	LockTimeout time.Duration
	// DoubtFor is how long a node assumes nothing after a sign of another.
	DoubtFor time.Duration
}

// Statement is SQL that is about to run.
type Statement struct {
	SQL string
	// IsWriter is set on the loop's connection.
	IsWriter bool
	// IsDone marks a second call, which follows a COMMIT that has succeeded.
	IsDone bool
}

// Hints carries hints between nodes; see persistence.Store.Hint and Listen.
type Hints interface {
	Send(hint string)
	Listen(ctx context.Context, heard func(hint string))
}

// Point is a place where one goroutine is about to affect others.
type Point int

const (
	// BeforeRound is in the loop, when it has something to do.
	BeforeRound Point = iota
	// BeforeQueue and BeforeRead are in a caller, with its context.
	BeforeQueue
	BeforeRead
	// BeforeHint, BeforeLook and BeforeLease are in the goroutines that deal with other nodes.
	BeforeHint
	BeforeLook
	BeforeLease
	// BeforeEnd is in whoever stops the loop, and then in the loop before it looks for further requests.
	BeforeEnd
)

type (
	key     struct{}
	nameKey struct{}
)

// Named gives the context for a piece of the engine's own work, by which Pause can tell it from others.
func Named(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, nameKey{}, name)
}

// NameOf is the name that Named has given, if any.
func NameOf(ctx context.Context) string {
	name, _ := ctx.Value(nameKey{}).(string)
	return name
}

// With gives the context with which to open an engine that has these seams.
func With(ctx context.Context, set Set) context.Context { return context.WithValue(ctx, key{}, set) }

// From gives the seams of a context, with the real thing for a Clock, Random or Pause that was nil.
func From(ctx context.Context) Set {
	set, _ := ctx.Value(key{}).(Set)
	if set.Clock == nil {
		set.Clock = time.Now
	}
	if set.Random == nil {
		set.Random = rand.N
	}
	if set.Pause == nil {
		set.Pause = func(context.Context, Point) {}
	}
	return set
}

// Clock tells the time, and never goes back.
type Clock func() time.Time

// Since is the time that has passed since t.
func (c Clock) Since(t time.Time) time.Duration { return c().Sub(t) }

// Until is the time that is left until t.
func (c Clock) Until(t time.Time) time.Duration { return t.Sub(c()) }
