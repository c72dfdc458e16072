package webhook

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"net/http"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/expressions"
)

var errUnauthorized = refuse(http.StatusUnauthorized, "the request's credentials or signature are missing or wrong")

// admit checks a request's method, signature and credentials.
func (x *exchange) admit(h hook) error {
	if h.Method != "" && h.Method != x.request.Method {
		return refuse(http.StatusMethodNotAllowed, "this webhook takes only %s", h.Method)
	}
	if h.Signature != nil {
		if err := x.checkSignature(h.Signature); err != nil {
			return err
		}
	}
	switch a := h.Auth; a.Type {
	case "BASIC":
		want, err := x.settings(a.Username, a.Password)
		if err != nil {
			return err
		}
		x.asksForBasic = true
		username, password, _ := x.request.BasicAuth()
		return demand(same(username+":"+password, want[0]+":"+want[1]))
	case "APIKEY":
		want, err := x.settings(a.APIKey)
		if err != nil {
			return err
		}
		return demand(same(x.locateKey(a.APIKeyLocator), want[0]))
	case "JWT":
		return x.checkToken(a)
	}
	return nil
}

// locateKey shows the locator any Authorization header, since what it finds is only compared.
func (x *exchange) locateKey(locator *expressions.Expression) string {
	request, headers := feel.At(x.seen, "request").(*feel.Context).Clone(), x.headers()
	headers.Set("authorization", valid(x.request.Header.Get("Authorization")))
	request.Set("headers", headers)
	return textOf(locator, x.env(feel.Object(feel.Is("request", request))))
}

func demand(holds bool) error {
	if holds {
		return nil
	}
	return errUnauthorized
}

// same takes a time that says nothing about either text.
func same(a, b string) bool { return sha256.Sum256([]byte(a)) == sha256.Sum256([]byte(b)) }

// settings gives the text of settings, which see no request. One that the diagram has may not be empty.
func (x *exchange) settings(all ...*expressions.Expression) ([]string, error) {
	texts := make([]string, len(all))
	for i, e := range all {
		v, err := x.secrets.Evaluate(e, x.env(nil))
		if err != nil {
			return nil, err
		}
		if texts[i] = feel.Text(v); texts[i] == "" && e != nil {
			return nil, errors.New("a setting of the webhook's authentication is null or empty; it is evaluated without variables")
		}
	}
	return texts, nil
}

var hashes = map[string]func() hash.Hash{"sha_1": sha1.New, "sha_256": sha256.New, "sha_512": sha512.New}

func (x *exchange) checkSignature(s *bpmn.WebhookSignature) error {
	setting, err := x.settings(s.Secret, s.Header)
	if err != nil {
		return err
	}
	signed, isComplete := x.signedText(s)
	mac := hmac.New(hashes[s.Algorithm], []byte(setting[0]))
	mac.Write(signed)
	sum, given := mac.Sum(nil), x.request.Header.Get(setting[1])
	_, untagged, _ := strings.Cut(given, "=") // as in sha256=…
	return demand(isComplete && slices.ContainsFunc([]string{given, untagged}, func(text string) bool {
		return same(strings.ToLower(text), hex.EncodeToString(sum)) || same(text, base64.StdEncoding.EncodeToString(sum))
	}))
}

// signedText is the raw body or, as Twilio signs, the URL with its query or with the body's sorted
// fields. It reports false for a body that is not made of fields, which would go unsigned.
func (x *exchange) signedText(s *bpmn.WebhookSignature) (_ []byte, isComplete bool) {
	if !s.URL {
		return x.raw, true
	}
	scheme, r := "http", x.request
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https"
	}
	text := []byte(scheme + "://" + r.Host + r.URL.EscapedPath())
	if s.Parameters && (!s.Body || r.Method == http.MethodGet) {
		return append(text, "?"+r.URL.RawQuery...), !s.Body || len(x.raw) == 0
	}
	body, isContext := feel.At(x.seen, "request", "body").(*feel.Context)
	if !isContext || x.boundary != "" {
		return nil, false
	}
	for _, name := range slices.Sorted(slices.Values(body.Keys())) {
		text = append(text, name+feel.TextAt(body, name)...)
	}
	return text, true
}
