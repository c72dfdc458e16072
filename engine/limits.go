package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/interpreter"
)

// Limits bounds what callers and instances may use. Past a limit a command is
// refused or, inside a running instance, an incident is raised; the message
// names the field.
type Limits struct {
	// MemoryBytes is the memory that the engine is to stay within: by default 1 GiB, or the
	// limit of its container if that is lower. The defaults of MaxEntities, MaxVariables, MaxQueuedBytes and
	// CacheBytes are shares of it; those of MaxRequestBytes, MaxVariableBytes and
	// MaxExpressionBytes shrink with it. The engine leaves Go's own memory limit alone.
	MemoryBytes int
	// MaxRequestBytes bounds one request, a deployment included.
	MaxRequestBytes int
	// MaxJobBytes bounds one job with its variables, and one batch of jobs.
	MaxJobBytes int
	// MaxVariableBytes bounds all variables of one root instance, with the copies
	// that its calls, iterations and compensation records hold.
	MaxVariableBytes int
	// MaxVariables bounds their number. A quarter of it bounds those of one command.
	MaxVariables int
	// MaxDocumentBytes bounds the content of one document.
	MaxDocumentBytes int
	// MaxItems bounds the items of a multi-instance activity.
	MaxItems int
	// MaxCallDepth bounds the nesting of called processes.
	MaxCallDepth int
	// MaxReach bounds the processes that wait for one message, those that it starts, and those that one evaluation of conditions starts.
	MaxReach int
	// MaxHops bounds the elements passed in one scope without reaching a wait state. A timer that
	// is already due is none. A tenth of it bounds signals and messages that keep causing each other, and a hundredth such messages in a row.
	MaxHops int
	// MaxLoopBytes bounds what such a loop, or such signals and messages, may write. A step of an expression counts as a byte.
	MaxLoopBytes int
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
func DefaultLimits() Limits { return limitsWithin(defaultMemory()) }

// leastMemoryBytes leaves room for the program and the database's own caches.
const leastMemoryBytes = 64 << 20

var defaultMemory = sync.OnceValue(func() int {
	container, err := memlimit.FromCgroup()
	if err != nil {
		container = math.MaxUint64 // there is no container, or it has no limit
	}
	return int(max(min(container, 1<<30), leastMemoryBytes))
})

// limitsWithin gives the defaults for a memory budget. The shares are small since they count what
// is held, and not its copies on the way to the database or the garbage that Go has yet to collect.
func limitsWithin(memory int) Limits {
	return Limits{
		MemoryBytes:        memory,
		MaxRequestBytes:    min(memory/32, 16<<20),
		MaxJobBytes:        4 << 20,
		MaxVariableBytes:   min(memory/16, 64<<20),
		MaxVariables:       memory / 1024,
		MaxDocumentBytes:   64 << 20,
		MaxItems:           1_000_000,
		MaxCallDepth:       1_000,
		MaxReach:           1_000,
		MaxHops:            100_000,
		MaxLoopBytes:       256 << 20,
		MaxEntities:        memory / 4096,
		MaxExpressionSteps: expressions.DefaultSteps,
		MaxExpressionBytes: min(memory/16, expressions.DefaultBytes),
		MaxQueued:          4096,
		MaxQueuedBytes:     memory / 8,
		CacheBytes:         memory / 8,
	}
}

// Limits gives the limits that the engine runs with.
func (e *Engine) Limits() Limits { return e.config.Limits }

func (l *Limits) fields() []*int {
	return []*int{
		&l.MemoryBytes, &l.MaxRequestBytes, &l.MaxJobBytes, &l.MaxVariableBytes, &l.MaxDocumentBytes, &l.MaxItems, &l.MaxCallDepth, &l.MaxHops, &l.MaxLoopBytes,
		&l.MaxReach, &l.MaxEntities, &l.MaxVariables, &l.MaxExpressionSteps, &l.MaxExpressionBytes, &l.MaxQueued, &l.MaxQueuedBytes, &l.CacheBytes,
	}
}

func (l *Limits) fill() error {
	defaults := limitsWithin(cmp.Or(l.MemoryBytes, defaultMemory()))
	if defaults.MemoryBytes < leastMemoryBytes {
		return fmt.Errorf("the memory budget (MemoryBytes) is %d bytes, but must be at least %d", l.MemoryBytes, leastMemoryBytes)
	}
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
		MaxJobBytes: l.MaxJobBytes, MaxVariableBytes: l.MaxVariableBytes, MaxVariables: l.MaxVariables, MaxItems: l.MaxItems, MaxCallDepth: l.MaxCallDepth,
		MaxHops: l.MaxHops, MaxLoopBytes: l.MaxLoopBytes, MaxEntities: l.MaxEntities, StepsPerCommand: stepsPerCommand, Expression: l.forExpressions(),
	}
}

func (l Limits) forExpressions() expressions.Limits {
	return expressions.Limits{Steps: int64(l.MaxExpressionSteps), Bytes: int64(l.MaxExpressionBytes)}
}
