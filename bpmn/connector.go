package bpmn

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/expressions"
)

// The types of Camunda's connectors that Belay can run itself.
const (
	RESTConnector    = "io.camunda:http-json:1"
	MessageConnector = "io.camunda:sendMessage:1"
	WebhookConnector = "io.camunda:webhook:1"
)

// ResultMapping says which variables a connector's result becomes. Either part may be missing.
type ResultMapping struct {
	// Variable gets the whole result.
	Variable string
	// Expression yields a context of variables.
	Expression *expressions.Expression
}

// Connector is what the headers of a REST or message connector's job say.
type Connector struct {
	// Fault, unless it is empty, is why the connector cannot run. It continues a sentence about the element.
	Fault  string
	Result ResultMapping
	// OnError is the error expression, or nil.
	OnError                  *expressions.Expression
	RetryBackoff, JobTimeout time.Duration
}

// Webhook is what the properties of a webhook connector say. An expression is nil where the diagram has none.
type Webhook struct {
	// Fault is as for a Connector.
	Fault string
	// Path follows /inbound/.
	Path string
	// Method is in upper case, or empty for any.
	Method string
	Auth   WebhookAuth
	// Signature is nil unless requests must be signed.
	Signature *WebhookSignature

	// Verification answers a sender's challenge.
	Verification *expressions.Expression
	Condition    *expressions.Expression
	// ConsumeUnmatched has a request that fails the Condition answered as a success.
	ConsumeUnmatched bool

	// Message is the name of the message to publish. It is empty for a none start event.
	Message                   string
	CorrelationKey, MessageID *expressions.Expression
	TimeToLive                time.Duration
	Result                    ResultMapping

	// Synchronous waits for the instance's end, or demands that the message is taken.
	Synchronous bool
	// Response yields the whole answer, and ResponseBody, its older form, only the body.
	Response, ResponseBody *expressions.Expression
}

// Webhooks lists the nodes that are webhooks with a valid path, in the order of their ids.
func (p *Process) Webhooks() (nodes []*Node) {
	for _, n := range p.Nodes {
		if n.Webhook != nil && n.Webhook.Path != "" {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.ID, b.ID) })
	return nodes
}

// WebhookOwners holds the id of the process that has each path.
type WebhookOwners map[string]string

// Claim gives a process the paths of its webhooks, and finds those that another has.
func (owners WebhookOwners) Claim(p *Process) (taken []Finding) {
	for _, n := range p.Webhooks() {
		if path := n.Webhook.Path; owners[path] == "" {
			owners[path] = p.ID
		} else if owners[path] != p.ID {
			taken = append(taken, Finding{ElementID: n.ID, Message: fmt.Sprintf(
				"is a webhook at /inbound/%s, which the process %q has already; give it another ID", path, owners[path])})
		}
	}
	return taken
}

// IsOpen reports whether anybody may call the webhook.
func (w *Webhook) IsOpen() bool { return w.Auth.Type == "NONE" && w.Signature == nil }

// WebhookAuth says who may call a webhook.
type WebhookAuth struct {
	// Type is NONE, BASIC, APIKEY or JWT. Only the fields of that type are set.
	Type               string
	Username, Password *expressions.Expression
	// APIKeyLocator finds in a request what must equal APIKey.
	APIKey, APIKeyLocator *expressions.Expression
	// KeysURL is where the keys that sign tokens are published.
	KeysURL, Issuer, Audience *expressions.Expression
	// Permissions finds in a token's claims what must include RequiredPermissions.
	Permissions, RequiredPermissions *expressions.Expression
}

// WebhookSignature describes the HMAC of a webhook's requests.
type WebhookSignature struct {
	Secret, Header *expressions.Expression
	// Algorithm is sha_1, sha_256 or sha_512.
	Algorithm string
	// These say what is signed: the body alone, or the URL with either or both of the others.
	URL, Parameters, Body bool
}
