package bpmn

import (
	"cmp"
	"math"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// readWork reads what an activity does.
func (r *reader) readWork(n *Node, e *etree.Element) {
	switch n.Kind {
	case ServiceTask, SendTask:
		r.readJob(n, e)
	case ReceiveTask:
		n.Event.Type = MessageEvent
		r.readMessage(n, e)
	case ScriptTask:
		if script := r.inPlaceOfJob(n, e, "script", "FEEL expression"); script != nil {
			n.Script = &Script{
				Expression:     r.attr(script, "expression", "script").required("set a FEEL expression").feel(),
				ResultVariable: r.resultVariable(script),
			}
		}
	case BusinessRuleTask:
		if called := r.inPlaceOfJob(n, e, "calledDecision", "decision"); called != nil {
			n.Decision = &Decision{
				ID:             r.attr(called, "decisionId", "decision id").required("set decisionId").textOrFEEL(),
				Binding:        r.binding(called),
				ResultVariable: r.resultVariable(called),
			}
		}
	case HumanTask:
		r.readUserTask(n, e)
	case CallActivity:
		r.readCall(n, e)
	case AdHocSubprocess:
		r.readAdHoc(n, e)
	}
}

func (r *reader) resultVariable(e *etree.Element) string {
	return r.attr(e, "resultVariable", "result variable").required("set resultVariable").variable()
}

// inPlaceOfJob serves a task that either the engine or a worker may do. It
// returns the extension that has the engine do it, or else reads the job.
func (r *reader) inPlaceOfJob(n *Node, e *etree.Element, tag, what string) *etree.Element {
	builtIn, job := r.extension(e, tag), r.extension(e, "taskDefinition")
	switch {
	case builtIn != nil && job != nil:
		r.refuse(e, "has both a %s (zeebe:%s) and a job type (zeebe:taskDefinition); remove one", what, tag)
	case job != nil:
		r.readJob(n, e)
	case builtIn == nil:
		r.refuse(e, "has no implementation; set a %s (zeebe:%s) or a job type (zeebe:taskDefinition)", what, tag)
	}
	return builtIn
}

func (r *reader) readJob(n *Node, e *etree.Element) {
	definition := r.extension(e, "taskDefinition")
	n.Job = &Job{
		Type: r.exactAttr(e, definition, "type", "job type").
			required("set the type that its worker asks for (zeebe:taskDefinition)").textOrFEEL(),
		Retries: r.retries(definition),
		Headers: headers(r.extension(e, "taskHeaders")),
	}
	for link := range xmldoc.Children(r.extension(e, "linkedResources"), xmldoc.Zeebe, "linkedResource") {
		n.Job.Resources = append(n.Job.Resources, LinkedResource{
			ID:       r.attr(link, "resourceId", "id for a linked resource").required("set resourceId").text,
			Type:     xmldoc.Attr(link, "resourceType"),
			LinkName: xmldoc.Attr(link, "linkName"),
			Binding:  r.binding(link),
		})
	}
}

func (r *reader) retries(e *etree.Element) *expressions.Expression {
	return r.attr(e, "retries", "retry count").integerOrFEEL(0, math.MaxInt32)
}

// headers reads a zeebe:taskHeaders element, which may be nil.
func headers(e *etree.Element) map[string]string {
	all := map[string]string{}
	for header := range xmldoc.Children(e, xmldoc.Zeebe, "header") {
		if key, value := xmldoc.Attr(header, "key"), xmldoc.Attr(header, "value"); key != "" && value != "" {
			all[key] = value
		}
	}
	return all
}

func (r *reader) readUserTask(n *Node, e *etree.Element) {
	assignment, schedule := r.extension(e, "assignmentDefinition"), r.extension(e, "taskSchedule")
	n.UserTask = &UserTask{
		Assignee:        r.attr(assignment, "assignee", "assignee").textOrFEEL(),
		CandidateUsers:  r.attr(assignment, "candidateUsers", "candidate users").listOrFEEL(),
		CandidateGroups: r.attr(assignment, "candidateGroups", "candidate groups").listOrFEEL(),
		DueDate:         r.attr(schedule, "dueDate", "due date").textOrFEEL(),
		FollowUpDate:    r.attr(schedule, "followUpDate", "follow-up date").textOrFEEL(),
		Priority:        r.attr(r.extension(e, "priorityDefinition"), "priority", "priority").integerOrFEEL(0, 100),
		Headers:         headers(r.extension(e, "taskHeaders")),
	}
	r.readForm(n, r.extension(e, "formDefinition"))
	if r.extension(e, "userTask") == nil {
		n.Job = &Job{Type: expressions.Literal(UserTaskJobType), Headers: n.UserTask.Headers}
	}
}

func (r *reader) readForm(n *Node, form *etree.Element) {
	t := n.UserTask
	t.FormID, t.FormKey = r.attr(form, "formId", "form id").textOrFEEL(), xmldoc.Attr(form, "formKey")
	t.FormBinding = r.binding(form)
	t.ExternalForm = r.attr(form, "externalReference", "external form reference").textOrFEEL()
	if t.FormID != nil && (t.FormKey != "" || t.ExternalForm != nil) || t.FormKey != "" && t.ExternalForm != nil {
		r.refuse(form, "has more than one form; keep one of formId, formKey and externalReference")
	}
	if form != nil && t.FormID == nil && t.FormKey == "" && t.ExternalForm == nil {
		r.refuse(form, "has a form definition that names no form; set formId, formKey or externalReference, or remove it")
	}
	if id, embedded := strings.CutPrefix(t.FormKey, embeddedFormPrefix); embedded && n.Process.Forms[id] == "" {
		r.warn(form, "has the embedded form %q, which is missing or empty; paste the form's JSON in again", clip(id))
	}
}

func (r *reader) readCall(n *Node, e *etree.Element) {
	called := r.extension(e, "calledElement")
	n.Call = &Call{
		ProcessID: r.attr(called, "processId", "process to call").reportedAt(e).
			required("set its process id (zeebe:calledElement)").textOrFEEL(),
		Binding:            r.binding(called),
		AllParentVariables: r.flag(called, "propagateAllParentVariables", true),
		AllChildVariables:  r.flag(called, "propagateAllChildVariables", true),
	}
	// An empty businessId differs from none: the called instance then has no business id.
	if called != nil && called.SelectAttr("businessId") != nil {
		n.Call.BusinessID = cmp.Or(r.attr(called, "businessId", "business id").textOrFEEL(), expressions.Literal(""))
	}
}

func (r *reader) readAdHoc(n *Node, e *etree.Element) {
	settings := r.extension(e, "adHoc")
	a := &AdHoc{
		ActiveElements:      r.attr(settings, "activeElementsCollection", "active elements collection").feel(),
		CompletionCondition: r.content(e, "completionCondition", "completion condition").feel(),
		CancelRemaining:     r.flag(e, "cancelRemainingInstances", true),
	}
	a.OutputCollection, a.OutputElement = r.output(settings)
	n.AdHoc = a
	if xmldoc.Attr(e, "ordering") == "Sequential" {
		r.warn(e, `has ordering="Sequential", but what is activated together runs together; activate one element at a time`)
	}
	if r.extension(e, "taskDefinition") == nil {
		return
	}
	r.readJob(n, e)
	if a.ActiveElements != nil || a.CompletionCondition != nil {
		r.refuse(e, "has a job type, so its worker decides what runs and when it ends; "+
			"remove the active elements collection and the completion condition, or the job type")
	}
}

// output reads how a multi-instance activity or an ad-hoc subprocess collects results.
func (r *reader) output(e *etree.Element) (collection string, element *expressions.Expression) {
	collection = r.attr(e, "outputCollection", "output collection").variable()
	element = r.attr(e, "outputElement", "output element").feel()
	if (collection == "") != (element == nil) {
		r.refuse(e, "has only one of output collection and output element; set both or neither")
	}
	return collection, element
}

func (r *reader) readLoop(n *Node, e *etree.Element) {
	multi := xmldoc.Child(e, xmldoc.BPMN, "multiInstanceLoopCharacteristics")
	standard := xmldoc.Child(e, xmldoc.BPMN, "standardLoopCharacteristics")
	switch {
	case multi == nil && standard == nil:
	case n.Kind == EventSubprocess:
		r.refuse(e, "has a loop marker, but runs once for each event; put the loop on an activity inside it")
	case multi != nil && standard != nil:
		r.refuse(e, "is both multi-instance and a standard loop; remove one")
	case multi != nil:
		n.Loop = r.multiInstance(multi)
	default:
		n.Loop = r.standardLoop(standard)
	}
}

func (r *reader) multiInstance(e *etree.Element) *Loop {
	settings := r.extension(e, "loopCharacteristics")
	l := &Loop{
		Sequential: r.flag(e, "isSequential", false),
		InputCollection: r.attr(settings, "inputCollection", "input collection").reportedAt(e).
			required("set the list to iterate over (zeebe:loopCharacteristics), such as =items or =for i in 1..3 return i").feel(),
		InputElement:        r.attr(settings, "inputElement", "input element").variable(),
		CompletionCondition: r.content(e, "completionCondition", "completion condition").feel(),
	}
	l.OutputCollection, l.OutputElement = r.output(settings)
	if l.InputCollection != nil && r.content(e, "loopCardinality", "").text != "" {
		r.warn(e, "has a loop cardinality, but the input collection decides the number of iterations; remove the cardinality")
	}
	return l
}

func (r *reader) standardLoop(e *etree.Element) *Loop {
	condition := r.content(e, "loopCondition", "loop condition")
	l := &Loop{
		Sequential: true,
		While:      condition.feel(),
		TestBefore: r.flag(e, "testBefore", false),
		Maximum:    r.attr(e, "loopMaximum", "loop maximum").integer(1, math.MaxInt32),
	}
	if l.While == nil && l.Maximum == 0 {
		// Modeler draws the marker but has no field for its condition, and Camunda runs such a task once.
		r.warn(e, "has a loop marker with no loopCondition or loopMaximum, so it runs once; set one, or remove the marker")
		return nil
	}
	if l.While == nil {
		l.While = condition.compile("true")
	}
	return l
}

func (r *reader) readMappings(n *Node, e *etree.Element) {
	mappings := r.extension(e, "ioMapping")
	for input := range xmldoc.Children(mappings, xmldoc.Zeebe, "input") {
		n.Inputs = append(n.Inputs, r.mapping(input, value.textOrFEEL))
	}
	for output := range xmldoc.Children(mappings, xmldoc.Zeebe, "output") {
		n.Outputs = append(n.Outputs, r.mapping(output, value.feel))
	}
}

func (r *reader) mapping(e *etree.Element, read func(value) *expressions.Expression) Mapping {
	target := r.attr(e, "target", e.Tag+" mapping target").required("name the variable to set")
	// A source that is plain text is the variable's value, white space and all.
	source := value{r, e, e.Tag + " source", xmldoc.Attr(e, "source")}
	if source.text == "" {
		source.text = "=null"
	}
	return Mapping{Source: read(source), Target: target.path()}
}
