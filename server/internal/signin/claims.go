package signin

import (
	"cmp"
	"maps"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/server/internal/access"
)

// claims are the members of a token's payload, or of an object in it.
type claims map[string]jsontext.Value

// callerOf reads verified tokens. Of a claim that several have, the last counts.
func (p *Provider) callerOf(tokens ...*oidc.IDToken) (*access.Caller, error) {
	all := claims{}
	for _, token := range tokens {
		var payload rawClaims
		if err := token.Claims(&payload); err != nil {
			return nil, unknown("the token's claims cannot be read: %v", err)
		}
		if email, found := payload.claims["email"]; found && string(email) != string(all["email"]) {
			delete(all, "email_verified") // it was said of another address
		}
		maps.Copy(all, payload.claims)
	}
	return p.config.caller(all)
}

// rawClaims has the library, which uses encoding/json, hand over the payload whole.
type rawClaims struct{ claims claims }

func (r *rawClaims) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &r.claims) }

func (c Config) caller(all claims) (*access.Caller, error) {
	caller := &access.Caller{Name: cmp.Or(append(c.names(all), all.texts("sub")...)...), Groups: all.texts(c.GroupsClaim)}
	if caller.Name == "" {
		return nil, unknown("the token names nobody: it has neither the claim %q nor sub", cmp.Or(c.NameClaim, "email"))
	}
	for _, name := range all.texts(c.RolesClaim) {
		caller.Roles |= access.RoleNamed(name)
	}
	return caller, nil
}

// names gives what comes before sub. Tasks are assigned by name, so by default it is nothing that
// people can choose freely, as some providers let them do with preferred_username or an unverified email.
func (c Config) names(all claims) []string {
	switch {
	case c.NameClaim != "":
		return all.texts(c.NameClaim)
	case all["email_verified"].Kind() == 't':
		return all.texts("email")
	}
	return nil
}

// texts reads a string or a list of strings. Dots lead into objects, unless they are a part of a claim's name.
func (c claims) texts(path string) []string {
	if value, found := c[path]; found {
		var list []string
		if value.Kind() == '"' {
			value = jsontext.Value("[" + string(value) + "]")
		}
		if json.Unmarshal(value, &list) != nil {
			return nil
		}
		return list
	}
	var inner claims
	if name, rest, leadsIn := strings.Cut(path, "."); leadsIn && json.Unmarshal(c[name], &inner) == nil {
		return inner.texts(rest)
	}
	return nil
}
