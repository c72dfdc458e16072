package search

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// ProcessInstances searches for process instances.
var ProcessInstances = Kind[api.ProcessInstance]{func(v *api.ProcessInstance) shape {
	const withNode = " r LEFT JOIN belay_node n ON n.key = r.node"
	elements := &relation{from: "belay_element" + withNode, packed: packedElements + withNode, isBusy: true}
	incidents, jobs := &relation{from: "belay_incident r"}, &relation{from: "belay_job r", isBusy: true}
	troubles := &relation{from: "(SELECT * FROM belay_trouble WHERE kind >= 0) r", isRare: true}
	ofDefinition := []field{
		key("processDefinitionKey", "d.key", &v.DefinitionKey),
		text("processDefinitionId", "d.id", &v.ProcessID),
		text("processDefinitionName", "nullif(d.name, '')", &v.ProcessName).optional(),
		number("processDefinitionVersion", "d.version", &v.Version),
		text("processDefinitionVersionTag", "nullif(d.version_tag, '')", &v.VersionTag).optional(),
	}
	for i := range ofDefinition {
		ofDefinition[i].ofDefinition = true
	}
	return shape{
		singular: "process instance", plural: "process instances", table: "belay_instance", joins: "LEFT JOIN belay_definition d ON d.key = t.definition",
		fields: append([]field{
			key("processInstanceKey", "t.key", &v.Key),
			key("rootProcessInstanceKey", "coalesce(t.root, t.key)", &v.RootKey).narrowed(func(root any) string {
				return fmt.Sprintf("t.key IN (%s)", instancesOf(root))
			}),
			key("parentProcessInstanceKey", "t.parent", &v.ParentInstanceKey).optional(),
			key("parentElementInstanceKey", "t.caller", &v.ParentElementKey).optional(),
			enum("state", "t.state", &v.State, elementStates),
			text("outcome", "(SELECT id FROM belay_node WHERE key = t.outcome)", &v.Outcome).optional(),
			text("", "(SELECT name FROM belay_node WHERE key = t.outcome)", &v.OutcomeName),
			hasIncident(&v.HasIncident),
			flag("isSuspended", "t.suspended", &v.Suspended).narrowed(ifTrue(isActive)),
			date("suspendedDate", "t.suspended_at", &v.SuspendedAt).optional(),
			date("startDate", "t.started", &v.StartedAt),
			date("endDate", "t.ended", &v.EndedAt).optional(),
			list("tags", "t.tags", &v.Tags),
			text("businessId", "t.business_id", &v.BusinessID).optional().narrowed(func(id any) string {
				return fmt.Sprint("t.business_hash = ", hash(0, id.(string)))
			}),
			variables("variables", "instance", "t.key"),
			text("elementId", "n.id", nil).in(elements),
			enum("elementInstanceState", "r.state", nil, elementStates).in(elements),
			flag("hasElementInstanceIncident", is(isBlocked("r")), nil).in(elements),
			date("elementEndDate", "r.ended", nil).in(elements),
			number("elementMillis", "r.ended - r.started", nil).in(elements),
			number("elementVersion", versionOf("n.definition"), nil).in(elements),
			number("startVersion", versionOf(firstDefinition), nil),
			number("millis", "t.ended - t.started", nil).optional(),
			enum("troubleKind", "r.kind", nil, troubleKinds).in(troubles),
			text("troubleElementId", "r.element", nil).in(troubles),
			date("troubleDate", "r.happened", nil).in(troubles),
			number("troubleVersion", versionOf("r.definition"), nil).in(troubles),
			number("incidentErrorHashCode", "CASE WHEN r.state = 0 THEN r.message_hash END", nil).in(incidents),
			text("errorMessage", "CASE WHEN r.state = 0 THEN r.message END", nil).in(incidents),
			flag("hasRetriesLeft", is(jobs.has("instance", "t.key", Statement{SQL: failedWithRetries("r")}).SQL), nil),
			tenant(),
		}, ofDefinition...),
	}
}}

// firstDefinition is the one that an instance started in.
const firstDefinition = "coalesce((SELECT m.definition FROM belay_trouble m WHERE m.instance = t.key AND m.kind < 0 ORDER BY m.key LIMIT 1), t.definition)"

func versionOf(definition string) string {
	return "(SELECT v.version FROM belay_definition v WHERE v.key = " + definition + ")"
}

// isActive is spelled so that SQLite sees that any of the partial indexes applies.
const isActive = "t.state = 0 AND t.state <> 1"

func isBlocked(alias string) string {
	return "EXISTS (SELECT 1 FROM belay_blocked b WHERE b.element = " + alias + ".key)"
}

const amongBlocked = isActive + " AND t.key IN (SELECT element FROM belay_blocked)"

func hasIncident(into *bool) field {
	return flag("hasIncident", is(isBlocked("t")), into).narrowed(ifTrue(amongBlocked))
}

func ifTrue(condition string) func(any) string {
	return func(value any) string {
		if value == int64(0) {
			return ""
		}
		return condition
	}
}

// instancesOf selects a root instance and those below it.
func instancesOf(root any) string {
	return fmt.Sprintf("SELECT CAST(%[1]d AS BIGINT) AS column1 UNION ALL SELECT key FROM belay_instance WHERE root = %[1]d", root)
}

const (
	rootOfRow     = "coalesce(i.root, i.key)"
	instanceJoin  = "LEFT JOIN belay_instance i ON i.key = t.instance"
	locationJoins = instanceJoin + " LEFT JOIN belay_node n ON n.key = t.node LEFT JOIN belay_definition d ON d.key = n.definition"
)

// busyTables have no full index on their instance.
var busyTables = []string{"belay_element", "belay_job", "belay_variable"}

func instanceFields(table string, root, instance *state.Key) []field {
	own, isBusy := key("processInstanceKey", "t.instance", instance), slices.Contains(busyTables, table)
	if isBusy {
		own = own.owning()
	}
	return []field{own, key("rootProcessInstanceKey", rootOfRow, root).narrowed(func(root any) string {
		if isBusy {
			return fmt.Sprintf("t.key IN (%s)", ownedKeys(table, "instance", instancesOf(root)))
		}
		return fmt.Sprintf("t.instance IN (%s)", instancesOf(root))
	}), tenant()}
}

// located is the shape of a table with the columns instance and node. ElementKey is left to the given fields.
func located(l *api.Location, singular, table string, fields ...field) shape {
	return shape{
		singular: singular, plural: singular + "s", table: table, joins: locationJoins,
		fields: slices.Concat(fields, instanceFields(table, &l.RootKey, &l.InstanceKey), []field{
			key("processDefinitionKey", "n.definition", &l.DefinitionKey),
			text("processDefinitionId", "d.id", &l.ProcessID),
			text("elementId", "n.id", &l.ElementID),
			text("elementName", "n.name", &l.ElementName),
			text("businessId", "i.business_id", &l.BusinessID).optional(),
		}),
	}
}

func elementField(l *api.Location) field {
	return key("elementInstanceKey", "t.element", &l.ElementKey)
}

// ElementInstances searches for element instances. Processes are not among them.
var ElementInstances = Kind[api.ElementInstance]{func(v *api.ElementInstance) shape {
	return located(&v.Location, "element instance", "belay_element",
		key("elementInstanceKey", "t.key", &v.ElementKey),
		key("elementInstanceScopeKey", "t.scope", &v.ScopeKey).owning(),
		text("type", "n.type", &v.Type),
		enum("state", "t.state", &v.State, elementStates),
		hasIncident(&v.HasIncident),
		key("incidentKey", "(SELECT max(x.key) FROM belay_incident x WHERE x.element = t.key AND x.resolved IS NULL)", &v.IncidentKey).
			optional().narrowed(ifTrue(amongBlocked)),
		date("startDate", "t.started", &v.StartedAt),
		date("endDate", "t.ended", &v.EndedAt).optional(),
	)
}}

// CallHierarchy lists the instances from the root down to the given one.
func (t Tables) CallHierarchy(instance state.Key) ([]api.ProcessInstance, error) {
	var chain []api.ProcessInstance
	for len(chain) == 0 || instance != 0 {
		found, err := ProcessInstances.Get(t, instance)
		if err != nil {
			return nil, err
		}
		chain, instance = append(chain, found), found.ParentInstanceKey
	}
	slices.Reverse(chain)
	return chain, nil
}
