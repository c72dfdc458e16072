package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// selector picks one of the instances of an element, or one of its jobs.
type selector struct {
	// name is empty if where describes what is meant.
	name  string
	where record
	// instance is empty for any; iteration and nth are 0 for any and for the oldest.
	instance       string
	iteration, nth int
}

func (f *fields) selector(subject *node, sort sandbox.Sort) selector {
	s := selector{instance: f.text(f.get("instance")), iteration: f.count(f.get("iteration")), nth: f.count(f.get("nth"))}
	if subject == nil || subject.kind != mappingNode {
		s.name = f.name(subject, sort)
		return s
	}
	where := f.fields(subject, "")
	if s.where = where.pattern("element", "name", "process"); sort == sandbox.Work {
		s.where = append(s.where, where.pattern("type", "kind")...)
	}
	if where.done("a description"); len(s.where) == 0 {
		f.fail(subject, "this describes nothing")
	}
	return s
}

func (s selector) isGiven() bool { return s.name != "" || s.where != nil }

// isAt leaves it to pick to hold a description against a token.
func (s selector) isAt(element string) bool { return s.where != nil || s.name == element }

// describes reports whether a token fits the selector's description, if it has one.
func (r *run) describes(s selector, t api.Token) bool {
	if s.where == nil {
		return true
	}
	got := record{{"element", t.Node.ID}, {"name", t.Node.Name}}
	if i := slices.IndexFunc(r.definitions, func(d api.Definition) bool { return d.Key == t.Definition }); i >= 0 {
		got = append(got, attribute{"process", r.definitions[i].ID})
	}
	if t.Job != nil {
		got = append(got, attribute{"type", t.Job.Type}, attribute{"kind", t.Job.Kind.String()})
	}
	return s.where.matches(got)
}

func (s selector) String() string {
	text := s.name
	if s.where != nil {
		text = s.where.String()
	}
	if s.iteration > 0 {
		text += fmt.Sprintf(" in iteration %d", s.iteration)
	}
	if s.nth > 0 {
		text += fmt.Sprintf(" (number %d)", s.nth)
	}
	if s.instance != "" {
		text += " of " + s.instance
	}
	return text
}

// within gives the tokens of the selector's instance, or of all.
func (r *run) within(s selector) ([]api.Token, error) {
	if s.instance == "" {
		return r.allTokens()
	}
	instance, err := r.instance(s.instance)
	if err != nil {
		return nil, err
	}
	position, err := r.engine.Position(r.ctx, instance.Key, math.MaxInt)
	return position.Tokens, err
}

func (r *run) historyWithin(s selector) ([]engine.Entry, error) {
	if s.instance == "" {
		return r.wholeHistory()
	}
	instance, err := r.instance(s.instance)
	if err != nil {
		return nil, err
	}
	return r.history(instance.Key)
}

// notThere is the error for a selector that picks nothing.
type notThere struct{ error }

// pick finds the token that a selector means among those that fit. what names the thing sought.
func (r *run) pick(s selector, what string, fits func(api.Token) bool) (api.Token, error) {
	tokens, err := r.within(s)
	if err != nil {
		return api.Token{}, err
	}
	iterations, err := r.iterations(s, tokens)
	tokens = slices.DeleteFunc(tokens, func(t api.Token) bool { return !fits(t) || !r.describes(s, t) || iterations[t.Key] != s.iteration })
	slices.SortFunc(tokens, func(a, b api.Token) int { return cmp.Compare(a.Key, b.Key) })
	if index := max(s.nth, 1) - 1; index < len(tokens) {
		return tokens[index], err
	}
	return api.Token{}, cmp.Or[error](err, notThere{fmt.Errorf("expected %s %s, but there is none", what, s)})
}

// iterations gives each token the number of the nearest iteration around it, if the selector asks for one.
func (r *run) iterations(s selector, tokens []api.Token) (map[engine.Key]int, error) {
	if s.iteration == 0 {
		return nil, nil
	}
	history, err := r.historyWithin(s)
	numbers := map[engine.Key]int{}
	for _, entry := range history {
		numbers[entry.Element] = entry.Iteration
	}
	for _, token := range tokens {
		numbers[token.Key] = cmp.Or(numbers[token.Key], numbers[token.Scope])
	}
	return numbers, err
}

// latest finds the last entry that fits in the selector's part of the history.
func (r *run) latest(s selector, fits func(engine.Entry) bool) (engine.Entry, bool) {
	history, _ := r.historyWithin(s) // pick has reported what is wrong with the selector
	for _, entry := range slices.Backward(history) {
		if fits(entry) && (s.iteration == 0 || s.iteration == entry.Iteration) {
			return entry, true
		}
	}
	return engine.Entry{}, false
}

// orGone answers a selector that picks nothing with the key of what it last
// meant, so that a step which comes too late is refused by the engine itself.
func (r *run) orGone(err error, s selector, key func(engine.Entry) engine.Key, send func(engine.Key) error) error {
	if _, missing := errors.AsType[notThere](err); !missing || s.where != nil {
		return err
	}
	entry, found := r.latest(s, func(entry engine.Entry) bool { return key(entry) != 0 })
	if !found {
		return err
	}
	return lateError{err, func() error { return send(key(entry)) }}
}

// lateError is notThere for something that once was there.
type lateError struct {
	error
	sendAnyway func() error
}

// onElement sends a command to an active element, or to a multi-instance activity as a whole.
func (r *run) onElement(s selector, command func(engine.Key) engine.Command) error {
	send := func(key engine.Key) error { return r.engine.Begin(r.ctx, command(key)) }
	token, err := r.element(s)
	if err == nil {
		return send(token.Key)
	}
	return r.orGone(err, s, func(entry engine.Entry) engine.Key {
		return keyIf(entry.Type == api.ElementActivated && entry.ElementID == s.name, entry.Element)
	}, send)
}

func (r *run) element(s selector) (api.Token, error) {
	return r.pick(s, "an active element", func(t api.Token) bool {
		return s.isAt(t.Node.ID) && (!t.IsWrapper || t.IsBody && s.iteration == 0 && s.nth == 0)
	})
}

func keyIf(condition bool, key engine.Key) engine.Key {
	if !condition {
		return 0
	}
	return key
}
