package server_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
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

// The script runs the provider, npm's oidc-provider, and the browser.
func TestSignInThroughAProviderOnTwoNodes(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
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
	Equal(t, "the script", err, nil)
	Contains(t, string(output), "all is well")
}
