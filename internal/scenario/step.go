package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

// step is one item of a scenario's steps.
type step struct {
	line    int
	do      action
	times   int
	changes bool
	refusal *refusal
}

type action func(*run) error

// verbs reads each kind of step. A step's first key is its verb, that key's
// value its subject, and the other keys are its options.
var verbs = map[string]func(f *fields, subject *node) action{
	"deploy": readDeploy, "start": readStart, "cancel": readCancel, "set": readSet,
	"modify": readModify, "migrate": readMigrate, "activate": readActivate,

	"take": readTake, "complete": readComplete, "fail": readFail, "throw": readThrow, "respond": readRespond, "updateJob": readUpdateJob,
	"jobType": readJobType,

	"assign": readAssign, "claim": readClaim, "unassign": readUnassign, "startTask": readStartTask, "completeTask": readCompleteTask, "updateTask": readUpdateTask,

	"publish": readPublish, "correlate": readCorrelate, "signal": readSignal, "evaluate": readEvaluate,
	"advance": readAdvance, "jump": readJump,

	"resolve": readResolve, "retry": readRetry, "report": readReport, "intervene": readIntervene,

	"mockWorker": readMockWorker, "mockProcess": readMockProcess, "mockDecision": readMockDecision, "decide": readDecide,

	"expect": readExpect,
}

const maxTimes = 100_000

func (r *reader) readStep(n *node) step {
	if n.kind == scalarNode {
		n = &node{line: n.line, kind: mappingNode, keys: []*node{n}, items: []*node{{line: n.line}}}
	}
	if len(n.keys) == 0 {
		r.fail(n, "expected a step such as \"complete: charge-card\", found %s", n.kind)
		return step{}
	}
	verb := n.keys[0]
	read := verbs[verb.text]
	if read == nil {
		r.check(verb, suggest.Check(verb.text, "a step", slices.Collect(maps.Keys(verbs))))
		return step{}
	}
	f := r.fields(n, "")
	s := step{line: verb.line, changes: verb.text != "expect", times: 1}
	if s.changes {
		s.refusal, s.times = r.readRefusal(f.get("refused")), max(r.count(f.get("times")), 1)
	}
	if s.times > maxTimes {
		r.fail(n, "a step can be repeated at most %d times", maxTimes)
	}
	r.lenient = s.refusal != nil
	s.do = read(f, f.get(verb.text))
	f.done("the step " + verb.text)
	return s
}

// optional is nil for a subject that is left out.
func optional(subject *node) *node {
	if subject.kind == nullNode {
		return nil
	}
	return subject
}

// refusal is the error that a step expects. A nil one expects none.
type refusal struct{ code, message string }

func (r *reader) readRefusal(n *node) *refusal {
	if n == nil {
		return nil
	}
	f := r.fields(n, "code")
	defer f.done("refused")
	return &refusal{
		code: r.oneOf(f.get("code"), "the code of a refusal",
			string(engine.InvalidArgument), string(engine.NotFound), string(engine.InvalidState), string(engine.AlreadyExists)),
		message: r.text(f.get("message")),
	}
}

// judge turns a step's outcome into the scenario's.
func (want *refusal) judge(err error) error {
	if late, ok := errors.AsType[lateError](err); ok && want != nil {
		err = late.sendAnyway()
	}
	got, refused := errors.AsType[*engine.Error](err)
	switch {
	case want == nil && refused:
		return fmt.Errorf("the step was refused with %s: %s", got.Code, got.Message)
	case want == nil || err != nil && !refused:
		return err
	case !refused:
		return errors.New("expected the step to be refused, but it was accepted")
	case want.code != "" && want.code != string(got.Code):
		return fmt.Errorf("expected a refusal with %s, found %s: %s", want.code, got.Code, got.Message)
	case !strings.Contains(got.Message, want.message):
		return fmt.Errorf("expected a refusal that says %q, found %s: %s", want.message, got.Code, got.Message)
	}
	return nil
}
