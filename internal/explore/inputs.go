package explore

import (
	"bytes"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// Values are chosen as late as can be. A move is first made with none. If the
// interpreter then reads a variable that has to come from outside, the move is
// made again with each value worth trying, and so on until it lacks nothing.
// So a variable that is not read on a path costs that path nothing.

// input is a variable that comes with a move.
type input struct {
	name string
	// json is nil if the variable stays as it is.
	json []byte
	// instance is where the variable is set before the move. It is 0 if the move itself brings it.
	instance state.Key
	// fallback is the instance to use if that does not work.
	fallback state.Key
	// present is the value that the variable has without this input, or nil.
	present []byte
}

func (m *move) payload() (variables api.Variables) {
	for _, in := range m.inputs {
		if in.instance == 0 && in.json != nil {
			variables = append(variables, api.Pair{Name: in.name, JSON: in.json})
		}
	}
	return variables
}

func (m *move) isCondition() bool {
	return m.verb == trigger && m.node != nil && m.node.Event.Type == bpmn.ConditionalEvent
}

func (m *move) bringsVariables() bool {
	switch m.verb {
	case fail, timeOut, activate:
		return false
	case trigger:
		return m.node != nil && m.node.Event.Name != nil
	case start:
		return m.node.Event.Type != bpmn.TimerEvent
	}
	return true
}

// given shows variables to FEEL.
type given api.Variables

func (g given) Lookup(name string) (expressions.Value, bool) {
	value, err := expressions.FromJSON(api.Variables(g).Get(name))
	return value, err == nil
}

// Watch makes the explorer an interpreter.Watcher.
func (x *explorer) Watch(e *state.Element, expression *expressions.Expression, variables expressions.Variables) {
	// Making a conditional event's condition true is a move of its own.
	if s := x.sites[expression]; s != nil && expression != s.node.Event.Condition {
		x.playing.read(s, e, variables)
	}
}

// read notes the first variable that a site lacks, or that has not arrived there.
func (p *play) read(s *site, e *state.Element, variables expressions.Variables) {
	for _, name := range s.reads {
		if p.unknown != nil || p.missed != nil {
			return
		}
		var present []byte
		if value, exists := variables.Lookup(name); exists {
			present, _ = expressions.ToJSON(value) // what cannot be written is as good as absent
		}
		if present != nil && (!p.mayChange(s, name) || slices.Contains(p.checked, name)) {
			continue
		}
		at := slices.IndexFunc(p.move.inputs, func(in input) bool { return in.name == name })
		if at < 0 {
			p.unknown = p.newInput(name, present, e)
			continue
		}
		// One that has reached an earlier reader is only brought another way if there is one.
		in := &p.move.inputs[at]
		if in.json != nil && !bytes.Equal(in.json, present) && (in.instance != in.fallback || !slices.Contains(p.checked, name)) {
			p.missed = in
		}
		p.checked = addOnce(p.checked, name)
	}
}

// mayChange reports whether a variable that has a value may have got another by the time that a site reads it.
func (p *play) mayChange(s *site, name string) bool {
	switch {
	case !p.steering[name] || name == "loopCounter" || name == "caughtError":
		return false
	case p.isFickle:
		return s.steers
	}
	return s.steers && !p.written[name] && (p.move.isCondition() && s.node == p.move.node || p.isInLoop(s.node))
}

func (p *play) newInput(name string, present []byte, reader *state.Element) *input {
	in := &input{name: name, present: present}
	for reader != nil && (reader.Process == nil || reader.Key > p.lastOld) {
		reader = reader.Scope
	}
	// Nobody reaches into an instance to change what the diagram has computed.
	if reader != nil && (present == nil || !p.written[name]) {
		in.fallback = reader.Key
	}
	if !p.move.bringsVariables() {
		in.instance = in.fallback
	}
	return in
}

// with lists the move with each value that an input can have, the present one first.
func (m *model) with(base move, in input) (moves []move) {
	values := m.valuesOf(in.name)
	if in.instance == 0 && !base.bringsVariables() {
		values = nil
	}
	if in.present != nil || values == nil {
		values = append([][]byte{nil}, values...)
	}
	for _, in.json = range values {
		if in.json == nil || !bytes.Equal(in.json, in.present) {
			varied := base
			varied.inputs = append(slices.Clip(base.inputs), in)
			moves = append(moves, varied)
		}
	}
	return moves
}

// rerouted is the move with an input that has missed its reader brought another way, or else left out.
func rerouted(m move, name string) move {
	m.inputs = slices.Clone(m.inputs)
	at := slices.IndexFunc(m.inputs, func(in input) bool { return in.name == name })
	if in := &m.inputs[at]; in.instance != in.fallback {
		in.instance = in.fallback
	} else {
		in.json = nil
	}
	m.inputs = m.inputs[:at+1] // those after it were asked for on a path that is no longer taken
	return m
}

// maxVariants bounds the plays of one move.
const maxVariants = 4000

// vary makes a move with all the values that can matter, and shows each result to visit.
// Those that differ least from the first values come first, in case there are too many.
func (x *explorer) vary(from *point, first move, visit func(*play)) {
	plays := 0
	for queue := []move{first}; len(queue) > 0; queue = queue[1:] {
		for m, isDone := queue[0], false; !isDone; plays++ {
			if plays == maxVariants {
				x.cut("too many combinations of values meet at %q", label(x.nodeOf(from, &first)))
				return
			}
			switch p := x.play(from, m, nil); {
			case p.missed != nil:
				m = rerouted(m, p.missed.name)
			case p.unknown != nil:
				variants := x.with(m, *p.unknown)
				m, queue = variants[0], append(queue, variants[1:]...)
			default:
				isDone = true
				if x.accept(p) {
					visit(p)
				}
			}
		}
	}
}

// nodeOf is where a move happens.
func (x *explorer) nodeOf(from *point, m *move) *bpmn.Node {
	if m.node != nil {
		return m.node
	}
	return x.load(from).Element(m.element).Node
}
