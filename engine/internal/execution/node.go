// Package execution is what happens inside a transaction: commands reach their
// instances, and what those cause reaches other instances, workers and operators.
//
// All of it belongs to the loop's goroutine; package loop says who owns what.
package execution

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/counters"
	"github.com/belay-bpmn/belay/engine/internal/dispatch"
	"github.com/belay-bpmn/belay/engine/internal/gates"
	"github.com/belay-bpmn/belay/engine/internal/peers"
	"github.com/belay-bpmn/belay/engine/internal/waiters"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Config is what a Node works with.
type Config struct {
	Store      *persistence.Store
	Compiled   *catalog.Compiled
	Dispatcher *dispatch.Dispatcher
	Waiters    *waiters.Set
	Peers      *peers.Peers
	Counters   *counters.Counters
	// Tracer is nil unless spans are exported.
	Tracer api.Tracer
	// NewEvents is sent after each commit that has events.
	NewEvents *wake.Broadcast
	Clock     seam.Clock
	Sizes     seam.Sizes
	Log       *slog.Logger

	Limits interpreter.Limits
	// MaxReach bounds the processes that one command starts or gives a message, all in its commit.
	MaxReach       int
	DefaultHandler string
	// ControlledClock has a pinned clock obeyed, and KeepsAlerts has events wait for the webhook.
	ControlledClock, KeepsAlerts bool
}

// Node is what the loop keeps in memory from one transaction to the next.
type Node struct {
	Config
	catalog     *catalog.Catalog
	interpreter *interpreter.Interpreter
	due         dueWork
	inbox       inbox
	gates       *gates.Set
	faults      faults
	chains      chains
	errands     errands
	payload     payload
	// isEveryday says of likenesses whether their last request cost no more than everyday ones.
	isEveryday map[likeness]bool
	// suspect is the work during which a transaction last failed.
	suspect work
	// isCareful has the next transaction store what it causes, and leave the doing to a later one.
	isCareful bool
	// hasMissedEnds says that instances may have ended whose waiters were not told.
	hasMissedEnds bool
	// RunErrand is the loop's. It has another goroutine Run an errand, and then pass it to Tx.Return.
	RunErrand func(*Errand)
	// happenings belongs to the current transaction.
	happenings counters.Happenings
	// current is the latest transaction; nil if that could not begin.
	current *Tx
}

// New is a node that knows nothing of its store yet.
func New(config Config) *Node {
	config.Limits.StepsPerCommand = cmp.Or(config.Sizes.StepsPerCommand, config.Limits.StepsPerCommand)
	n := &Node{Config: config, catalog: catalog.New(config.Compiled)}
	n.gates = n.newGates()
	n.interpreter = interpreter.New(interpreter.Env{
		Catalog: n.catalog, Hurried: n.catalog.Hurried(), Relink: n.catalog.Relink, Gates: n.gates, Limits: n.Limits, DefaultHandler: n.DefaultHandler,
		NextBlock: func(root, after api.Key) (api.Key, error) { return n.current.Store.NextBlock(root, after) },
	})
	n.due.forget()
	n.errands.forget()
	n.inbox.resume()
	return n
}

// Forget follows a rollback, which may have made anything in memory untrue.
func (n *Node) Forget() {
	n.catalog.Forget()
	n.Dispatcher.Forget()
	n.payload = payload{}
	n.due.forget()
	n.errands.forget()
	n.inbox.resume()
	n.gates.Forget()
}

// MayHaveCommitted follows a commit of unknown outcome, which nobody was told of. Those who wait for events or ends must look again.
func (n *Node) MayHaveCommitted() {
	n.hasMissedEnds = true
	n.NewEvents.Send()
}

// RestTime is how long nothing is due and no job can be handed out.
func (n *Node) RestTime() time.Duration {
	if n.Dispatcher.HasWork() || len(n.Store.Unreported()) > 0 {
		return 0
	}
	return min(n.due.restTime(n.Clock), n.due.until(n.Dispatcher.HeldUntil(), n.Clock), n.inbox.restTime(n.Clock))
}
