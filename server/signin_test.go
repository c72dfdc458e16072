package server_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// absentProvider answers every request with an error.
func absentProvider(t *testing.T) server.OIDC {
	broken := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(broken.Close)
	return server.OIDC{Issuer: broken.URL, Audience: "belay"}
}

func TestSecretsWorkWhileTheProviderIsAway(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{Credentials: Credentials, OIDC: absentProvider(t)})
	for authorization, want := range map[string]int{"Bearer " + WorkerSecret: 200, "Bearer a.b.c": 503, "Bearer no-token": 401, "": 401} {
		Equal(t, authorization, call(t, "GET", s.URL()+"/v2/topology", "", "Authorization", authorization).status, want)
	}
	Contains(t, call(t, "GET", s.URL(), "", "Accept", "text/html").body, "<h1>", "provider cannot be reached")
}

// behindProxy serves the discovery document of a provider, which is all that the start of a sign-in needs.
func behindProxy(t *testing.T, publicURL string) *Server {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"issuer":"http://%s","authorization_endpoint":"http://%[1]s/auth","end_session_endpoint":"http://%[1]s/end"}`, r.Host)
	}))
	t.Cleanup(provider.Close)
	return Start(t, engine.Config{}, server.Config{OIDC: server.OIDC{Issuer: provider.URL, Audience: "belay", PublicURL: publicURL}})
}

func TestPublicURLGivesTheAddressesAndSecuresTheCookies(t *testing.T) {
	s := behindProxy(t, "https://belay.test/")
	request := Must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL()+"/signin", nil))(t)
	request.Host = "belay.test"
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	asked, visit := Must(response.Location())(t).Query(), response.Cookies()[0]
	Equal(t, "the way back", asked.Get("redirect_uri"), "https://belay.test/signin/callback")
	Equal(t, "the cookie", []any{visit.Name, visit.Secure, visit.HttpOnly, visit.Path, visit.Domain}, []any{"__Host-belay-visit-" + asked.Get("state"), true, true, "/", ""})

	callback := s.URL() + "/signin/callback?error=access_denied&state=" + asked.Get("state")
	Contains(t, call(t, "GET", callback, "", "Cookie", visit.Name+"="+visit.Value).body, "provider has refused")
	Contains(t, call(t, "GET", callback, "", "Cookie", strings.TrimPrefix(visit.Name, "__Host-")+"="+visit.Value).body, "another browser")

	out := call(t, "POST", s.URL()+"/signout", "", "Host", "belay.test", "Origin", "https://belay.test")
	Contains(t, out.header.Get("Set-Cookie"), "__Host-belay-session=;", "Secure")
	Contains(t, out.header.Get("Refresh"), url.QueryEscape("https://belay.test/signedout"))
}

// The script runs the provider, npm's oidc-provider, and the browser.
func TestSignInThroughAProviderOnTwoNodes(t *testing.T) {
	t.Parallel()
	chromium := nodetest.Chromium(t)
	// The provider and the nodes must know each other's addresses, so the script takes over a socket that is open already.
	socket := Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t)
	file := Must(socket.File())(t)
	defer file.Close()
	socket.Close()
	issuer := "http://localhost:" + strconv.Itoa(socket.Addr().(*net.TCPAddr).Port) // for a browser, another site than 127.0.0.1
	config := server.Config{OIDC: server.OIDC{Issuer: issuer, Audience: "belay", ClientID: "console", ClientSecret: "the-console-secret"}}
	store := engine.Config{Database: pgtest.Database(t)}
	one, two := Start(t, store, config), Start(t, store, config)
	one.Deploy(t, "p", `<userTask id="approve" name="Approve"><extensionElements><zeebe:userTask/>`+
		`<zeebe:assignmentDefinition candidateGroups="sales"/></extensionElements></userTask>`)
	script := nodetest.Command(t, "testdata/signin.mjs", chromium, issuer, one.URL(), two.URL(), two.GRPCAddress())
	script.ExtraFiles = append(script.ExtraFiles, file)
	output, err := script.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	Contains(t, string(output), "all is well")
}
