package connectors

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func sign(newHash func() hash.Hash, text string) []byte {
	mac := hmac.New(newHash, []byte("open sesame"))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func TestWebhookAuthentication(t *testing.T) {
	r := on(et.Open(t, engine.Config{}), Config{OpenWebhooks: []string{"public"}})
	r.setSecret("KEY", "open sesame")
	const body = "b=2&a=1"
	signed := settings{"inbound.shouldValidateHmac enabled", "inbound.hmacSecret {{secrets.KEY}}", "inbound.hmacHeader X-Signature"}
	for header, s := range map[string]settings{
		"Authorization Basic " + base64.StdEncoding.EncodeToString([]byte("ann:open sesame")): {
			"inbound.auth.type BASIC", "inbound.auth.username ann", `inbound.auth.password ="{{secrets.KEY}}"`},
		"X-Key open sesame": {"inbound.auth.type APIKEY", "inbound.auth.apiKey secrets.KEY", "inbound.auth.apiKeyLocator =request.headers.`x-key`"},
		fmt.Sprintf("X-Signature sha256=%x", sign(sha256.New, body)): signed,
		"X-Signature " + base64.StdEncoding.EncodeToString(sign(sha1.New, r.inbound.URL+"/inbound/aa1b2")): append(signed,
			"inbound.hmacAlgorithm sha_1", `inbound.hmacScopes =["url", "parameters", "body"]`),
	} {
		r.MustDeploy(et.Process("p", webhookStart("a", s...)))
		const form = "Content-Type application/x-www-form-urlencoded"
		et.Equal(t, header, r.post("a", body, form, header), "200")
		contains(t, r.post("a", body, form), "401 ")
		contains(t, r.post("a", body, form, header[:len(header)-3]), "401 ")
		if header[:3] == "X-S" {
			contains(t, r.post("a", body+"0", form, header), "401 ")
		}
	}
	et.Equal(t, "instances", r.count("p"), 4)

	for key, logged := range map[string]string{"{{secrets.LOST}}": "the secret LOST is missing", "=nothing": "null or empty"} {
		r.MustDeploy(et.Process("p", webhookStart("a", "inbound.auth.type APIKEY", "inbound.auth.apiKey "+key, "inbound.auth.apiKeyLocator =request.params.key")))
		contains(t, r.post("a", ""), "500 ")
		contains(t, r.log.String(), logged)
	}
	r.MustDeploy(et.Process("p", webhookStart("a")), et.Process("q", webhookStart("public")))
	contains(t, r.post("a", ""), "403 ", "--open-webhooks a")
	et.Equal(t, "an open webhook", r.post("public", ""), "200")
}

func TestWebhookTokens(t *testing.T) {
	newKey := func() *ecdsa.PrivateKey { return et.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t) }
	r, key := newRig(t), newKey()
	var fetches atomic.Int64
	diagram := et.Process("p", webhookStart("a", "inbound.auth.type JWT", "inbound.auth.jwt.issuer us", "inbound.auth.jwt.audience belay",
		"inbound.auth.jwt.permissionsExpression =roles", `inbound.auth.jwt.requiredPermissions =["order"]`,
		"inbound.auth.jwt.jwkUrl "+serve(t, func(w http.ResponseWriter, _ *http.Request) {
			fetches.Add(1)
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), KeyID: "k"}}})
		})))
	r.MustDeploy(diagram)
	bearer := func(method jwt.SigningMethod, key any, claim string, value any) string {
		claims := jwt.MapClaims{"iss": "us", "aud": "belay", "exp": time.Now().Add(time.Hour).Unix(), "roles": []string{"read", "order"}}
		claims[claim] = value
		token := jwt.NewWithClaims(method, claims)
		token.Header["kid"] = "k"
		return "Authorization Bearer " + et.Must(token.SignedString(key))(t)
	}
	es256 := jwt.SigningMethodES256
	for header, want := range map[string]string{
		bearer(es256, key, "sub", "ann"): "200", bearer(es256, key, "roles", "read"): "403", bearer(es256, newKey(), "sub", "ann"): "401",
		bearer(es256, key, "exp", 1): "401", bearer(es256, key, "iss", "them"): "401", bearer(es256, key, "aud", "other"): "401",
		bearer(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "sub", "ann"): "401", bearer(jwt.SigningMethodHS256, []byte("k"), "sub", "ann"): "401",
	} {
		et.Equal(t, header, r.post("a", "", header)[:3], want)
	}
	guarded := on(et.Open(t, engine.Config{}), Config{Allow: []string{}})
	guarded.MustDeploy(diagram)
	contains(t, guarded.post("a", "", bearer(es256, key, "sub", "ann"))+guarded.log.String(), "500 ", "--connectors-allow")
	et.Equal(t, "fetches", fetches.Load(), 1)
}
