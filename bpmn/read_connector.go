package bpmn

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/expressions"
)

// connectorPrefixes begin the job types of Camunda's own connectors.
var connectorPrefixes = []string{"io.camunda:", "io.camunda.agenticai:"}

func (r *reader) readConnectors(n *Node) {
	switch e, inbound := r.source[n], n.Properties["inbound.type"]; inbound {
	case "":
	case WebhookConnector:
		n.Webhook = &Webhook{}
		n.Webhook.Fault = r.asConnector(n, "a webhook", r.readWebhook)
	default:
		r.warn(e, "is the inbound connector %q, which Belay does not include; run Camunda's connector runtime, or a program that triggers it through the API", clip(inbound))
	}
	if n.Job == nil {
		return
	}
	switch jobType, _ := n.Job.Type.Literal(); {
	case jobType == RESTConnector || jobType == MessageConnector:
		n.Job.Connector = &Connector{}
		n.Job.Connector.Fault = r.asConnector(n, "a connector task", r.readConnector)
	case slices.ContainsFunc(connectorPrefixes, func(prefix string) bool { return strings.HasPrefix(jobType, prefix) }):
		r.warn(r.source[n], "is a connector task, which Belay does not include; run a worker for the job type %q, such as Camunda's connector runtime", clip(jobType))
	}
}

// asConnector calls read, and gives the first error that it finds. Another program may be
// what runs the connector, so these are only warnings until Problems.WithConnectors.
func (r *reader) asConnector(n *Node, what string, read func(*Node)) (fault string) {
	r.warn(r.source[n], "is %s, which Belay runs only with belay serve --connectors; give that flag, or run Camunda's connector runtime", what)
	r.found[len(r.found)-1].withConnectors = isMoot
	from := len(r.found)
	read(n)
	for i := len(r.found) - 1; i >= from; i-- {
		if p := &r.found[i]; !p.Warning {
			p.Warning, p.withConnectors, fault = true, isError, p.Message
		}
	}
	return fault
}

// settings reads a node's headers or properties by name.
type settings func(name string) value

func (r *reader) settings(n *Node, all map[string]string) settings {
	return func(name string) value { return value{r, r.source[n], name, strings.TrimSpace(all[name])} }
}

// first gives the first of several names for one setting that has a value.
func (s settings) first(names ...string) value {
	return s(names[max(slices.IndexFunc(names, func(name string) bool { return s(name).text != "" }), 0)])
}

func (r *reader) readConnector(n *Node) {
	c, header := n.Job.Connector, r.settings(n, n.Job.Headers)
	c.Result = ResultMapping{header("resultVariable").variable(), header("resultExpression").optionalFEEL()}
	c.OnError = header("errorExpression").optionalFEEL()
	c.RetryBackoff, c.JobTimeout = header("retryBackoff").duration(0), header("jobTimeout").duration(0)

	literals, mapped := map[string]string{}, map[string]bool{}
	for _, m := range n.Inputs {
		target := strings.Join(m.Target, ".")
		text, _ := m.Source.Literal()
		if literals[target], mapped[target] = text, true; strings.Contains(text, "secrets.") {
			delete(literals, target) // known only when the job runs
		}
	}
	input, needed := r.settings(n, literals), "messageName"
	if n.Job.Type.Source() == RESTConnector {
		checkRESTInputs(input)
		needed = "url"
	} else {
		input("correlationType.type").choice("publish", "correlate")
		input("correlationType.timeToLive").duration(0)
	}
	if !mapped[needed] {
		r.warn(r.source[n], "has no input %s, so it takes the variable of that name; set it", needed)
	}
}

func checkRESTInputs(input settings) {
	input("method").choice("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
	input("authentication.type").choice("noAuth", "basic", "bearer", "apiKey", "oauth-client-credentials-flow", "oauth-refresh-token")
	input("authentication.apiKeyLocation").choice("headers", "query")
	input("authentication.clientAuthentication").choice("credentialsBody", "basicAuthHeader")
	input("documentReturnFormat.choice").choice("JSON", "TEXT", "DOCUMENT")
	input("connectionTimeoutInSeconds").integer(0, 86400)
	input("readTimeoutInSeconds").integer(0, 86400)
	for _, v := range []value{input("url"), input("authentication.oauthTokenEndpoint")} {
		scheme, rest, _ := strings.Cut(strings.ToLower(v.text), "://")
		host, _, _ := strings.Cut(rest, "/")
		if _, err := url.Parse("//" + host); v.text != "" && (scheme != "http" && scheme != "https" || host == "" || err != nil) {
			v.r.refuse(v.at, "has the %s %q; write a URL that begins with https:// or http:// and a host", v.what, clip(v.text))
		}
	}
}

// optionalFEEL is alwaysFEEL for a setting that may be empty, which is nil.
func (v value) optionalFEEL() *expressions.Expression {
	if v.text == "" || v.text == "=" {
		return nil
	}
	return v.alwaysFEEL()
}

// choice reads one of some words, in any case. Empty is the first.
func (v value) choice(words ...string) string {
	i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, v.text) })
	if i < 0 && v.text != "" {
		_, err := oneOf(v.text, "one of its values", words)
		v.r.refuse(v.at, "has a bad %s: %v", v.what, err)
	}
	return words[max(i, 0)]
}

// constant replaces FEEL, which may read no variable, by the text of its value. That of a list has commas between the items.
func (v value) constant() value {
	if !v.isFEEL() {
		return v
	}
	result, _ := v.textOrFEEL().Evaluate(expressions.Env{Limits: expressions.Limits{Steps: 100_000}}) // a failure leaves null
	items, isList := result.([]expressions.Value)
	if !isList {
		items = []expressions.Value{result}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var isText bool
		if texts[i], isText = item.(string); !isText {
			if texts[i], isText = expressions.TemporalText(item); !isText {
				texts[i] = expressions.Format(item)
			}
		}
	}
	if result == nil {
		v.r.refuse(v.at, "has the %s %q, which is null; it is evaluated at deployment, without variables", v.what, clip(v.text))
		texts = nil
	}
	v.text = strings.Join(texts, ",")
	return v
}

// duration reads an ISO 8601 duration of days and less.
func (v value) duration(unset time.Duration) time.Duration {
	if v = v.constant(); v.text == "" {
		return unset
	}
	const century = 100 * 365 * 24 * time.Hour
	inMillis := value{v.r, v.at, v.what, `=floor(duration("` + feelEscaper.Replace(v.text) + `") / @"PT0.001S")`}
	result, _ := inMillis.textOrFEEL().Evaluate(expressions.Env{})
	millis, err := strconv.ParseInt(expressions.Format(result), 10, 64)
	if err != nil || millis < 0 || millis > century.Milliseconds() {
		v.r.refuse(v.at, "has the %s %q; write a duration such as PT30S or P2D", v.what, clip(v.text))
		return unset
	}
	return time.Duration(millis) * time.Millisecond
}
