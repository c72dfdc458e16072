package trial

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

// Plan says what is to go otherwise than well. Each item has the form of the
// flag of belay run with the field's name; see docs/running-diagrams.md.
type Plan struct {
	Return, Fail, Throw, Respond, Hang, Ignore, Choose, Report, Intervene []string
}

type flag string

const (
	flagReturn    flag = "return"
	flagFail      flag = "fail"
	flagThrow     flag = "throw"
	flagRespond   flag = "respond"
	flagHang      flag = "hang"
	flagIgnore    flag = "ignore"
	flagChoose    flag = "choose"
	flagReport    flag = "report"
	flagIntervene flag = "intervene"
)

const always = math.MaxInt

// rule is one item of a plan.
type rule struct {
	flag flag
	text string
	// target is an element's id or name, a job type, or the name of a message or signal.
	target string
	// limit is how often it may apply, and used how often it has.
	limit, used int

	variables engine.Variables
	response  connectors.Response
	kind      engine.FailureKind
	action    engine.Action
	// argument is an error code or an assignee.
	argument string
}

func (r *rule) String() string { return fmt.Sprintf("--%s %s", r.flag, r.text) }

type rules []*rule

func (p Plan) rules(files []*project.File) (rules, error) {
	var all rules
	names := targetsIn(files)
	for _, group := range []struct {
		flag  flag
		texts []string
	}{
		{flagReturn, p.Return}, {flagFail, p.Fail}, {flagThrow, p.Throw}, {flagRespond, p.Respond}, {flagHang, p.Hang},
		{flagIgnore, p.Ignore}, {flagChoose, p.Choose}, {flagReport, p.Report}, {flagIntervene, p.Intervene},
	} {
		for _, text := range group.texts {
			target, value, _ := strings.Cut(text, "=")
			r := &rule{flag: group.flag, text: text, target: target, limit: always}
			if err := errors.Join(names.Check(target, sandbox.Target), r.read(value)); err != nil {
				return nil, fmt.Errorf("%.200s: %w", r, err)
			}
			all = append(all, r)
		}
	}
	return all, nil
}

func targetsIn(files []*project.File) sandbox.Names {
	names := sandbox.NamesIn(files)
	for _, file := range files {
		for _, process := range file.Processes {
			for node := range process.All() {
				names.Add(label(node), sandbox.Target)
			}
		}
	}
	return names
}

// label is an element's name on one line, or else its id.
func label(node *bpmn.Node) string {
	if name := strings.Join(strings.Fields(node.Name), " "); name != "" {
		return name
	}
	return node.ID
}

// read takes what follows the "=".
func (r *rule) read(value string) (err error) {
	switch r.flag {
	case flagReturn:
		if value == "" {
			return errors.New(`expected variables, as in TASK='{"paid": true}'`)
		}
		r.variables, err = project.ReadVariables(value)
	case flagFail:
		err = r.readFailure(value)
	case flagThrow:
		r.argument = value
		if value == "" {
			return errors.New("expected an error code, as in TASK=CODE")
		}
	case flagRespond:
		status, body, _ := strings.Cut(value, ":")
		r.response.Body = []byte(body)
		if r.response.Status, _ = strconv.Atoi(status); r.response.Status < 200 || r.response.Status > 599 {
			return errors.New(`expected a status from 200 to 599, as in TASK=402 or TASK='200:{"id": 7}'`)
		}
	case flagReport:
		r.limit = 1
		if value != "" {
			r.kind, err = bpmn.ParseFailureKind(value)
		}
	case flagIntervene:
		action, argument, _ := strings.Cut(value, ":")
		r.limit, r.action, r.argument = 1, engine.Action(action), argument
		known := append(suggest.Names(bpmn.Actions), string(api.ActionRetry), string(api.ActionResume))
		err = suggest.Check(action, "an action", known)
	default:
		if value != "" {
			return errors.New("takes only a name, with no value")
		}
	}
	return err
}

// readFailure reads nothing, TIMES, KIND or TIMES:KIND.
func (r *rule) readFailure(value string) (err error) {
	first, rest, _ := strings.Cut(value, ":")
	if times, err := strconv.Atoi(first); err == nil {
		r.limit, value = times, rest
		if times < 1 {
			return errors.New("expected a number of failures from 1")
		}
	}
	if value != "" {
		r.kind, err = bpmn.ParseFailureKind(value)
	}
	return err
}

// subject is what a rule can apply to: an element, with its job's type or its event's name.
type subject struct {
	// node is nil for a listener's job, which goes by its type alone.
	node *bpmn.Node
	name string
}

func (t *trial) nodeOf(token api.Token) *bpmn.Node {
	return t.processes[token.Definition].Nodes[token.Node.ID]
}

func (t *trial) subjectOf(token api.Token) subject {
	switch job := token.Job; {
	case job == nil:
		return subject{node: t.nodeOf(token)}
	case job.Kind == api.ExecutionListenerJob || job.Kind == api.TaskListenerJob:
		return subject{name: job.Type}
	default:
		return subject{t.nodeOf(token), job.Type}
	}
}

func (r *rule) names(s subject) bool {
	return r.target == s.name || s.node != nil && (r.target == s.node.ID || r.target == label(s.node))
}

// next is the first rule of one of these flags that can still apply to the subject, or nil.
func (all rules) next(s subject, flags ...flag) *rule {
	for _, r := range all {
		if r.used < r.limit && slices.Contains(flags, r.flag) && r.names(s) {
			return r
		}
	}
	return nil
}

// use is next, and counts the rule as applied.
func (all rules) use(s subject, flags ...flag) *rule {
	r := all.next(s, flags...)
	if r != nil {
		r.used++
	}
	return r
}

// inTurn uses each rule of a flag in turn, and then always the last. It is nil if none names the subject.
func (all rules) inTurn(s subject, f flag) (chosen *rule) {
	for _, r := range all {
		if r.flag == f && r.names(s) && (chosen == nil || chosen.used > 0) {
			chosen = r
		}
	}
	if chosen != nil {
		chosen.used++
	}
	return chosen
}

// result gives the variables to return.
func (all rules) result(s subject) engine.Variables {
	if r := all.inTurn(s, flagReturn); r != nil {
		return r.variables
	}
	return nil
}

func (all rules) unused() (texts []string) {
	for _, r := range all {
		if r.used == 0 {
			texts = append(texts, r.String())
		}
	}
	return texts
}
