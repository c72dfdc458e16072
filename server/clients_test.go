package server_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/entities"
	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/worker"
	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/zbc"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// startSecured starts a server with credentials and TLS, and names the certificate that clients must trust.
func startSecured(t *testing.T) (s *Server, certFile string) {
	certFile, keyFile := certificate(t)
	return Start(t, engine.Config{}, server.Config{Credentials: Credentials, TLSCert: certFile, TLSKey: keyFile}), certFile
}

// bearer gives the Go client a fixed token.
type bearer string

func (b bearer) ApplyCredentials(_ context.Context, headers map[string]string) error {
	headers["Authorization"] = "Bearer " + string(b)
	return nil
}

func (bearer) ShouldRetryRequest(context.Context, error) bool { return false }

func goClient(t *testing.T, config zbc.ClientConfig) zbc.Client {
	client := Must(zbc.NewClient(&config))(t)
	t.Cleanup(func() { client.Close() })
	return client
}

func runWithGoClient(t *testing.T, client zbc.Client, streaming bool) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	Must(client.NewDeployResourceCommand().AddResource(Diagram("p", "double"), "p.bpmn").Send(ctx))(t)
	double := func(client worker.JobClient, job entities.Job) {
		var variables struct{ N int }
		Equal(t, "reading variables", job.GetVariablesAs(&variables), nil)
		// The result below shows whether this worked.
		if command, err := client.NewCompleteJobCommand().JobKey(job.Key).VariablesFromMap(map[string]any{"N": 2 * variables.N}); err == nil {
			_, _ = command.Send(ctx)
		}
	}
	defer client.NewJobWorker().JobType("double").Handler(double).StreamEnabled(streaming).RequestTimeout(time.Second).Open().Close()
	create := Must(client.NewCreateInstanceCommand().BPMNProcessId("p").LatestVersion().VariablesFromString(`{"N":21}`))(t)
	Equal(t, "result", Must(create.WithResult().Send(ctx))(t).Variables, `{"N":42}`)
}

func TestGoClient(t *testing.T) {
	t.Run("polling, without credentials", func(t *testing.T) {
		s := Start(t, engine.Config{}, server.Config{})
		runWithGoClient(t, goClient(t, zbc.ClientConfig{GatewayAddress: s.GRPCAddress(), UsePlaintextConnection: true}), false)
	})
	t.Run("streaming, with a bearer secret and TLS", func(t *testing.T) {
		s, cert := startSecured(t)
		runWithGoClient(t, goClient(t, zbc.ClientConfig{GatewayAddress: s.GRPCAddress(), CaCertificatePath: cert, CredentialsProvider: bearer(WorkerSecret)}), true)
		_, err := goClient(t, zbc.ClientConfig{GatewayAddress: s.GRPCAddress(), CaCertificatePath: cert}).NewTopologyCommand().Send(t.Context())
		Equal(t, "without credentials", status.Code(err), "Unauthenticated")
		_, err = goClient(t, zbc.ClientConfig{GatewayAddress: s.GRPCAddress(), UsePlaintextConnection: true}).NewTopologyCommand().Send(t.Context())
		Equal(t, "without TLS", status.Code(err), "Unavailable")
	})
	t.Run("OAuth", func(t *testing.T) {
		s := Start(t, engine.Config{}, server.Config{Credentials: Credentials})
		oauth := Must(zbc.NewOAuthCredentialsProvider(&zbc.OAuthProviderConfig{
			ClientID: "worker", ClientSecret: WorkerSecret, Audience: "any", AuthorizationServerURL: s.URL() + "/oauth/token",
			Cache: Must(zbc.NewOAuthYamlCredentialsCache(filepath.Join(t.TempDir(), "tokens")))(t),
		}))(t)
		runWithGoClient(t, goClient(t, zbc.ClientConfig{GatewayAddress: s.GRPCAddress(), UsePlaintextConnection: true, CredentialsProvider: oauth}), true)
	})
}

func oauthSettings(t *testing.T, s *Server) []string {
	return []string{
		"ZEEBE_CLIENT_ID=worker", "ZEEBE_CLIENT_SECRET=" + WorkerSecret, "ZEEBE_AUTHORIZATION_SERVER_URL=" + s.URL() + "/oauth/token",
		"ZEEBE_CLIENT_CONFIG_PATH=" + filepath.Join(t.TempDir(), "tokens"),
	}
}

// zbctl runs the program itself, since the package's wrapper looks for updates online.
func zbctl(t *testing.T, settings []string, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), filepath.Join(nodetest.Modules(t), "zbctl", "bin", "zbctl-cli."+runtime.GOOS), args...)
	command.Env = append([]string{"HOME=" + t.TempDir()}, settings...)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("zbctl %v: %w: %s", args, err, output)
	}
	return string(output), err
}

func runWithZbctl(t *testing.T, settings ...string) {
	run := func(args ...string) string { return Must(zbctl(t, settings, args...))(t) }
	file := writeFile(t, "p.bpmn", Diagram("p", "a"))
	Contains(t, run("status"), "Gateway version: 8.9.0", "Leader, Healthy")
	Contains(t, run("deploy", file), `"p"`)
	Contains(t, run("deploy", "resource", file), `"p"`)
	Contains(t, run("create", "instance", "p", "--variables", `{"n":1}`), "processInstanceKey")
	jobs := run("activate", "jobs", "a")
	Contains(t, jobs, `{\"n\":1}`)
	run("complete", "job", regexp.MustCompile(`"key":\s+"(\d+)"`).FindStringSubmatch(jobs)[1])
	Contains(t, run("publish", "message", "paid", "--correlationKey", "7"), "key")
}

func TestZbctl(t *testing.T) {
	t.Parallel()
	open := Start(t, engine.Config{}, server.Config{})
	runWithZbctl(t, "ZEEBE_ADDRESS="+open.GRPCAddress(), "ZEEBE_INSECURE_CONNECTION=true")
	Equal(t, "completed without credentials", open.Engine.Stats(t.Context()).InstancesCompleted, 1)

	s, cert := startSecured(t)
	settings := []string{"ZEEBE_ADDRESS=" + s.GRPCAddress(), "ZEEBE_CA_CERTIFICATE_PATH=" + cert, "SSL_CERT_FILE=" + cert}
	output, _ := zbctl(t, settings, "status")
	Contains(t, output, "Unauthenticated")
	runWithZbctl(t, append(settings, oauthSettings(t, s)...)...)
	Equal(t, "completed with credentials", s.Engine.Stats(t.Context()).InstancesCompleted, 1)
}

func TestTheManualsWorker(t *testing.T) {
	t.Parallel()
	s := Start(t, engine.Config{}, server.Config{})
	s.Deploy(t, "trip", "reserve-flight")
	example := regexp.MustCompile("(?s)```js\n(.*?)```").FindStringSubmatch(string(Must(os.ReadFile("../docs/clients.md"))(t)))[1]
	script := filepath.Join(t.TempDir(), "worker.mjs")
	if err := os.WriteFile(script, []byte(strings.ReplaceAll(example, "http://127.0.0.1:8080", s.URL())), 0o600); err != nil {
		t.Fatal(err)
	}
	node := nodetest.Command(t, script)
	node.Stderr = t.Output()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = node.Process.Kill(), node.Wait() }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	trip := engine.NewInstance{ProcessID: "trip", Variables: Must(engine.ParseVariables([]byte(`{"traveller":"Ada"}`)))(t)}
	Equal(t, "the seat", string(Must(s.Engine.Run(ctx, trip))(t).Variables.Get("seat")), `"14A for Ada"`)
}

func TestSmokeScripts(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"rest"}, {"grpc"}, {"grpc", "--stream"}} {
		s := Start(t, engine.Config{}, server.Config{})
		address := map[string]string{"rest": s.URL(), "grpc": s.GRPCAddress()}[args[0]]
		script := nodetest.Shared(t, "clients/"+args[0]+"-smoke.mjs")
		Contains(t, nodetest.Run(t, script, append([]string{address}, args[1:]...)...), "OK")
	}
}

func TestNodeClientsWithCredentialsAndTLS(t *testing.T) {
	t.Parallel()
	s, cert := startSecured(t)
	s.Deploy(t, "p")
	s.Deploy(t, "waits", "a")
	// Node checks a certificate only against a name.
	byName := strings.NewReplacer("127.0.0.1", "localhost")
	command := nodetest.Command(t, "testdata/credentials.mjs", byName.Replace(s.URL()), byName.Replace(s.GRPCAddress()), "worker", WorkerSecret)
	command.Env = append(os.Environ(), "NODE_EXTRA_CA_CERTS="+cert, "HOME="+t.TempDir())
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	stats := s.Engine.Stats(t.Context())
	Equal(t, "completed instances", stats.InstancesCompleted, 8)
	Equal(t, "instances of the one call that timed out", stats.InstancesStarted-stats.InstancesCompleted, 1)
}
