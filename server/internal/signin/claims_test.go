package signin

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestClaimsAsProvidersWriteThem(t *testing.T) {
	for _, c := range []struct{ rolesClaim, payload, want string }{
		{"", `{"sub":"1","preferred_username":"ann","roles":["tasks","admin","read"],"groups":["sales"]}`, "1 [read tasks] [sales]"},
		{"", `{"sub":"1","email":"ann@shop.test","email_verified":true}`, "ann@shop.test [] []"},
		{"", `{"sub":"1","email":"ann@shop.test","email_verified":false}`, "1 [] []"},
		{"", `{"sub":"1","email":"ann@shop.test"}`, "1 [] []"},
		{"", `{"sub":"robot","roles":"worker","groups":"sales"}`, "robot [worker] [sales]"},
		{"realm_access.roles", `{"sub":"1","realm_access":{"roles":["operate"]},"roles":["write"]}`, "1 [operate] []"},
		{"https://belay.test/roles", `{"sub":"1","https://belay.test/roles":["write"]}`, "1 [write] []"},
		{"", `{"sub":"1","email":7,"email_verified":true,"roles":{"write":true},"groups":[1]}`, "1 [] []"},
		{"", `{"roles":["write"]}`, "refused"},
	} {
		p, err := NewProvider(Config{Issuer: "https://id.test", Audience: "belay", RolesClaim: c.rolesClaim}, nil)
		var all claims
		if err != nil || json.Unmarshal([]byte(c.payload), &all) != nil {
			t.Fatal(c, err)
		}
		got := "refused"
		if caller, err := p.config.caller(all); err == nil {
			got = fmt.Sprint(caller.Name, " ", caller.Roles.Names(), " ", caller.Groups)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.payload, got, c.want)
		}
	}
}

func TestAChosenClaimGivesTheName(t *testing.T) {
	all := claims{"sub": []byte(`"1"`), "preferred_username": []byte(`"ann"`)}
	if caller, err := (Config{NameClaim: "preferred_username"}).caller(all); err != nil || caller.Name != "ann" {
		t.Errorf("got %v, %v", caller, err)
	}
}

func TestSignInLeadsOnlyToThisServer(t *testing.T) {
	for next, want := range map[string]string{
		"/tasks?show=mine": "/tasks?show=mine", "": "/", "https://other.test": "/", "//other.test": "/", `/\other.test`: "/", "/\t/other.test": "/",
	} {
		if got := ownAddress(next); got != want {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func TestIssuerMustBeSecure(t *testing.T) {
	for issuer, want := range map[string]bool{"https://id.test/realm": true, "http://127.0.0.1:9": true, "http://id.test": false, "id.test": false} {
		if isSecure(issuer) != want {
			t.Errorf("%s: want %v", issuer, want)
		}
	}
}
