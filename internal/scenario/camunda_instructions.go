package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

// instruction is one of a test case, or an object inside one. Its methods make the nodes of a step.
type instruction struct{ *fields }

// instructions translates each type of instruction in Camunda Process Test's schema to a step.
var instructions = map[string]func(instruction) *node{
	"CREATE_PROCESS_INSTANCE": instruction.createInstance,
	"UPDATE_VARIABLES": func(i instruction) *node {
		return i.mapping(is{"set", i.need("variables")}, i.instance(), is{"scope", i.element(i.get("elementSelector"))}, is{"local", i.get("createLocalVariables")})
	},
	"RESOLVE_INCIDENT": func(i instruction) *node {
		incident := i.renamed(i.need("incidentSelector"), "an incident selector", "elementId", "element", "processDefinitionId", "process")
		return i.mapping(is{"retry", incident}, is{"retries", i.scalar("1")})
	},

	"COMPLETE_JOB": func(i instruction) *node { return i.mapping(is{"complete", i.job()}, i.result()) },
	"COMPLETE_JOB_AD_HOC_SUB_PROCESS": func(i instruction) *node {
		activations := i.listOf(i.get("activateElements"), func(n *node) *node {
			return i.renamed(n, "an element to activate", "elementId", "element", "variables", "variables")
		})
		return i.mapping(is{"complete", i.jobOfKind(api.AdHocJob)}, i.variables(), is{"activate", activations},
			is{"cancelRemaining", i.get("cancelRemainingInstances")}, is{"fulfilled", i.get("completionConditionFulfilled")})
	},
	"COMPLETE_JOB_USER_TASK_LISTENER": func(i instruction) *node {
		return i.mapping(is{"complete", i.jobOfKind(api.TaskListenerJob)},
			is{"denied", i.get("denied")}, is{"reason", i.get("deniedReason")}, is{"corrections", withoutNulls(i.get("corrections"))})
	},
	"THROW_BPMN_ERROR_FROM_JOB": func(i instruction) *node { return i.throwing(is{"throw", i.job()}) },
	"COMPLETE_USER_TASK":        func(i instruction) *node { return i.mapping(is{"completeTask", i.task()}, i.result()) },

	"PUBLISH_MESSAGE": instruction.publish,
	"CORRELATE_MESSAGE": func(i instruction) *node {
		return i.mapping(is{"correlate", i.need("name")}, is{"key", i.get("correlationKey")}, i.variables())
	},
	"BROADCAST_SIGNAL":                 func(i instruction) *node { return i.mapping(is{"signal", i.need("signalName")}, i.variables()) },
	"EVALUATE_CONDITIONAL_START_EVENT": func(i instruction) *node { return i.mapping(is{"evaluate", i.need("variables")}) },
	"INCREASE_TIME":                    func(i instruction) *node { return i.mapping(is{"jump", i.need("duration")}) },
	"SET_TIME":                         func(i instruction) *node { return i.mapping(is{"jump", i.need("time")}) },
	"EVALUATE_DECISION": func(i instruction) *node {
		return i.mapping(is{"decide", i.definition("decisionDefinitionSelector", bpmn.RefDecision, "decisionDefinitionId")}, i.variables())
	},

	"MOCK_JOB_WORKER_COMPLETE_JOB":     func(i instruction) *node { return i.mapping(is{"mockWorker", i.need("jobType")}, i.result()) },
	"MOCK_JOB_WORKER_THROW_BPMN_ERROR": func(i instruction) *node { return i.throwing(is{"mockWorker", i.need("jobType")}) },
	"MOCK_CHILD_PROCESS": func(i instruction) *node {
		return i.mapping(is{"mockProcess", i.need("processDefinitionId")}, i.variables())
	},
	"MOCK_DMN_DECISION": func(i instruction) *node {
		return i.mapping(is{"mockDecision", i.need("decisionDefinitionId")}, is{"output", cmp.Or(i.get("decisionOutput"), i.get("variables"), i.mapping())})
	},

	"ASSERT_PROCESS_INSTANCE":  instruction.assertInstance,
	"ASSERT_ELEMENT_INSTANCE":  instruction.assertElement,
	"ASSERT_ELEMENT_INSTANCES": instruction.assertElements,
	"ASSERT_USER_TASK":         instruction.assertTask,
	"ASSERT_DECISION":          instruction.assertDecision,
	"ASSERT_VARIABLES": func(i instruction) *node {
		return i.expect(i.instance(), is{"scope", i.element(i.get("elementSelector"))}, i.variables(), is{"present", i.listOf(i.get("variableNames"), nil)})
	},
	"ASSERT_PROCESS_INSTANCE_MESSAGE_SUBSCRIPTION": func(i instruction) *node {
		message := i.renamed(i.need("messageSelector"), "a message selector", "messageName", "name", "correlationKey", "key")
		return i.expect(i.instance(), is{"message", message.with(is{"state", i.state(i.need("state"), "IS_WAITING", "IS_NOT_WAITING", "IS_CORRELATED")})})
	},
	"ASSERT_VARIABLE_SATISFIES_JUDGE": func(i instruction) *node {
		i.fail(i.node, "ASSERT_VARIABLE_SATISFIES_JUDGE asks a language model, and tests call nothing outside; use ASSERT_VARIABLES")
		return nil
	},
}

// translate gives the step for an instruction. It is of no use if the reader has failed.
func (r *reader) translate(n *node) *node {
	i := instruction{r.fields(withoutNulls(n), "")}
	name := r.text(i.need("type"))
	translate := instructions[name]
	if translate == nil {
		r.check(n, suggest.Check(name, "an instruction that Belay knows", slices.Collect(maps.Keys(instructions))))
		return nil
	}
	defer i.done(name)
	return translate(i)
}

// withoutNulls drops the keys that are null, which stands for not given. Only a decision's output can be null.
func withoutNulls(n *node) *node {
	if n == nil || n.kind != mappingNode {
		return n
	}
	kept := &node{line: n.line, kind: mappingNode}
	for i, key := range n.keys {
		if n.items[i].kind != nullNode || key.text == "output" || key.text == "decisionOutput" {
			kept.with(is{key.text, n.items[i]})
		}
	}
	return kept
}

// is is a key of a mapping with its value, which is nil for a key to be left out.
type is struct {
	key   string
	value *node
}

// with adds keys to a mapping, if there is one.
func (n *node) with(members ...is) *node {
	for _, m := range members {
		if n != nil && m.value != nil {
			n.keys, n.items = append(n.keys, &node{line: m.value.line, kind: scalarNode, text: m.key}), append(n.items, m.value)
		}
	}
	return n
}

func (i instruction) mapping(members ...is) *node {
	return (&node{line: i.node.line, kind: mappingNode}).with(members...)
}

func (i instruction) scalar(text string) *node {
	return &node{line: i.node.line, kind: scalarNode, text: text}
}

// listOf gives a list, also for one that is not there, with its items translated unless translate is nil.
func (i instruction) listOf(n *node, translate func(*node) *node) *node {
	items := list(n)
	if translate != nil {
		items = each(n, translate)
	}
	return &node{line: i.node.line, kind: listNode, items: items}
}

// renamed translates an object that needs at least one of its keys. names has each key before its new name.
func (i instruction) renamed(n *node, what string, names ...string) *node {
	if n == nil {
		return nil
	}
	f, translated := i.fields.fields(withoutNulls(n), ""), &node{line: n.line, kind: mappingNode}
	for pair := range slices.Chunk(names, 2) {
		translated.with(is{pair[1], f.get(pair[0])})
	}
	if f.done(what); len(translated.keys) == 0 {
		i.fail(n, "%s needs one of %s", what, listText(f.asked))
	}
	return translated
}

// only gives the value of an object's one key.
func (i instruction) only(n *node, what, key string) *node {
	if n == nil {
		return nil
	}
	f := i.fields.fields(n, "")
	defer f.done(what)
	return f.need(key)
}

// definition reads the selector of a process or a decision, and notes that the test case needs it.
func (i instruction) definition(selector, kind, key string) *node {
	id := i.only(i.need(selector), selector, key)
	i.definitionIDs = append(i.definitionIDs, definitionID{kind, i.text(id)})
	return id
}

func (i instruction) instance() is {
	return is{"instance", i.definition("processInstanceSelector", bpmn.RefProcess, "processDefinitionId")}
}

func (i instruction) element(selector *node) *node {
	return i.renamed(selector, "an element selector", "elementId", "element", "elementName", "name")
}

func (i instruction) job() *node {
	return i.renamed(i.need("jobSelector"), "a job selector", "jobType", "type", "elementId", "element", "processDefinitionId", "process")
}

func (i instruction) jobOfKind(kind api.JobKind) *node {
	return i.job().with(is{"kind", i.scalar(kind.String())})
}

func (i instruction) task() *node {
	return i.renamed(i.need("userTaskSelector"), "a user task selector", "elementId", "element", "taskName", "name", "processDefinitionId", "process")
}

func (i instruction) variables() is { return is{"variables", i.get("variables")} }

// result gives the example data precedence over the variables.
func (i instruction) result() is {
	if variables, example := i.variables(), i.get("useExampleData"); !i.flag(example) {
		return variables
	}
	return is{"exampleData", i.scalar("true")}
}

func (i instruction) throwing(verb is) *node {
	return i.mapping(verb, is{"code", i.need("errorCode")}, is{"message", i.get("errorMessage")}, i.variables())
}

// state turns one such as IS_NOT_WAITING into "not waiting".
func (i instruction) state(n *node, known ...string) *node {
	if n == nil {
		return nil
	}
	return i.scalar(strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(i.oneOf(n, "a state", known...), "IS_"), "_", " ")))
}

func (i instruction) createInstance() *node {
	before := i.listOf(i.get("startInstructions"), func(n *node) *node { return i.only(n, "a start instruction", "elementId") })
	after := i.listOf(i.get("runtimeInstructions"), func(n *node) *node {
		f := i.fields.fields(n, "")
		defer f.done("a runtime instruction")
		f.oneOf(f.need("type"), "a runtime instruction", "TERMINATE_PROCESS_INSTANCE")
		return f.need("afterElementId")
	})
	process := i.definition("processDefinitionSelector", bpmn.RefProcess, "processDefinitionId")
	return i.mapping(is{"start", process}, i.variables(), is{"before", before}, is{"terminateAfter", after})
}

// defaultTimeToLive is that of Camunda's Java client, in milliseconds.
const defaultTimeToLive = 3_600_000

func (i instruction) publish() *node {
	ttl := i.scalar(strconv.Itoa(orElse(i.number(i.get("timeToLive")), defaultTimeToLive)) + "ms")
	return i.mapping(is{"publish", i.need("name")}, is{"key", i.get("correlationKey")}, i.variables(), is{"ttl", ttl}, is{"id", i.get("messageId")})
}

func (i instruction) expect(members ...is) *node {
	return i.mapping(is{"expect", i.mapping(members...)})
}

func (i instruction) assertInstance() *node {
	state := i.state(i.get("state"), "IS_ACTIVE", "IS_COMPLETED", "IS_CREATED", "IS_TERMINATED")
	if state == nil || state.text == "created" {
		state = i.scalar(started)
	}
	return i.expect(i.instance(), is{"state", state}, is{"hasIncident", i.get("hasActiveIncidents")})
}

func (i instruction) assertElement() *node {
	state := i.state(i.need("state"), "IS_ACTIVE", "IS_COMPLETED", "IS_TERMINATED")
	element := i.element(i.need("elementSelector")).with(is{"state", state}, is{"count", cmp.Or(i.get("amount"), i.scalar("1"))})
	return i.expect(i.instance(), is{"elements", element})
}

func (i instruction) assertElements() *node {
	key, each := "elements", []is(nil)
	state := i.state(i.need("state"), "IS_ACTIVE", "IS_COMPLETED", "IS_TERMINATED", "IS_NOT_ACTIVE", "IS_NOT_ACTIVATED", "IS_ACTIVE_EXACTLY", "IS_COMPLETED_IN_ORDER")
	switch i.text(state) {
	case "active exactly":
		key = "onlyActive"
	case "completed in order":
		key = "sequence"
	case "not active":
		each = []is{{"state", i.scalar("active")}, {"count", i.scalar("0")}}
	case "not activated":
		each = []is{{"count", i.scalar("0")}}
	default:
		each = []is{{"state", state}}
	}
	return i.expect(i.instance(), is{key, i.listOf(i.need("elementSelectors"), func(n *node) *node { return i.element(n).with(each...) })})
}

func (i instruction) assertTask() *node {
	return i.expect(is{"task", i.mapping(
		is{"which", i.task()}, is{"state", i.state(i.get("state"), "IS_CREATED", "IS_COMPLETED", "IS_CANCELED", "IS_FAILED")},
		is{"element", i.get("elementId")}, is{"name", i.get("name")}, is{"assignee", i.get("assignee")}, is{"candidateGroups", i.get("candidateGroups")},
		is{"priority", i.get("priority")}, is{"dueDate", i.get("dueDate")}, is{"followUpDate", i.get("followUpDate")},
	)})
}

func (i instruction) assertDecision() *node {
	decision := i.renamed(i.need("decisionSelector"), "a decision selector", "decisionDefinitionId", "id", "decisionDefinitionName", "name")
	return i.expect(is{"decision", decision.with(
		is{"output", i.get("output")}, is{"matched", i.get("matchedRules")}, is{"notMatched", i.get("notMatchedRules")}, is{"noneMatched", i.get("noMatchedRules")},
	)})
}
