package bpmn

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// defaultWebhookTimeToLive is Camunda's.
const defaultWebhookTimeToLive = time.Hour

var webhookPath = regexp.MustCompile(`^[\w~-][\w.~-]*(/[\w~-][\w.~-]*)*$`)

func (r *reader) readWebhook(n *Node) {
	w, property := n.Webhook, r.settings(n, n.Properties)
	path := property("inbound.context").required("set the webhook's ID, which follows /inbound/ in its URL").constant()
	if webhookPath.MatchString(path.text) && len(path.text) <= 255 {
		w.Path = path.text
	} else if path.text != "" {
		r.refuse(path.at, "has the inbound.context %q; use at most 255 letters, digits, - and _", clip(path.text))
	}
	if method := property("inbound.method").choice("any", "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"); method != "any" {
		w.Method = method
	}
	w.Auth, w.Signature = readWebhookAuth(property), readWebhookSignature(property)
	w.Verification = property("inbound.verificationExpression").optionalFEEL()
	w.Condition = property.first("activationCondition", "inbound.activationCondition").optionalFEEL()
	w.ConsumeUnmatched = property("consumeUnmatchedEvents").constant().boolean(false)
	w.Result = ResultMapping{property("resultVariable").variable(), property.first("resultExpression", "inbound.variableMapping").optionalFEEL()}
	w.Synchronous = property("synchronousResponse").constant().boolean(false)
	w.Response, w.ResponseBody = property("inbound.responseExpression").optionalFEEL(), property("inbound.responseBodyExpression").optionalFEEL()
	r.readWebhookMessage(n, property)
	// To pass over a setting of this kind would let in requests that the diagram means to keep out.
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		if strings.HasPrefix(name, "inbound.") && strings.HasSuffix(name, "Credential") && property(name).text != "" {
			r.refuse(path.at, "has the stored credential %s, which Belay does not have; set the values in the diagram, with {{secrets.NAME}}", clip(name))
		}
	}
}

func (r *reader) readWebhookMessage(n *Node, property settings) {
	w, startsProcess := n.Webhook, n.Kind == StartEvent && n.Parent == n.Process.Root
	if startsProcess && n.Event.Type == NoEvent {
		return
	}
	if n.Event.Type != MessageEvent || n.Event.Name == nil {
		r.refuse(r.source[n], "is a webhook, but neither starts the process nor waits for a message; remove the template, or change the element's type")
		return
	}
	name := value{r, r.source[n], "webhook's message name", n.Event.Name.Source()}
	if _, isLiteral := n.Event.Name.Literal(); !isLiteral {
		name.text = "=" + name.text
		name = name.constant()
	}
	w.Message = name.text
	key := property("correlationKeyExpression")
	if !startsProcess {
		key.required("set the FEEL that finds the correlation key in a request")
	}
	if !startsProcess || property("correlationRequired").text != "notRequired" {
		w.CorrelationKey = key.optionalFEEL()
	}
	w.MessageID, w.TimeToLive = property("messageIdExpression").optionalFEEL(), property("messageTtl").duration(defaultWebhookTimeToLive)
}

func readWebhookAuth(all settings) (a WebhookAuth) {
	property := settings(func(name string) value { return all("inbound.auth." + name) })
	needed := func(name string) value {
		return property(name).required("set it, or choose another authorization type")
	}
	switch a.Type = property("type").choice("NONE", "BASIC", "APIKEY", "JWT"); a.Type {
	case "BASIC":
		a.Username, a.Password = needed("username").textOrFEEL(), needed("password").textOrFEEL()
	case "APIKEY":
		a.APIKey, a.APIKeyLocator = needed("apiKey").textOrFEEL(), needed("apiKeyLocator").optionalFEEL()
	case "JWT":
		a.KeysURL, a.Issuer, a.Audience = needed("jwt.jwkUrl").textOrFEEL(), property("jwt.issuer").textOrFEEL(), property("jwt.audience").textOrFEEL()
		a.Permissions = property.first("jwt.permissionsExpression", "jwt.jwtRoleExpression").optionalFEEL()
		a.RequiredPermissions = property("jwt.requiredPermissions").listOrFEEL()
	}
	return a
}

func readWebhookSignature(property settings) *WebhookSignature {
	if property("inbound.shouldValidateHmac").choice("disabled", "enabled") == "disabled" {
		return nil
	}
	needed := func(name string) value { return property(name).required("set it, or disable HMAC") }
	s := &WebhookSignature{
		Secret: needed("inbound.hmacSecret").textOrFEEL(), Header: needed("inbound.hmacHeader").textOrFEEL(),
		Algorithm: property("inbound.hmacAlgorithm").choice("sha_256", "sha_1", "sha_512"),
	}
	scopes := property("inbound.hmacScopes").constant()
	for name := range strings.SplitSeq(scopes.text, ",") {
		scope := scopes
		scope.text = strings.TrimSpace(name)
		*map[string]*bool{"body": &s.Body, "url": &s.URL, "parameters": &s.Parameters}[scope.choice("body", "url", "parameters")] = true
	}
	if s.Parameters && !s.URL || !s.Body && !s.Parameters {
		scopes.r.refuse(scopes.at, "has the inbound.hmacScopes %q; sign the body, or the url with the body or the parameters", clip(scopes.text))
	}
	return s
}
