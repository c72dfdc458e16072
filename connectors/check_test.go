package connectors

import (
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestWithoutConnectorsADeploymentNamesTheFlag(t *testing.T) {
	diagram := et.Process("p", webhookStart("a"), restTask("url https://example.com"))
	warnings := et.Open(t, engine.Config{}).MustDeploy(diagram).Warnings
	et.Equal(t, "warnings", len(warnings), 2)
	contains(t, warnings.String(), "is a webhook, which Belay runs only with belay serve --connectors", "is a connector task, which")
	et.Equal(t, "warnings with connectors", newRig(t).MustDeploy(diagram).Warnings.String(), "")
}

func TestWrongSettingsAreRefusedWithConnectorsAndWarnedOfWithout(t *testing.T) {
	r, url := newRig(t), "url https://example.com"
	signed := []string{"inbound.shouldValidateHmac enabled", "inbound.hmacSecret s", "inbound.hmacHeader h"}
	for want, step := range map[string]et.Step{
		"syntax error in its resultExpression":   restTask(url, "#resultExpression ={a:"),
		"syntax error in its errorExpression":    restTask(url, "#errorExpression if"),
		`retryBackoff "30s"; write a duration`:   restTask(url, "#retryBackoff 30s"),
		`did you mean "POST"`:                    restTask(url, "method POTS"),
		"bad authentication.type":                restTask(url, "authentication.type digest"),
		"write a URL that begins with":           restTask("url example.com"),
		"bad correlationType.type":               messageTask("messageName m", "correlationType.type shout"),
		"has no inbound.context":                 webhookStart(""),
		`has the inbound.context "a b"`:          webhookStart("a b"),
		"has no inbound.auth.password":           webhookStart("a", "inbound.auth.type BASIC", "inbound.auth.username u"),
		`found "timestamp"`:                      webhookStart("a", append(signed, `inbound.hmacScopes =["body", "timestamp"]`)...),
		"stored credential":                      webhookStart("a", "inbound.auth.basicCredential =camunda.vars.env.x"),
		"has no correlationKeyExpression":        asWebhook(et.Message("wait", "m"), "a"),
		"neither starts the process nor waits f": asWebhook(et.Timer("wait", "PT1S"), "a"),
	} {
		diagram := et.Process("p", step)
		contains(t, engine.Check(diagram).Warnings().String(), want)
		_, err := r.Deploy(r.Context(), diagram)
		et.Equal(t, want, engine.CodeOf(err), engine.InvalidArgument)
		contains(t, err.Error(), "p.bpmn:1: error: ", "("+step.ID+")", want)
	}
}

func TestAFaultThatWasDeployedEarlierIsAnIncident(t *testing.T) {
	e := et.Open(t, engine.Config{})
	e.MustDeploy(et.Process("p", restTask("#resultExpression ={a:")), et.Process("q", webhookStart("a", "inbound.auth.type DIGEST")))
	e.MustDeploy(et.Process("one", webhookStart("both")), et.Process("two", webhookStart("both")))
	r := on(e, Config{})
	contains(t, r.outcome(r.MustStart("p", nil)), "incident: the connector has a FEEL syntax error")
	contains(t, r.post("a", "")+r.post("both", ""), "500 ", "}500 ")
	contains(t, r.log.String(), "bad inbound.auth.type", "several processes")
}
