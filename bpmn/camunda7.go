package bpmn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// harmlessSettings are those of Camunda 7 that change no outcome: they place
// transactions, order work, or describe. A property may be a policy, and is looked into.
var harmlessSettings = strings.Fields(`async asyncBefore asyncAfter exclusive jobPriority taskPriority historyTimeToLive
	isStartableInTasklist diagramRelationId modelerTemplate modelerTemplateVersion errorMessage properties property`)

// replacements says what takes the place of each other setting. %s is its value.
var replacements = byName(map[string]string{
	"topic":                             "set the job type %s (zeebe:taskDefinition)",
	"type class delegateExpression":     "set a job type (zeebe:taskDefinition), and run a worker for it",
	"expression resource":               "use a FEEL script (zeebe:script), or a job type (zeebe:taskDefinition) and a worker",
	"connector":                         "set the job type of a connector or of your own worker (zeebe:taskDefinition)",
	"field":                             "use a task header (zeebe:taskHeaders) or an input mapping",
	"executionListener":                 "use an execution listener with a job type (zeebe:executionListeners), and run a worker for it",
	"taskListener":                      "use a task listener with a job type (zeebe:taskListeners), and run a worker for it",
	"assignee":                          "set assignee to %s in zeebe:assignmentDefinition",
	"candidateUsers":                    "set candidateUsers to %s in zeebe:assignmentDefinition",
	"candidateGroups":                   "set candidateGroups to %s in zeebe:assignmentDefinition",
	"dueDate followUpDate":              "set it in zeebe:taskSchedule",
	"priority":                          "set it to %s in zeebe:priorityDefinition",
	"formKey formRef formData":          "link a Camunda form, or an external reference (zeebe:formDefinition)",
	"formProperty formHandlerClass":     "link a Camunda form (zeebe:formDefinition)",
	"formRefBinding formRefVersion":     "set bindingType in zeebe:formDefinition",
	"inputOutput in out":                "use input and output mappings in FEEL (zeebe:ioMapping)",
	"variableMappingClass":              "use input and output mappings in FEEL (zeebe:ioMapping)",
	"variableMappingDelegateExpression": "use input and output mappings in FEEL (zeebe:ioMapping)",
	"resultVariable":                    "set resultVariable to %s in zeebe:script or zeebe:calledDecision, or use an output mapping",
	"decisionRef":                       "set decisionId to %s in zeebe:calledDecision",
	"mapDecisionResult":                 "shape the result with an output mapping (zeebe:ioMapping)",
	"collection":                        "set inputCollection in zeebe:loopCharacteristics",
	"elementVariable":                   "set inputElement to %s in zeebe:loopCharacteristics",
	"failedJobRetryTimeCycle":           "set retries in zeebe:taskDefinition",
	"errorEventDefinition":              "have the worker throw the BPMN error",
	"errorCodeVariable":                 "have the worker throw the error with variables",
	"errorMessageVariable":              "have the worker throw the error with variables",
	"escalationCodeVariable":            "catch each code with an event of its own, and set the variable in an output mapping",
	"initiator":                         "pass the user as a variable when starting",
	"variableName variableEvents":       "remove it: a condition is checked when a variable that it reads changes",
	"versionTag":                        "set the value %s in zeebe:versionTag",
	"candidateStarterGroups":            "limit who may start it in the program that does",
	"candidateStarterUsers":             "limit who may start it in the program that does",
	"potentialStarter":                  "limit who may start it in the program that does",
	"decisionRefBinding":                "set bindingType in zeebe:calledDecision",
	"decisionRefVersion":                "bind to a version tag in zeebe:calledDecision",
	"decisionRefVersionTag":             "bind to the version tag %s in zeebe:calledDecision",
	"calledElementBinding":              "set bindingType in zeebe:calledElement",
	"calledElementVersion":              "bind to a version tag in zeebe:calledElement",
	"calledElementVersionTag":           "bind to the version tag %s in zeebe:calledElement",
	"caseRef caseBinding caseVersion":   "model the case as a process, such as one with an ad-hoc subprocess",
})

func byName(grouped map[string]string) map[string]string {
	single := map[string]string{}
	for names, text := range grouped {
		for name := range strings.FieldsSeq(names) {
			single[name] = text
		}
	}
	return single
}

func isCamunda7(space string) bool { return space == xmldoc.Camunda7 || space == xmldoc.Activiti }

// setting7 is a camunda: attribute or element, or an attribute that Camunda 7 would evaluate.
type setting7 struct {
	at           *etree.Element
	what, advice string
}

// checkCamunda7 refuses the settings of a Camunda 7 diagram that Belay would
// have to ignore. In a Camunda 8 diagram they are left-overs, which Camunda 8
// ignores too, and get a warning. It leaves the graph whole, so that a diagram
// which was deployed before a setting came to be refused still runs.
func (r *reader) checkCamunda7() {
	var settings, templates []setting7
	var uses7, uses8 bool
	r.walkExecutable(func(e *etree.Element) {
		uses8 = uses8 || e.Space == xmldoc.Zeebe
		// Camunda 8 diagrams carry a diagramRelationId too.
		uses7 = uses7 || isCamunda7(e.Space) ||
			slices.ContainsFunc(e.Attr, func(a etree.Attr) bool { return isCamunda7(a.Space) && a.Key != "diagramRelationId" })
		settings, templates = append(settings, settingsOf(e)...), append(templates, templatesOf(e)...)
	})
	platform := xmldoc.AttrIn(r.doc.Root, xmldoc.Modeler, "executionPlatform")
	if platform != "Camunda Platform" && (platform != "" || uses8 || !uses7) {
		for _, s := range settings {
			r.warn(s.at, "has %s of Camunda 7, which has no effect here; remove it, or %s", s.what, s.advice)
		}
		return
	}
	for _, s := range append(settings, templates...) {
		r.refuse(s.at, "has %s of Camunda 7, which Belay would ignore; %s", s.what, s.advice)
	}
	r.add(r.doc.Root, !r.found.HasErrors(), "is a Camunda 7 diagram, but Belay runs Camunda 8 diagrams; "+
		"convert it with Camunda's Diagram Converter, or draw it again as a Camunda 8 diagram")
}

// settingsOf returns the settings that e is or has, and that would change the outcome.
func settingsOf(e *etree.Element) (settings []setting7) {
	add := func(name, value string) {
		if !slices.Contains(harmlessSettings, name) {
			advice := cmp.Or(replacements[name], "do without it, as Camunda 8 has nothing in its place")
			settings = append(settings, setting7{e, "the setting camunda:" + clip(name), strings.Replace(advice, "%s", inCamunda8(value), 1)})
		}
	}
	if isCamunda7(e.Space) {
		isEmpty := len(e.Attr) == 0 && len(e.ChildElements()) == 0 && xmldoc.Text(e) == ""
		if name := xmldoc.Attr(e, "name"); e.Tag == "property" && strings.HasPrefix(name, "belay.") {
			settings = append(settings, setting7{e, fmt.Sprintf("%s in a camunda:property", clip(name)), "make it a zeebe:property"})
		} else if !isEmpty && !isCamunda7(e.Parent().Space) { // a setting's parts are not reported again
			add(e.Tag, xmldoc.Text(e))
		}
		return settings
	}
	for _, a := range e.Attr {
		// An external task is reported by its topic.
		hasTopic := a.Key == "type" && xmldoc.AttrIn(e, a.Space, "topic") != ""
		if isCamunda7(a.Space) && strings.TrimSpace(a.Value) != "" && !hasTopic {
			add(a.Key, a.Value)
		}
	}
	return settings
}

// templatesOf returns the name or code of e if Camunda 7 would compute it, and Belay take it as it stands.
func templatesOf(e *etree.Element) []setting7 {
	if e.Space != xmldoc.BPMN {
		return nil
	}
	name := map[string]string{"message": "name", "signal": "name", "error": "errorCode", "escalation": "escalationCode"}[e.Tag]
	if text := xmldoc.Attr(e, name); strings.Contains(text, "${") || strings.Contains(text, "#{") {
		return []setting7{{e, fmt.Sprintf("in its %s %q an expression", name, clip(text)), howToWriteFEEL(text)}}
	}
	return nil
}

// inCamunda8 quotes a setting's value as Camunda 8 would have it.
func inCamunda8(text string) string {
	if feel, ok := juelToFEEL(text); ok {
		return fmt.Sprintf("`= %s`", feel)
	}
	if strings.Contains(text, "{") {
		return "a FEEL expression"
	}
	return fmt.Sprintf("%q", clip(text))
}
