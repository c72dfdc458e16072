package connectors

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/youmark/pkcs8"

	"github.com/belay-bpmn/belay/internal/testkit/capture"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestOAuth(t *testing.T) {
	for _, c := range []struct {
		inputs      settings
		first, next string
	}{
		{settings{"authentication.type oauth-client-credentials-flow", "authentication.clientAuthentication credentialsBody", "authentication.scopes a b", "authentication.audience api"},
			"1 : audience=api&client_id=id&client_secret=s%2B3cret-value&grant_type=client_credentials&scope=a+b\n", "2 : audience"},
		{settings{"authentication.type oauth-client-credentials-flow", "authentication.clientAuthentication basicAuthHeader"}, "1 id:s+3cret-value grant_type=client_credentials\n", "2 id:"},
		{settings{"authentication.type oauth-refresh-token", "authentication.refreshToken refresh-0"}, "grant_type=refresh_token&refresh_token=refresh-0\n", "refresh_token=refresh-1\n"},
	} {
		r := newRig(t)
		r.setSecret("CLIENT", "s+3cret-value")
		var issued, valid atomic.Int64
		var asked capture.Buffer
		url := serve(t, func(w http.ResponseWriter, request *http.Request) {
			if id, secret, _ := request.BasicAuth(); request.URL.Path == "/token" && request.ParseForm() == nil {
				valid.Store(issued.Add(1))
				fmt.Fprintf(&asked, "%d %s:%s %s\n", issued.Load(), id, secret, request.PostForm.Encode())
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(w, `{"access_token":"access-token-%d","refresh_token":"refresh-%[1]d","expires_in":3600}`, issued.Load())
			} else if header := request.Header.Get("Authorization"); header == fmt.Sprint("Bearer access-token-", valid.Load()) {
				fmt.Fprint(w, header, request.ContentLength)
			} else {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		task := restTask(append(c.inputs, "url "+url, "method POST", "body abc", "#resultExpression ={echo: body}",
			"authentication.oauthTokenEndpoint "+url+"/token", "authentication.clientId id", "authentication.clientSecret {{secrets.CLIENT}}")...)
		for i, tokens := range []int64{1, 1, 2} {
			et.Equal(t, "the result", r.run(task, "{}"), `{"echo":"Bearer ***3"}`)
			et.Equal(t, "tokens", issued.Load(), tokens)
			if i == 1 {
				valid.Store(0) // it is revoked
			}
		}
		contains(t, asked.String(), c.first, c.next)
	}
}

func TestClientCertificates(t *testing.T) {
	r, key := newRig(t), et.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{DNSNames: []string{"client"}, NotAfter: time.Now().Add(time.Hour)}
	asPEM := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	r.setSecret("CERT", asPEM("CERTIFICATE", et.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)))
	r.setSecret("KEY", asPEM("ENCRYPTED PRIVATE KEY", et.Must(pkcs8.MarshalPrivateKey(key, []byte("password"), nil))(t)))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprint(w, request.TLS.PeerCertificates[0].DNSNames[0])
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(t.Output(), "", 0)
	server.StartTLS()
	defer server.Close()

	s := settings{"url " + server.URL, "#resultExpression ={who: body}"}
	contains(t, r.run(restTask(append(s, "#errorExpression =ignoreError({code: error.code})")...), "{}"), "SSL_HANDSHAKE_FAILED")
	s = append(s, "clientTls.trustedCertificate "+asPEM("CERTIFICATE", server.Certificate().Raw), "clientTls.clientCertificate {{secrets.CERT}}", "clientTls.clientPrivateKey {{secrets.KEY}}")
	contains(t, r.run(restTask(append(s, "clientTls.privateKeyPassword wrong")...), "{}"), "cannot be decrypted")
	et.Equal(t, "the result", r.run(restTask(append(s, "clientTls.privateKeyPassword password")...), "{}"), `{"who":"client"}`)
}
