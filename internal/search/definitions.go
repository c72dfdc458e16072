package search

import "github.com/belay-bpmn/belay/api"

const isLatest = `t.deleted = 0 AND NOT EXISTS (SELECT 1 FROM belay_definition later
	WHERE later.kind = t.kind AND later.id = t.id AND later.version > t.version AND later.deleted = 0)`

// ProcessDefinitions searches for process definitions, deleted ones included.
var ProcessDefinitions = Kind[api.ProcessDefinition]{func(v *api.ProcessDefinition) shape {
	return shape{
		singular: "process definition", plural: "process definitions", table: "belay_definition", only: "t.kind = 'process'",
		joins: "LEFT JOIN belay_node n ON n.key = t.key",
		fields: []field{
			key("processDefinitionKey", "t.key", &v.Key),
			text("processDefinitionId", "t.id", &v.ID),
			text("name", "nullif(t.name, '')", &v.Name).optional(),
			number("version", "t.version", &v.Version),
			text("versionTag", "nullif(t.version_tag, '')", &v.VersionTag).optional(),
			text("resourceName", "t.file_name", &v.ResourceName),
			flag("isLatestVersion", is(isLatest), &v.IsLatest),
			flag("hasStartForm", is("n.form IS NOT NULL"), nil),
			text("", "n.form", &v.StartFormID),
			enum("state", "t.deleted", &v.State, []string{"ACTIVE", "DELETED"}, "DRAINING"),
			flag("isDeleted", "t.deleted", nil),
			date("deploymentDate", "t.deployed", &v.DeployedAt),
			text("", "t.deployed_by", &v.DeployedBy),
			tenant(),
		},
	}
}}

func requirementsFields(v *api.DecisionRequirements, alias, version string) []field {
	return []field{
		key("decisionRequirementsKey", alias+".key", &v.Key),
		text("decisionRequirementsId", alias+".id", &v.ID),
		text("decisionRequirementsName", alias+".name", &v.Name),
		number(version, alias+".version", &v.Version),
		text("resourceName", alias+".file_name", &v.ResourceName),
		tenant(),
	}
}

// AllDecisionRequirements searches for decision requirements.
var AllDecisionRequirements = Kind[api.DecisionRequirements]{func(v *api.DecisionRequirements) shape {
	return shape{
		singular: "decision requirements graph", plural: "decision requirements", table: "belay_definition",
		only: "t.kind = 'decision requirements' AND t.deleted = 0", fields: requirementsFields(v, "t", "version"),
	}
}}

// requirementsJoin joins, as g, the requirements that were deployed from a decision's file.
func requirementsJoin(decision string) string {
	return " LEFT JOIN belay_definition g ON g.key = (SELECT max(x.key) FROM belay_definition x WHERE x.deployment = " + decision +
		".deployment AND x.file = " + decision + ".file AND x.kind || '' = 'decision requirements')"
}

// DecisionDefinitions searches for decision definitions.
var DecisionDefinitions = Kind[api.DecisionDefinition]{func(v *api.DecisionDefinition) shape {
	return shape{
		singular: "decision definition", plural: "decision definitions", table: "belay_definition",
		only: "t.kind = 'decision' AND t.deleted = 0", joins: requirementsJoin("t"),
		fields: append([]field{
			key("decisionDefinitionKey", "t.key", &v.Key),
			text("decisionDefinitionId", "t.id", &v.ID),
			text("name", "t.name", &v.Name),
			number("version", "t.version", &v.Version),
			flag("isLatestVersion", is(isLatest), nil),
		}, requirementsFields(&v.Requirements, "g", "decisionRequirementsVersion")...),
	}
}}

// DecisionInstances searches for decision instances.
var DecisionInstances = Kind[api.DecisionInstance]{func(v *api.DecisionInstance) shape {
	s := located(&v.Location, "decision instance", "belay_evaluation",
		key("decisionEvaluationKey", "t.key", &v.Key),
		text("decisionEvaluationInstanceKey", "(CAST(t.key AS TEXT) || '-1')", nil),
		elementField(&v.Location),
		key("decisionDefinitionKey", "t.decision", &v.DecisionKey),
		key("rootDecisionDefinitionKey", "t.decision", nil),
		key("decisionRequirementsKey", "g.key", nil),
		text("decisionDefinitionId", "c.id", &v.DecisionID),
		text("decisionDefinitionName", "c.name", &v.DecisionName),
		number("decisionDefinitionVersion", "c.version", &v.DecisionVersion),
		enum("state", is("t.failure IS NOT NULL"), &v.State, []string{"EVALUATED", "FAILED"}, "UNSPECIFIED", "UNKNOWN"),
		text("", "t.report", &v.Report),
		text("evaluationFailure", "t.failure", &v.Failure).optional(),
		date("evaluationDate", "t.evaluated", &v.EvaluatedAt),
	)
	s.joins += " LEFT JOIN belay_definition c ON c.key = t.decision" + requirementsJoin("c")
	return s
}}
