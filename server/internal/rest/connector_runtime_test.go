package rest

import (
	"fmt"
	"testing"

	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// The requests are written from the source of Camunda's connector runtime and of the Java client that it uses.
func TestTheRequestsOfCamundasConnectorRuntime(t *testing.T) {
	s := newServer(t)
	diagram := et.Process("p", et.Task("slack"), et.Message("wait", "reply"))
	definition := s.upload([3]string{"resources", diagram.Name, string(diagram.Content)}).at("deployments.0.processDefinition.processDefinitionKey")
	s.start("p", `{"key":"k","data":{"text":"hello"},"other":1}`)
	s.call("GET /v2/topology", "").want("brokers.0.partitions.0.health", "healthy")

	// An outbound connector.
	job := s.call("POST /v2/jobs/activation", `{"type":"slack","worker":"Slack","timeout":300000,"maxJobsToActivate":32,"requestTimeout":10000,`+
		`"fetchVariable":["data","token"],"tenantIds":["<default>"]}`).want("jobs.0.variables", `{"data":{"text":"hello"}}`).at("jobs.0.jobKey")
	s.call("PATCH /v2/jobs/"+job, `{"changeset":{"timeout":600000}}`)
	s.call("POST /v2/expression/evaluation", `{"expression":"={ts: response.ts}","tenantId":"<default>","variables":{"response":{"ts":1}}}`).want("result.ts", "1")
	file := s.sendParts("/v2/documents", [3]string{"metadata", "", `{"contentType":"text/plain","fileName":"a.txt","customProperties":{}}`}, [3]string{"file", "a.txt", "text"})
	if got := s.call(fmt.Sprintf("GET /v2/documents/%s?storeId=%s&contentHash=%s", file.at("documentId"), file.at("storeId"), file.at("contentHash")), ""); string(got.body) != "text" {
		t.Errorf("the document has %s", got.body)
	}
	s.call("POST /v2/jobs/"+job+"/completion", `{"variables":{"ts":1}}`)

	// The search for inbound connectors, which reads each list until a page is empty.
	for path, filter := range map[string]string{
		"process-definitions/search":                           `{"isLatestVersion":true,"state":"ACTIVE"}`,
		"process-definitions/statistics/message-subscriptions": `{"messageSubscriptionState":{"$eq":"CREATED"}}`,
		"element-instances/search":                             `{"processDefinitionKey":"` + definition + `","elementId":"wait","state":{"$eq":"ACTIVE"}}`,
	} {
		first := s.call("POST /v2/"+path, `{"filter":`+filter+`,"page":{"limit":200}}`).want("items.0.processDefinitionKey", definition)
		s.call("POST /v2/"+path, fmt.Sprintf(`{"filter":%s,"page":{"limit":200,"after":%q}}`, filter, first.at("page.endCursor"))).want("items", "[]")
	}
	s.call("GET /v2/process-definitions/"+definition, "").want("processDefinitionId", "p")
	s.call("GET /v2/process-definitions/"+definition+"/xml", "")
	s.call("POST /v2/messages/correlation", `{"name":"reply","correlationKey":"k","variables":{},"tenantId":"<default>"}`)
}
