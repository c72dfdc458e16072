package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"runtime/metrics"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// TestServeUsage checks the manual against the flags. In a process that serveCommand starts, it is the program instead.
func TestServeUsage(t *testing.T) {
	if flag.NArg() > 0 && flag.Arg(0) == "serve" {
		os.Args = append(os.Args[:1], flag.Args()...)
		main()
	}
	manual := serveManual(t)
	newServeCommand().Flags().VisitAll(func(f *pflag.Flag) {
		if !strings.Contains(manual, "`--"+f.Name+"`") {
			t.Errorf("the manual lacks --%s", f.Name)
		}
	})
	var limits engine.Limits
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	addEngineLimitFlags(flags, &limits)
	flags.VisitAll(func(f *pflag.Flag) { _ = f.Value.Set("1") })
	for field, value := range reflect.ValueOf(limits).Fields() {
		if value.Int() != 1 {
			t.Errorf("the limit %s has no flag", field.Name)
		}
	}
}

func serveManual(t *testing.T) string {
	manual := ""
	for _, page := range []string{"server.md", "access.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual += string(text)
	}
	return manual
}

// serveCommand is belay serve as a process of its own, on free ports.
func serveCommand(t *testing.T, environment []string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, os.Args[0], append([]string{"-test.run=^TestServeUsage$", "serve", "--http=127.0.0.1:0", "--grpc=127.0.0.1:0"}, args...)...)
	command.Dir, command.Env = t.TempDir(), environment
	return command
}

type serveProcess struct {
	t       *testing.T
	command *exec.Cmd
	url     string
	// log gets all that was logged, once the process has ended.
	log chan string
}

func startServeProcess(t *testing.T, environment []string, args ...string) *serveProcess {
	t.Helper()
	p := &serveProcess{t: t, command: serveCommand(t, environment, args...), log: make(chan string, 1)}
	stderr, err := p.command.StderrPipe()
	if err != nil || p.command.Start() != nil {
		t.Fatal("the server did not start", err)
	}
	lines, log := bufio.NewReader(stderr), ""
	for address := regexp.MustCompile(`api\W+http\W+address\W+([\d.:]+)`); p.url == ""; {
		line, err := lines.ReadString('\n')
		if log += line; err != nil {
			t.Fatalf("the server ended:\n%s", log)
		}
		if match := address.FindStringSubmatch(line); match != nil {
			p.url = "http://" + match[1]
		}
	}
	go func() {
		rest, _ := io.ReadAll(lines)
		p.log <- log + string(rest)
	}()
	return p
}

// terminate sends SIGTERM, expects a clean exit, and returns the log.
func (p *serveProcess) terminate() string {
	p.t.Helper()
	if err := p.command.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
	log := <-p.log
	if err := p.command.Wait(); err != nil || !strings.Contains(log, "stopped") {
		p.t.Errorf("the server did not stop cleanly: %v\n%s", err, log)
	}
	return log
}

// serveSecret is the worker's secret in the manual's example. A server without credentials ignores it.
const serveSecret = "replace-this-secret"

func (p *serveProcess) post(path, contentType, body string, want int) string {
	p.t.Helper()
	response, err := http.Post(strings.Replace(p.url, "//", "//worker:"+serveSecret+"@", 1)+path, contentType, strings.NewReader(body))
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != want {
		p.t.Fatalf("%s: got %d, want %d: %s", path, response.StatusCode, want, text)
	}
	return string(text)
}

func (p *serveProcess) startInstance() {
	p.t.Helper()
	p.post("/v2/deployments", "multipart/form-data; boundary=part", "--part\r\nContent-Disposition: form-data; name=resources; filename=p.bpmn\r\n\r\n"+
		`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0"><process id="p" isExecutable="true">`+
		`<startEvent id="s"/><sequenceFlow id="f" sourceRef="s" targetRef="a"/><serviceTask id="a"><extensionElements><zeebe:taskDefinition type="a"/>`+
		"</extensionElements></serviceTask></process></definitions>\r\n--part--\r\n", http.StatusOK)
	p.post("/v2/process-instances", "application/json", `{"processDefinitionId":"p"}`, http.StatusOK)
}

func (p *serveProcess) takeJob() (key string) {
	p.t.Helper()
	jobs := p.post("/v2/jobs/activation", "application/json", `{"type":"a","timeout":60000,"maxJobsToActivate":1}`, http.StatusOK)
	match := regexp.MustCompile(`"jobKey":"(\d+)"`).FindStringSubmatch(jobs)
	if match == nil {
		p.t.Fatalf("there is no job: %s", jobs)
	}
	return match[1]
}

func TestServeKeepsItsFolderToItselfAndResumes(t *testing.T) {
	first := startServeProcess(t, nil)
	first.startInstance()
	folder := filepath.Join(first.command.Dir, "belay-data")
	output, err := serveCommand(t, nil, "--data", folder).CombinedOutput()
	if err == nil || !strings.Contains(string(output), folder) {
		t.Errorf("a second process on the folder: %v: %s", err, output)
	}
	first.terminate()

	second := startServeProcess(t, []string{"BELAY_DATA=" + folder}, "--grpc=off")
	second.takeJob()
	if log := second.terminate(); strings.Contains(log, "grpc") {
		t.Errorf("gRPC is not off:\n%s", log)
	}
}

func TestServeOnPostgreSQLWithAlertsLogsNoSecret(t *testing.T) {
	alerts := make(chan http.Header, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { alerts <- r.Header }))
	defer receiver.Close()
	// The manual's example, as an editor on Windows saves it.
	example := regexp.MustCompile("(?s)```text\n(# ROLE.*?)```").FindStringSubmatch(serveManual(t))[1]
	credentials := filepath.Join(t.TempDir(), "credentials")
	if err := os.WriteFile(credentials, []byte("\uFEFF"+strings.ReplaceAll(example, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	database, err := url.Parse(pgtest.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	password, _ := database.User.Password()
	p := startServeProcess(t, []string{"BELAY_DATABASE=" + database.String(), "BELAY_ALERT_SECRET=" + serveSecret},
		"--credentials-file", credentials, "--alert-webhook", receiver.URL, "--log-format=json", "--log-level=debug", "--retain=720h")
	p.startInstance()
	p.post("/v2/jobs/"+p.takeJob()+"/failure", "application/json", "{}", http.StatusNoContent)
	select {
	case header := <-alerts:
		if !strings.Contains(fmt.Sprint(header), "Signature") {
			t.Errorf("the alert is not signed: %v", header)
		}
	case <-time.After(30 * time.Second):
		t.Error("no alert came")
	}
	log := p.terminate()
	if strings.Contains(log, serveSecret) || strings.Contains(log, password) || !strings.Contains(log, `"credentials":true`) || !strings.Contains(log, `"store":"PostgreSQL"`) {
		t.Errorf("the log is wrong:\n%s", log)
	}
}

func TestServeRefusals(t *testing.T) {
	for says, args := range map[string][]string{
		"--allow-anonymous":    {"--http=0.0.0.0:0"},
		"not both":             {"--data=x", "--database=postgres://ann:" + serveSecret + "@127.0.0.1/x"},
		"valid PostgreSQL URL": {"--database=postgres://ann:" + serveSecret + "@127.0.0.1:port/x"},
		"must name a folder":   {"--data="},
		"reading the file":     {"--credentials-file=write:ann:" + serveSecret},
		"have no entry":        {"--credentials-file=" + os.DevNull},
		"must be at least":     {"--memory-bytes=1024"},
		"text or json":         {"--log-format=xml"},
	} {
		command := serveCommand(t, nil, args...)
		output, err := command.CombinedOutput()
		if err == nil || !strings.Contains(string(output), says) || strings.Contains(string(output), serveSecret) {
			t.Errorf("%v: got %v and %q, want an error that says %q", args, err, output, says)
		}
		if left, _ := os.ReadDir(command.Dir); len(left) > 0 {
			t.Errorf("%v left %v behind", args, left)
		}
	}
}

func TestServeCollectorFollowsTheLiveHeap(t *testing.T) {
	retuneCollector(0)
	await := func(what string, holds func(percent uint64) bool) {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for range 1000 {
			runtime.GC()
			if metrics.Read(sample); holds(sample[0].Value.Uint64()) {
				return
			}
			time.Sleep(time.Millisecond)
		}
		t.Errorf("with %s heap the target stays at %d%%", what, sample[0].Value.Uint64())
	}
	large := make([]byte, 3*garbageBytes)
	await("a large", func(percent uint64) bool { return percent == 50 })
	runtime.KeepAlive(large)
	await("a small", func(percent uint64) bool { return percent > 50 })
}
