package server_test

import (
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/capture"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

const createP = `{"processDefinitionId":"p"}`

func TestWebPagesCannotUseALocalServer(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{AllowedHosts: []string{"Belay.test"}})
	s.Deploy(t, "p")
	for _, c := range []struct {
		want    int
		headers []string
	}{
		{200, nil},
		{200, []string{"Origin", s.URL(), "Sec-Fetch-Site", "same-origin"}},
		{200, []string{"Host", "localhost:8080"}},
		{200, []string{"Host", "[::1]:8080"}},
		{200, []string{"Host", "belay.TEST.:8080"}},
		{403, []string{"Origin", "http://other.test"}},
		{403, []string{"Origin", "null"}},
		{403, []string{"Origin", "http://127.0.0.1:1", "Sec-Fetch-Site", "same-site"}},
		{403, []string{"Host", "other.test", "Origin", "http://other.test", "Sec-Fetch-Site", "same-origin"}},
		{403, []string{"Host", "localhost.other.test"}},
	} {
		Equal(t, strings.Join(c.headers, " "), call(t, "POST", s.URL()+"/v2/process-instances", createP, c.headers...).status, c.want)
	}
	Equal(t, "instances", s.Engine.Stats(t.Context()).InstancesStarted, 5)
	Contains(t, call(t, "GET", s.URL()+"/v2/topology", "", "Host", "other.test").body, "--allowed-hosts", "FORBIDDEN")

	header := call(t, "GET", s.URL()+"/v2/topology", "", "Origin", "http://other.test").header
	Equal(t, "leave for other origins to read", header.Get("Access-Control-Allow-Origin"), "")
	Contains(t, header.Get("Content-Security-Policy"), "sandbox")

	_, err := s.Gateway(t).Topology(metadata.AppendToOutgoingContext(t.Context(), "origin", "http://other.test"), &pb.TopologyRequest{})
	Equal(t, "gRPC from a page", status.Code(err), "PermissionDenied")
}

func TestCredentialsOnEveryListener(t *testing.T) {
	var log capture.Buffer
	start := func() (_ *Server, _ pb.GatewayClient, profiler string) {
		s := Start(t, engine.Config{}, server.Config{
			Credentials: Credentials, Pprof: "127.0.0.1:0", Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		})
		s.Deploy(t, "p")
		call(t, "GET", s.URL()+"/healthz", "") // by then every listener is logged
		addresses := regexp.MustCompile(`api=pprof address=(\S+)`).FindAllStringSubmatch(log.String(), -1)
		return s, s.Gateway(t), "http://" + addresses[len(addresses)-1][1] + "/debug/pprof/goroutine"
	}
	s, _, _ := start()
	Equal(t, "gRPC health", Must(healthpb.NewHealthClient(s.Dial(t)).Check(t.Context(), &healthpb.HealthCheckRequest{}))(t).Status, "SERVING")
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/v2/status": 204, "/": 401, "/v2/nothing": 401} {
		Equal(t, path+" without credentials", call(t, "GET", s.URL()+path, "").status, want)
	}
	Contains(t, call(t, "GET", s.URL(), "").header.Get("WWW-Authenticate"), "Basic realm")

	const nobody, viewer, worker = "[401 401 401 401 Unauthenticated Unauthenticated Unauthenticated]",
		"[200 200 200 403 OK PermissionDenied PermissionDenied]", "[200 200 200 200 OK OK InvalidArgument]"
	for authorization, want := range map[string]string{
		"": nobody, "Bearer": nobody, "Basic ???": nobody, "Bearer " + WorkerSecret + "x": nobody, basic("viewer", WorkerSecret): nobody,
		basic("viewer", ViewerSecret): viewer, "Bearer " + ViewerSecret: viewer,
		basic("worker", WorkerSecret): worker, "bearer  " + WorkerSecret: worker,
	} {
		s, gateway, profiler := start() // one that wrong secrets have not slowed down yet
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", authorization)
		_, readErr := gateway.Topology(ctx, &pb.TopologyRequest{})
		_, writeErr := gateway.CreateProcessInstance(ctx, &pb.CreateProcessInstanceRequest{BpmnProcessId: "p"})
		_, streamErr := Must(gateway.StreamActivatedJobs(ctx, &pb.StreamActivatedJobsRequest{}))(t).Recv()
		Equal(t, authorization, []any{
			call(t, "GET", s.URL()+"/v2/topology", "", "Authorization", authorization).status,
			call(t, "GET", s.URL()+"/metrics", "", "Authorization", authorization).status,
			call(t, "GET", profiler, "", "Authorization", authorization).status,
			call(t, "POST", s.URL()+"/v2/process-instances", createP, "Authorization", authorization).status,
			status.Code(readErr), status.Code(writeErr), status.Code(streamErr),
		}, want)
	}
	Equal(t, "a viewer's search", call(t, "POST", s.URL()+"/v2/process-instances/search", "{}", "Authorization", "Bearer "+ViewerSecret).status, 200)
	Equal(t, "a viewer's activation", call(t, "POST", s.URL()+"/v2/jobs/activation", "{}", "Authorization", "Bearer "+ViewerSecret).status, 403)
	Contains(t, log.String(), "msg=request api=grpc operation=Topology")
	Equal(t, "a secret is logged", strings.Contains(log.String(), "-secret"), false)
}

func TestHistoryNamesTheCaller(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{Credentials: Credentials})
	s.Deploy(t, "p", "a")
	instance := Must(s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "p"}))(t)
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+WorkerSecret)
	Must(s.Gateway(t).CancelProcessInstance(ctx, &pb.CancelProcessInstanceRequest{ProcessInstanceKey: int64(instance.Key)}))(t)
	query := engine.HistoryQuery{Keep: func(entry *engine.Entry) bool { return entry.Actor == "worker" }}
	Equal(t, "the caller is named", len(Must(s.Engine.History(t.Context(), instance.Key, query))(t)) > 0, true)
}

func TestTokenKeepsTheRoleAndHidesTheSecret(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{Credentials: Credentials})
	ask := func(grant, id, secret string) answer {
		form := url.Values{"grant_type": {grant}, "client_id": {id}, "client_secret": {secret}}
		return call(t, "POST", s.URL()+"/oauth/token", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	}
	Contains(t, ask("client_credentials", "viewer", WorkerSecret).body, "invalid_client")
	Contains(t, ask("password", "viewer", ViewerSecret).body, "unsupported_grant_type")
	Contains(t, ask("client_credentials", "viewer", strings.Repeat("x", 20_000)).body, "invalid_request")
	granted := ask("client_credentials", "viewer", ViewerSecret).body
	Equal(t, "the token shows the secret", strings.Contains(granted, ViewerSecret), false)
	bearer := "Bearer " + regexp.MustCompile(`"access_token":"(.*?)"`).FindStringSubmatch(granted)[1]
	Equal(t, "reading", call(t, "GET", s.URL()+"/v2/topology", "", "Authorization", bearer).status, 200)
	Equal(t, "writing", call(t, "POST", s.URL()+"/v2/process-instances", createP, "Authorization", bearer).status, 403)
}

func TestRefusedConfigurations(t *testing.T) {
	const local = "127.0.0.1:0"
	for says, config := range map[string]server.Config{
		"--http :0 would let":         {HTTP: ":0"},
		"--grpc 0.0.0.0:0 would let":  {HTTP: local, GRPC: "0.0.0.0:0"},
		"--pprof [::]:0 would let":    {HTTP: local, Pprof: "[::]:0"},
		"--http takes an address":     {HTTP: "8080"},
		"nothing to serve":            {},
		"both a certificate":          {HTTP: local, TLSKey: "key.pem"},
		"must not be negative":        {HTTP: local, Limits: server.Limits{IdleTimeout: -1}},
		"no entry":                    {HTTP: local, Credentials: "# write:ann:hidden-hidden"},
		"entry 1 of the credentials":  {HTTP: local, Credentials: "ann:hidden-hidden"},
		"fewer than 12":               {HTTP: local, Credentials: "write:ann:hidden"},
		"entry 2 of the credentials ": {HTTP: local, Credentials: "read:ann:hidden-hidden\r\nwrite:bob:hidden-hidden"},
	} {
		s, err := server.Listen(config)
		if err == nil {
			s.Close()
			t.Fatalf("no error that says %q", says)
		}
		Contains(t, err.Error(), says)
		Equal(t, "the error shows a secret", strings.Contains(err.Error(), "hidden"), false)
	}
}
