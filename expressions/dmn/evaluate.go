package dmn

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Evaluate evaluates the decision and those that it requires, all within the
// env's limits. Every decision sees all of the env's variables. An error is an
// *Error, and comes with the Result so far.
func (d *Decision) Evaluate(env expressions.Env) (Result, error) {
	return evaluate(env, d, func(e *evaluation) value.Value { return e.valueOf(d) })
}

// Evaluate calls the service with the env's variables as its inputs. The output
// of a service with several output decisions is a context.
func (s *Service) Evaluate(env expressions.Env) (Result, error) {
	return evaluate(env, nil, func(e *evaluation) value.Value {
		arguments := make([]value.Value, len(s.inputs))
		for i, input := range s.inputs {
			arguments[i] = e.input(input.declared())
		}
		return s.call(e, arguments)
	})
}

// evaluate blames the asked decision for a failure that lies in no other.
func evaluate(env expressions.Env, asked *Decision, body func(*evaluation) value.Value) (Result, error) {
	var result Result
	output, err := compile.Evaluate(&env, func(scope *compile.Scope) value.Value {
		return body(&evaluation{scope: scope, values: map[element]value.Value{}, result: &result})
	})
	if err != nil {
		failure := asError(err)
		failure.Decision = cmp.Or(failure.Decision, asked)
		return result, failure
	}
	result.Output = output
	return result, nil
}

// evaluation remembers the value of each element. A call of a decision service
// has one of its own, because it gives its inputs other values.
type evaluation struct {
	scope  *compile.Scope
	values map[element]value.Value
	result *Result
}

func (e *evaluation) valueOf(el element) value.Value {
	r := e.scope.Run()
	r.Step(2)
	v, known := e.values[el]
	if !known {
		r.Descend()
		v = el.evaluate(e)
		r.Ascend()
		e.values[el] = v
	}
	return v
}

// bind evaluates requirements into the names by which they are known.
func (e *evaluation) bind(names *value.Context, requirements []requirement) {
	imports := map[string]*value.Context{}
	for _, required := range requirements {
		target := names
		if required.importName != "" {
			if imports[required.importName] == nil {
				imports[required.importName] = &value.Context{}
				names.Set(required.importName, imports[required.importName])
			}
			target = imports[required.importName]
		}
		v := e.valueOf(required.element)
		target.Set(required.element.declared().name, v)
		if required.alias != "" && e.isFree(target, required) {
			target.Set(required.alias, v)
		}
	}
}

// isFree reports whether an alias would hide nothing. Camunda has no aliases, so
// there the name means the caller's variable.
func (e *evaluation) isFree(names *value.Context, required requirement) bool {
	v, taken := names.Get(required.alias)
	if taken || required.importName != "" {
		return v == nil // input data that the caller left out is only a label
	}
	_, taken = e.scope.Lookup(required.alias)
	return !taken
}

// input reads one of the caller's variables as the type that the model declares.
func (e *evaluation) input(declared *variable) value.Value {
	v, _ := e.scope.Lookup(declared.name)
	r := e.scope.Run()
	return conform(r, declared, reviveTemporals(r, v, declared.typ), "the input "+value.Brief(declared.name))
}

func conform(r *value.Run, declared *variable, v value.Value, what string) value.Value {
	coerced, ok := declared.typ.Coerce(r, v)
	if !ok {
		r.Fail(fmt.Errorf("%s must be a value of the type %s, but is %s", what, value.Brief(declared.typeName), value.Describe(v)))
	}
	return coerced
}

func (in *inputData) evaluate(e *evaluation) value.Value { return e.input(&in.variable) }

func (d *Decision) evaluate(e *evaluation) value.Value {
	r, names, record := e.scope.Run(), &value.Context{}, Evaluated{Decision: d}
	scope := e.scope.With(names)
	defer func() {
		if r.Err != nil && !d.blame(r, scope, record.Inputs) {
			return // a decision that this one required has failed
		}
		e.result.Decisions = append(e.result.Decisions, record)
	}()
	r.Allocate(4 * value.EntryBytes)
	e.bind(names, d.requirements)
	var output value.Value
	switch {
	case d.table != nil:
		output = d.table.evaluate(scope, &record)
	case d.program != nil:
		output = d.program.Run(scope)
	default:
		r.Fail(errors.New("it has no decision logic"))
	}
	record.Output = storable(r, conform(r, &d.variable, output, "its result"))
	return record.Output
}

// storable makes sure that a value which goes into the Result can be written out.
func storable(r *value.Run, v value.Value) value.Value {
	r.CheckResult(v)
	return v
}

// blame names the decision in the run's failure, unless another is named already.
func (d *Decision) blame(r *value.Run, scope *compile.Scope, tableInputs []Cell) bool {
	failure := asError(r.Err)
	if failure.Decision != nil {
		return false
	}
	failure.Decision, r.Err = d, failure
	if failure.Inputs == nil {
		failure.Inputs = tableInputs
		for _, name := range d.reads {
			v, _ := scope.Lookup(name)
			failure.Inputs = append(failure.Inputs, Cell{Name: name, Value: v})
		}
	}
	return true
}

func asError(err error) *Error {
	failure := &Error{Cause: err}
	errors.As(err, &failure)
	return failure
}

func (k *knowledge) evaluate(e *evaluation) value.Value {
	// The function exists before its requirements are bound, so it can call itself.
	names := &value.Context{}
	function := e.scope.With(names).Closure(k.parameters, k.body.Run)
	e.values[k] = function
	names.Set(k.name, function)
	e.bind(names, k.requirements)
	return function
}

func (s *Service) evaluate(e *evaluation) value.Value {
	parameters := make([]value.Field, len(s.inputs))
	for i, input := range s.inputs {
		parameters[i] = value.Field{Name: input.declared().name, Type: input.declared().typ}
	}
	return e.scope.Closure(parameters, func(scope *compile.Scope) value.Value {
		arguments := make([]value.Value, len(parameters))
		for i, parameter := range parameters {
			arguments[i], _ = scope.Lookup(parameter.Name)
		}
		return s.call(&evaluation{scope: scope, result: e.result}, arguments)
	})
}

func (s *Service) call(caller *evaluation, arguments []value.Value) value.Value {
	e := &evaluation{scope: caller.scope, values: map[element]value.Value{}, result: caller.result}
	for i, input := range s.inputs {
		e.values[input] = arguments[i]
	}
	outputs := value.NewContext(len(s.outputs))
	output := value.Value(outputs)
	for _, decision := range s.outputs {
		outputs.Set(decision.name, e.valueOf(decision))
		if len(s.outputs) == 1 {
			output = e.valueOf(decision)
		}
	}
	return value.OrNull(s.resultType.Coerce(e.scope.Run(), output))
}
