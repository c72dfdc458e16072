// Package interpreter moves tokens: given a state, a command and the time, it
// changes the state and returns the records of that change. It has no I/O,
// clock, goroutine or lock of its own; whatever it needs arrives in Env.
package interpreter

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// Definition is one deployed version of a process.
type Definition struct {
	Key        state.Key
	Deployment state.Key
	Version    int
	Process    *bpmn.Process
	// MigrationWeight is that of the Process, for callers who budget migrations.
	MigrationWeight int
}

// Catalog finds what has been deployed. Its methods return the zero value
// if nothing matches; an error means that the catalog itself has failed. from is
// the definition that asks, for bindings of type deployment.
type Catalog interface {
	// Definition also knows a deleted definition, since instances may have used it.
	Definition(key state.Key) (*Definition, error)
	FindProcessByKey(key state.Key) (*Definition, error)
	FindProcess(id string, binding bpmn.Binding, from *Definition) (*Definition, error)
	FindDecision(id string, binding bpmn.Binding, from *Definition) (Decision, error)
	FindForm(id string, binding bpmn.Binding, from *Definition) (state.Key, error)
	FindResource(id string, binding bpmn.Binding, from *Definition) (state.Key, error)
}

// Decision is one deployed version of a decision.
type Decision interface {
	Key() state.Key
	// Evaluate returns the output and, also on failure, the JSON for the history.
	Evaluate(env expressions.Env) (output expressions.Value, report []byte, err error)
}

// Limits bounds what an instance may do. Past one, a command is rejected or the
// element gets an incident, and the message names the field.
type Limits struct {
	// MaxJobBytes bounds one job's variables, and one batch of jobs.
	MaxJobBytes int
	// MaxVariableBytes bounds all variables of one root instance, with the copies
	// that its calls, iterations and compensation records hold.
	MaxVariableBytes int
	// MaxVariables bounds their number, unless it is 0.
	MaxVariables int
	// MaxItems bounds the items of a multi-instance activity.
	MaxItems int
	// MaxCallDepth bounds the nesting of called processes.
	MaxCallDepth int
	// MaxHops bounds the elements passed in one scope without a wait state.
	MaxHops int
	// MaxLoopBytes bounds what a loop writes without a wait state, unless it is 0.
	MaxLoopBytes int
	// MaxEntities bounds the live elements, jobs and subscriptions of one root instance.
	MaxEntities int
	// StepsPerCommand is the work after which the rest is left for a Tick.
	StepsPerCommand int
	Expression      expressions.Limits
}

// Env is the world around the instances.
type Env struct {
	Catalog Catalog
	// Hurried, if not nil, is the Catalog for a phase that can be put off. It may give ErrNotYet.
	Hurried Catalog
	// Relink, if not nil, is Catalog.Definition for a process that is at hand, and so need not be read again.
	Relink func(key state.Key, process *bpmn.Process) (*Definition, error)
	// Gates may be nil, where job types have no settings.
	Gates Gates
	// NextBlock gives the instance with key root a further block of keys, which
	// must be above after.
	NextBlock func(root, after state.Key) (state.Key, error)
	Limits    Limits
	// DefaultHandler is the belay.handler of diagrams that set none.
	DefaultHandler string
	// Chance is nil unless uuid() and random number() are to be replayed.
	Chance expressions.Chance
}

// Result is what a command did.
type Result struct {
	// Stored is the stored form of the Records; nil if nothing changed. Both are valid until the interpreter's next command.
	Records []state.Record
	Stored  []byte
	// Job is the job that ActivateJob locked.
	Job *api.ActivatedJob
	// FailedAgain is the first incident that was raised for a step which the command tried again.
	FailedAgain *state.Incident
	// Attempts is empty unless the instance is traced.
	Attempts []Attempt
	// Signals and Handlers are work for other instances. The caller must store
	// them in the same commit as the records.
	Signals  []Signal
	Handlers []HandlerStart
	// Chain is the signals that have led to the command, if any.
	Chain *state.Chain
	// Work is what the command took, in the units of a Budget.
	Work int64
	// IsHeavy says that a step is left over which needs a larger Budget.
	IsHeavy bool
}

// Signal is a signal to broadcast.
type Signal struct {
	Name      string
	Variables state.Variables
	// Chain ends with this signal.
	Chain *state.Chain
}

// HandlerStart asks for the latest version of a process to be started, with Start.IsHandler.
type HandlerStart struct {
	ProcessID string
	Variables state.Variables
}

// Rejection is the error for a command that was refused and changed nothing.
type Rejection = api.Error

// NoRoom is the code of a rejection that is for the dispatcher alone.
const NoRoom api.Code = "NO_ROOM"

func reject(code api.Code, format string, args ...any) *Rejection {
	return &Rejection{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Fault is the error for a command that met a bug in Belay.
type Fault struct {
	// Element is the element whose step was running, or 0.
	Element state.Key
	Message string
	Stack   []byte
}

func (f *Fault) Error() string { return "engine fault: " + f.Message }

// envError carries an error of the Catalog or of NextBlock out of a step, so
// that element code need not pass on what it can do nothing about.
type envError struct{ error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(envError{err})
	}
	return value
}

// Interpreter runs commands, one at a time. It keeps only buffers between them.
type Interpreter struct {
	// Budget applies to each command from now on.
	Budget Budget
	x      run
}

// New returns an interpreter for the given world.
func New(env Env) *Interpreter { return &Interpreter{x: run{Env: env}} }

// Execute runs a command to the instance's next wait state, or until
// Limits.StepsPerCommand or the Budget is spent. After a *Rejection the state is unchanged.
// After a *Fault, or an error from Env, it must be discarded.
func (i *Interpreter) Execute(s *state.State, command Command, now int64) (result Result, err error) {
	x := &i.x
	defer x.recoverInto(&err)
	x.begin(s, now, i.Budget)
	if rejection := x.do(command); rejection != nil {
		if x.writer.Count() > 0 {
			panic("rejected after a change: " + rejection.Message)
		}
		return Result{}, rejection
	}
	x.work()
	return x.end(), nil
}

// recoverInto is deferred, and turns a panic into an error.
func (x *run) recoverInto(err *error) {
	switch cause := recover().(type) {
	case nil:
	case envError:
		*err = cause.error
	default:
		*err = &Fault{x.current, fmt.Sprint(cause), debug.Stack()}
	}
}

// ErrMismatch marks the error for a state that does not fit its definition.
var ErrMismatch = errors.New("the instance does not fit its definition")

// Link gives their nodes to the live elements that replayed records have touched.
// Call it after Replay and before Execute.
func Link(s *state.State, catalog Catalog) error {
	var definition *Definition
	for e := range s.Unlinked() {
		if definition == nil || definition.Key != e.Definition {
			var err error
			if definition, err = catalog.Definition(e.Definition); err != nil {
				return err
			}
			if definition == nil {
				return fmt.Errorf("%w: definition %d is missing", ErrMismatch, e.Definition)
			}
		}
		e.Node = definition.Process.Nodes[e.ID]
		if e.Node == nil {
			return fmt.Errorf("%w: definition %d has no element %q", ErrMismatch, e.Definition, e.ID)
		}
		if job := e.Job; job != nil && jobSpec(job) == nil {
			return fmt.Errorf("%w: element %q of definition %d has nothing that job %d could come from", ErrMismatch, e.ID, e.Definition, job.Key)
		}
	}
	s.SetLinked()
	return nil
}
