package compile

import (
	"fmt"
	"math"
	"sync"

	"github.com/expr-lang/expr/vm"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Value is a FEEL value.
type Value = value.Value

// Scope is one link in the chain of names that an expression sees: its entries,
// then its one name, then its parent. It is the environment of expr's VM.
type Scope struct {
	machine *machine
	parent  *Scope
	entries value.Variables
	name    string
	value   Value
	named   bool
}

// Root returns the outermost scope of a run, which has the caller's variables.
func Root(r *value.Run) *Scope { return &r.Host.(*machine).root }

// Run returns the evaluation that the scope belongs to.
func (s *Scope) Run() *value.Run { return &s.machine.Run }

// Bind returns a scope with one more name.
func (s *Scope) Bind(name string, v Value) *Scope {
	return &Scope{machine: s.machine, parent: s, name: name, value: v, named: true}
}

// With returns a scope with more names.
func (s *Scope) With(entries value.Variables) *Scope {
	return &Scope{machine: s.machine, parent: s, entries: entries}
}

// Lookup returns the innermost value of that name.
func (s *Scope) Lookup(name string) (Value, bool) { return s.lookup(name, true) }

// lookup searches the caller's variables, at the root, only if asked to.
func (s *Scope) lookup(name string, inRoot bool) (Value, bool) {
	const linksPerStep = 4
	r := s.Run()
	for links := 1; s != nil && (inRoot || s.parent != nil); s, links = s.parent, links+1 {
		if links%linksPerStep == 0 {
			r.Step(1)
		}
		if s.entries != nil {
			if v, ok := s.entries.Lookup(name); ok {
				return v, true
			}
		}
		if s.named && s.name == name {
			return s.value, true
		}
	}
	return nil, false
}

// machine is what one evaluation needs, kept in a pool so that a simple one
// allocates nothing.
type machine struct {
	value.Run
	root Scope
	// vms has one VM for each program that is running within another.
	vms     []*vm.VM
	running int
	// closures counts the functions made. Each refers to its scopes, up to root,
	// and may outlive the evaluation.
	closures int
}

var machines = sync.Pool{New: func() any {
	m := new(machine)
	m.Host, m.root.machine = m, m
	return m
}}

// Evaluate calls body with the root scope of a new evaluation, and turns a
// failure of the run into an error.
func Evaluate(env *value.Env, body func(*Scope) Value) (result Value, err error) {
	m := machines.Get().(*machine)
	m.Start(env)
	m.root.entries = env.Variables
	defer func() {
		m.Report(env.Usage)
		if cause := recover(); cause != nil {
			result, err = nil, m.Err
			if err == nil {
				err = fmt.Errorf("the evaluation failed: %v", cause)
			}
		} else if m.closures == 0 {
			m.Stop()
			m.root.entries = nil
			machines.Put(m)
		}
	}()
	result = body(&m.root)
	m.CheckResult(result)
	return result, nil
}

// execute runs a program on the next free VM.
func (m *machine) execute(program *vm.Program, scope *Scope) Value {
	m.Descend()
	if m.running == len(m.vms) {
		m.vms = append(m.vms, &vm.VM{MemoryBudget: math.MaxUint}) // the Run keeps the budget
	}
	runner := m.vms[m.running]
	m.running++
	result, err := runner.Run(program, scope)
	m.running--
	m.Ascend()
	if err != nil {
		// The VM has caught a panic. Go on unwinding, with the first cause.
		if m.Err == nil {
			m.Err = fmt.Errorf("the evaluation failed: %w", err)
		}
		m.Fail(m.Err)
	}
	return result
}
