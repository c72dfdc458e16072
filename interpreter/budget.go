package interpreter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/state"
)

// Budget bounds the work of one command, in the steps of expressions. Reading
// and writing JSON counts too. The zero value bounds nothing.
//
// A budget decides only when work is done, never what comes of it.
type Budget struct {
	// Command is the work after which the remaining steps are left for a Tick.
	Command int64
	// Phase is the most that one phase of an element may take. One that needs
	// more is put off whole, and the Result says that the instance IsHeavy.
	Phase int64
	// Writes is likewise the most variables, tokens, claims or conditions that a phase may deal with at once.
	Writes int
	// Part divides the records that the command may make, unless it is 0.
	Part int
}

const (
	// bytesPerStep is about how much JSON is decoded or encoded in the time of a step.
	bytesPerStep = 4
	// weighedBytes is the size from which the decoding of a variable is worth counting.
	weighedBytes = 4 << 10
	// HurriedShare divides the limit on steps of an expression that cannot be put off.
	HurriedShare = 10
)

// meter counts the work of a command.
type meter struct {
	Budget
	usage expressions.Usage
	// stepsApart is the decoding outside any phase. Conditions share a limit on usage, which must not depend on what is decoded already.
	stepsApart int64
	// phase is the element whose phase is running, or nil. phaseSteps and
	// phaseRecords are the counts at the last point from which it can be run again.
	phase        *state.Element
	phaseSteps   int64
	phaseRecords int
	// reading is what the present evaluation sees from the place of viewer, and unread says that it was denied a variable.
	viewer  *state.Element
	reading expressions.Variables
	unread  bool
	// decoded is the memory of the large variables that it has read, which have these names.
	decoded      int
	decodedNames []string
}

// putOff unwinds a phase that is too much for the budget.
type putOff struct{}

func (x *run) putOff() {
	x.result.IsHeavy = true
	panic(putOff{})
}

// tryPhase is runPhase that reports false, having changed nothing, if the phase has to be put off.
func (x *run) tryPhase(e *state.Element) (failure *state.Failure, ran bool) {
	phase := e.Phase
	x.meter.phase, x.meter.phaseSteps, x.meter.phaseRecords = e, x.meter.usage.Steps, x.writer.Count()
	defer func() {
		x.meter.phase, x.meter.unread = nil, false
		if x.result.IsHeavy {
			_ = recover().(putOff)
			e.Phase = phase
		}
	}()
	return x.runPhase(e), true
}

// repeatable says that running the present phase again would not repeat what it has recorded so far.
func (x *run) repeatable() { x.meter.phaseRecords = x.writer.Count() }

func (x *run) canPutOff() bool {
	return x.meter.phase != nil && x.meter.phaseRecords == x.writer.Count()
}

// affordWriting puts the phase off rather than make so many records.
func (x *run) affordWriting(count int) {
	if x.meter.Writes > 0 && count > x.meter.Writes && x.canPutOff() {
		x.putOff()
	}
}

// affordBytes puts the phase off rather than write more than a command should.
func (x *run) affordBytes(bytes int) {
	if x.meter.Phase > 0 && bytes > bytesPerCommand && x.canPutOff() {
		x.putOff()
	}
}

// charge counts work that is no expression's, and puts the phase off if that was more than it had left.
func (x *run) charge(steps int) {
	left := x.stepsLeft()
	if x.meter.usage.Steps += int64(steps); int64(steps) > left {
		x.putOff()
	}
}

// ErrNotYet is from a catalog that would take too long to answer.
var ErrNotYet = errors.New("the definition is not at hand")

// find asks the catalog, and puts the phase off rather than wait for it.
func find[T any](x *run, ask func(Catalog) (T, error)) T {
	if x.Hurried == nil || !x.canPutOff() {
		return must(ask(x.Catalog))
	}
	found, err := ask(x.Hurried)
	if errors.Is(err, ErrNotYet) {
		x.putOff()
	}
	return must(found, err)
}

// stepsLeft is what the budget leaves to the present phase.
func (x *run) stepsLeft() int64 {
	if m := &x.meter; m.Phase > 0 && x.canPutOff() {
		return max(m.Phase-(m.usage.Steps-m.phaseSteps), 1)
	}
	return math.MaxInt64
}

// stepLimit is the steps past which an expression fails, whatever the budget.
func (x *run) stepLimit() int64 {
	limit := cmp.Or(x.Limits.Expression.Steps, expressions.DefaultSteps)
	if x.canPutOff() {
		return limit
	}
	return max(limit/HurriedShare, 1)
}

// feel is the surroundings of one evaluation. Pass that evaluation's error to afford.
func (x *run) feel(variables expressions.Variables) expressions.Env {
	env := expressions.Env{Variables: withInstance(variables), Now: time.UnixMilli(x.now).UTC(), Limits: x.Limits.Expression, Usage: &x.meter.usage, Chance: x.Chance}
	env.Limits.Steps = min(x.stepLimit(), x.stepsLeft())
	e := x.meter.phase
	if e == nil {
		e = viewerOf(variables)
	}
	if e != nil && x.state.VariableBytes()+e.Payload.Size() >= weighedBytes {
		x.meter.viewer, x.meter.reading, env.Variables = e, env.Variables, (*metered)(x)
		x.meter.decoded, x.meter.decodedNames = 0, x.meter.decodedNames[:0]
	}
	return env
}

// afford puts the phase off if an evaluation has stopped at the budget, and not at its limit.
// It gives the error that the evaluation is to fail with.
func (x *run) afford(env expressions.Env, err error) error {
	outOfSteps := err != nil && errors.Is(err, expressions.ErrSteps)
	switch tooMuch := x.checkDecoded(); {
	case x.meter.unread || outOfSteps && env.Limits.Steps < x.stepLimit():
		x.putOff()
	case tooMuch != nil:
		return tooMuch
	case outOfSteps && !x.canPutOff():
		return fmt.Errorf("%w; here an expression gets a tenth of that setting, so compute this in a mapping or a script task", err)
	}
	return err
}

// checkDecoded follows an evaluation.
func (x *run) checkDecoded() error {
	if x.meter.decoded <= x.decodedLimit() {
		return nil
	}
	x.meter.decoded = 0
	return fmt.Errorf("the variables that it reads would take more than %d bytes of memory, which is the limit (four times MaxExpressionBytes)", x.decodedLimit())
}

// metered is the variables of an evaluation. It counts what decoding them costs, and denies what the budget cannot pay.
type metered run

func (m *metered) Lookup(name string) (expressions.Value, bool) {
	x := (*run)(m)
	if json := unwrittenIn(x.meter.reading).Get(name); json != nil {
		if len(json) >= weighedBytes && !x.affordReading(name, len(json), func() int { return jsonparts.DecodedBytes(json) }) {
			return nil, false
		}
		return x.meter.reading.Lookup(name)
	}
	v := x.meter.viewer.Visible(name)
	if v == nil || v.Size() < weighedBytes {
		return x.meter.reading.Lookup(name)
	}
	wasDecoded, toDecode := v.IsDecoded(), v.Size()
	if wasDecoded {
		toDecode = 0
	}
	if !x.affordReading(name, toDecode, v.DecodedBytes) {
		return nil, false
	}
	value, found := x.meter.reading.Lookup(name)
	if !wasDecoded && v.IsDecoded() {
		x.state.WeighDecoded(v)
	}
	return value, found
}

// decodedLimit bounds the memory of an instance's decoded variables.
func (x *run) decodedLimit() int { return DecodedLimit(x.Limits.Expression) }

// DecodedLimit bounds the memory that variables may take as values.
func DecodedLimit(l expressions.Limits) int {
	return 4 * int(cmp.Or(l.Bytes, expressions.DefaultBytes))
}

// affordReading pays for a large variable of which so many bytes are still to be decoded, and reports whether it may be read.
// Its memory counts once for each evaluation, also if it is decoded already, so that the outcome does not depend on that.
func (x *run) affordReading(name string, toDecode int, memory func() int) bool {
	m := &x.meter
	if m.unread = m.unread || int64(toDecode/bytesPerStep) > x.stepsLeft(); m.unread {
		return false
	}
	if m.phase != nil {
		m.usage.Steps += int64(toDecode / bytesPerStep)
	} else {
		m.stepsApart += int64(toDecode / bytesPerStep)
	}
	if !slices.Contains(m.decodedNames, name) {
		bytes := memory()
		m.decoded, m.decodedNames = m.decoded+bytes, append(m.decodedNames, name)
		if toDecode > 0 && x.state.DecodedBytes()+bytes > x.decodedLimit() {
			x.state.ForgetDecoded()
		}
	}
	return m.decoded <= x.decodedLimit()
}

// spent is the work of the command so far.
func (x *run) spent() int64 {
	return x.meter.usage.Steps + x.meter.stepsApart + int64(x.writer.Bytes()/bytesPerStep)
}
