package explore

import (
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
)

// site is an expression in a diagram, with what is asked of it.
type site struct {
	node       *bpmn.Node
	expression *expressions.Expression
	// result is what the engine needs of the expression. It is nil where the result only goes to a variable.
	result *expressions.Shape
	// target is the path of that variable, and from what a decision needs in order to fill it.
	target []string
	from   *expressions.Shape
	// steers says that the result can change where tokens go, and not only whether the step works.
	steers bool
	// reads lists the variables that the expression needs for this.
	reads []string
}

func booleans() *expressions.Shape { return expressions.ShapeOf(true, false) }

func texts(all []string) *expressions.Shape {
	values := make([]expressions.Value, len(all))
	for i, text := range all {
		values[i] = text
	}
	return expressions.ShapeOf(values...)
}

// siteList collects the sites of one node.
type siteList struct {
	node  *bpmn.Node
	sites []*site
}

func (l *siteList) add(s site, all ...*expressions.Expression) {
	for _, expression := range all {
		if expression != nil {
			s := s
			s.node, s.expression = l.node, expression
			l.sites = append(l.sites, &s)
		}
	}
}

// needs adds expressions for which any one value of the right type will do.
func (l *siteList) needs(example expressions.Value, all ...*expressions.Expression) {
	l.add(site{result: expressions.ShapeOf(example)}, all...)
}

func (l *siteList) steers(result *expressions.Shape, all ...*expressions.Expression) {
	l.add(site{result: result, steers: true}, all...)
}

const (
	anyName = "example"
	anyTime = "2030-06-01T09:00:00Z"
)

func (m *model) sitesOf(node *bpmn.Node) []*site {
	l := &siteList{node: node}
	for _, mapping := range slices.Concat(node.Inputs, node.Outputs) {
		l.add(site{target: mapping.Target}, mapping.Source)
	}
	for _, flow := range node.Outgoing {
		l.steers(booleans(), flow.Condition)
	}
	policy, event := node.Policy, node.Event
	l.steers(booleans(), policy.Require, policy.Ensure, event.Condition)
	l.needs("PT1H", policy.Timeout, policy.Pickup, policy.Deadline)
	l.needs(anyName, event.Name, event.CorrelationKey)
	l.needs(anyTimer(node), event.Timer)
	l.steers(texts(m.caughtCodes(event.Type)), event.Code)
	l.addWork()
	l.addRepetition()
	if call := node.Call; call != nil {
		l.steers(expressions.ShapeOf(anyName), call.ProcessID)
		l.needs(anyName, call.Binding.TagExpression, call.BusinessID)
	}
	if called := node.Decision; called != nil {
		ids := slices.Sorted(maps.Keys(m.decisions))
		s := site{result: texts(ids), target: []string{called.ResultVariable}, from: expressions.ShapeOf()}
		for _, id := range ids {
			if named, isStatic := called.ID.Literal(); !isStatic || named == id {
				s.from.Add(m.decisions[id].demand())
			}
		}
		l.add(s, called.ID)
		l.needs(anyName, called.Binding.TagExpression)
	}
	return l.sites
}

// anyTimer gives a timer that interrupts more time than one that it may interrupt.
func anyTimer(node *bpmn.Node) string {
	switch event := node.Event; {
	case event.TimerType == bpmn.TimerDate:
		return anyTime
	case event.TimerType == bpmn.TimerCycle:
		return "R/PT1H"
	case event.Interrupting:
		return "P1D"
	}
	return "PT1H"
}

func (l *siteList) addWork() {
	jobs := []*bpmn.Job{l.node.Job}
	for _, event := range slices.Sorted(maps.Keys(l.node.Listeners)) {
		jobs = append(jobs, l.node.Listeners[event]...)
	}
	for _, job := range jobs {
		if job != nil {
			l.needs(anyName, job.Type)
			l.needs(expressions.Int(3), job.Retries)
		}
	}
	if script := l.node.Script; script != nil {
		l.add(site{target: []string{script.ResultVariable}}, script.Expression)
	}
	if task := l.node.UserTask; task != nil {
		l.needs(anyName, task.Assignee, task.FormID, task.ExternalForm, task.FormBinding.TagExpression)
		l.needs(anyTime, task.DueDate, task.FollowUpDate)
		l.needs(expressions.Int(50), task.Priority)
		l.add(site{result: expressions.ListShape(expressions.ShapeOf())}, task.CandidateUsers, task.CandidateGroups)
	}
}

func (l *siteList) addRepetition() {
	if loop := l.node.Loop; loop != nil {
		l.steers(expressions.ListShape(expressions.ShapeOf()), loop.InputCollection)
		l.steers(booleans(), loop.CompletionCondition, loop.While)
		l.add(site{target: []string{loop.OutputCollection}}, loop.OutputElement)
	}
	if adHoc := l.node.AdHoc; adHoc != nil {
		l.steers(expressions.ListShape(texts(activatable(l.node))), adHoc.ActiveElements)
		l.steers(booleans(), adHoc.CompletionCondition)
		l.add(site{target: []string{adHoc.OutputCollection}}, adHoc.OutputElement)
	}
}

func (m *model) caughtCodes(t bpmn.EventType) (codes []string) {
	for _, node := range m.nodes {
		if code, isStatic := node.Event.Code.Literal(); isStatic && node.Event.Type == t && !throws(node) {
			codes = append(codes, code)
		}
	}
	return codes
}

// asked is all that is asked of a site's result, by the engine and by those who read its target; nil if nothing is.
func (m *model) asked(s *site) *expressions.Shape {
	switch loop := s.node.Loop; {
	case loop != nil && s.expression == loop.InputCollection:
		if item := m.variables.Find(loop.InputElement); item != nil {
			return expressions.ListShape(item)
		}
	case s.result == nil:
		target := m.variables.Find(s.target...)
		if target != nil && (loop != nil && s.expression == loop.OutputElement || s.node.AdHoc != nil && s.expression == s.node.AdHoc.OutputElement) {
			return target.Item()
		}
		return target
	}
	return s.result
}

// maxRounds bounds the passes by which demands travel back through mappings.
const maxRounds = 30

// findDemands works out which variables matter, and which values to try for them.
// It goes by their names alone, whatever their scopes.
func (m *model) findDemands() {
	for round, before := 0, 0; round < maxRounds && before != m.variables.Size()+len(m.steering); round++ {
		before = m.variables.Size() + len(m.steering)
		for _, node := range slices.Backward(m.nodes) {
			for _, s := range slices.Backward(m.sitesAt[node]) {
				m.addDemand(s)
			}
		}
	}
}

func (m *model) addDemand(s *site) {
	asked := m.asked(s)
	if asked == nil {
		return
	}
	demand := s.expression.Demand(asked)
	if s.from != nil {
		demand.Add(s.from)
	}
	demand.Take("camunda")
	m.variables.Add(demand)
	s.reads, s.steers = demand.Names(), s.steers || s.target != nil && m.steering[s.target[0]]
	for _, name := range s.reads {
		if s.steers {
			m.steering[name] = true
		}
	}
}
