package engine

import (
	"cmp"
	"errors"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/interpreter"
)

// Limits bounds what callers and instances may use. Past a limit a command is
// refused or, inside a running instance, an incident is raised; the message
// names the field.
type Limits struct {
	// MaxRequestBytes bounds one request, a deployment included.
	MaxRequestBytes int
	// MaxJobBytes bounds one job with its variables, and one batch of jobs.
	MaxJobBytes int
	// MaxVariableBytes bounds all variables of one root instance, with the copies
	// that its calls, iterations and compensation records hold.
	MaxVariableBytes int
	// MaxDocumentBytes bounds the content of one document.
	MaxDocumentBytes int
	// MaxItems bounds the items of a multi-instance activity.
	MaxItems int
	// MaxCallDepth bounds the nesting of called processes.
	MaxCallDepth int
	// MaxHops bounds the elements passed in one scope without reaching a wait state.
	MaxHops int
	// MaxEntities bounds the active elements, jobs and subscriptions of one root instance.
	MaxEntities int
	// MaxExpressionSteps and MaxExpressionBytes bound the work of one expression.
	MaxExpressionSteps int
	MaxExpressionBytes int
	// MaxQueued bounds the commands that wait for a commit, and MaxQueuedBytes their
	// variables and files. Those that start new work may take half of each.
	MaxQueued      int
	MaxQueuedBytes int
	// CacheBytes is about how much memory recently used instances may take.
	CacheBytes int
}

// DefaultLimits gives the limits that apply unless others are set.
func DefaultLimits() Limits {
	return Limits{
		MaxRequestBytes:    16 << 20,
		MaxJobBytes:        4 << 20,
		MaxVariableBytes:   64 << 20,
		MaxDocumentBytes:   64 << 20,
		MaxItems:           1_000_000,
		MaxCallDepth:       1_000,
		MaxHops:            100_000,
		MaxEntities:        2_500_000,
		MaxExpressionSteps: expressions.DefaultSteps,
		MaxExpressionBytes: expressions.DefaultBytes,
		MaxQueued:          4096,
		MaxQueuedBytes:     128 << 20,
		CacheBytes:         48 << 20,
	}
}

// Limits gives the limits that the engine runs with.
func (e *Engine) Limits() Limits { return e.config.Limits }

func (l *Limits) fields() []*int {
	return []*int{
		&l.MaxRequestBytes, &l.MaxJobBytes, &l.MaxVariableBytes, &l.MaxDocumentBytes, &l.MaxItems, &l.MaxCallDepth, &l.MaxHops,
		&l.MaxEntities, &l.MaxExpressionSteps, &l.MaxExpressionBytes, &l.MaxQueued, &l.MaxQueuedBytes, &l.CacheBytes,
	}
}

func (l *Limits) fill() error {
	defaults := DefaultLimits()
	for i, field := range l.fields() {
		*field = cmp.Or(*field, *defaults.fields()[i])
		if *field < 0 {
			return errors.New("a limit must not be negative")
		}
	}
	return nil
}

// stepsPerCommand keeps one command to a few milliseconds.
const stepsPerCommand = 2000

func (l Limits) forInterpreter() interpreter.Limits {
	return interpreter.Limits{
		MaxJobBytes: l.MaxJobBytes, MaxVariableBytes: l.MaxVariableBytes, MaxItems: l.MaxItems, MaxCallDepth: l.MaxCallDepth,
		MaxHops: l.MaxHops, MaxEntities: l.MaxEntities, StepsPerCommand: stepsPerCommand, Expression: l.forExpressions(),
	}
}

func (l Limits) forExpressions() expressions.Limits {
	return expressions.Limits{Steps: int64(l.MaxExpressionSteps), Bytes: int64(l.MaxExpressionBytes)}
}
