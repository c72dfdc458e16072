package main

import (
	"cmp"
	"context"
	"encoding/pem"
	"log/slog"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server"
)

// site is a real server, which the commands of a test find through BELAY_SERVER.
type site struct {
	*testing.T
	engine *engine.Engine
	server *server.Server
	stop   func()
}

func newSite(t *testing.T, config server.Config) *site {
	return reopenSite(t, t.TempDir(), config)
}

func reopenSite(t *testing.T, folder string, config server.Config) *site {
	s := &site{T: t}
	var err error
	config.HTTP, config.Logger = cmp.Or(config.HTTP, "127.0.0.1:0"), slog.New(slog.DiscardHandler)
	s.engine, err = engine.Open(t.Context(), engine.Config{Folder: folder, Logger: config.Logger})
	s.check(err)
	s.server, err = server.Listen(config)
	s.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- s.server.Serve(ctx, s.engine) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		s.check(<-ended)
		s.check(s.engine.Close())
	})
	t.Cleanup(s.stop)
	t.Setenv("BELAY_SERVER", s.server.URL())
	t.Setenv("BELAY_CREDENTIALS", "")
	return s
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// transcript is what a command prints, from any of its goroutines.
type transcript struct {
	mutex sync.Mutex
	text  []byte
}

func (t *transcript) Write(more []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, more...)
	return len(more), nil
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.text)
}

func operateWith(ctx context.Context, out, notes *transcript, args ...string) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(""))
	root.SetOut(out)
	root.SetErr(notes)
	return execute(ctx, root)
}

// expect runs a command, and checks its status and that it printed some texts.
func (s *site) expect(status int, args []string, texts ...string) string {
	s.Helper()
	var all transcript
	if got := operateWith(s.Context(), &all, &all, args...); got != status {
		s.Fatalf("%q: the exit status is %d, not %d:\n%s", args, got, status, &all)
	}
	for _, text := range texts {
		if !strings.Contains(all.String(), text) {
			s.Fatalf("%q did not print %q:\n%s", args, text, &all)
		}
	}
	return all.String()
}

func (s *site) succeeds(line string, texts ...string) string {
	s.Helper()
	return s.expect(0, shellWords(line), texts...)
}

func (s *site) fails(line string, texts ...string) string {
	s.Helper()
	return s.expect(1, shellWords(line), texts...)
}

// read runs a command with --json, whose standard output must be JSON and nothing else.
func (s *site) read(line string, into any) {
	s.Helper()
	var out, notes transcript
	if operateWith(s.Context(), &out, &notes, shellWords(line+" --json")...) != 0 {
		s.Fatalf("%s: %s", line, &notes)
	}
	s.check(json.Unmarshal([]byte(out.String()), into))
}

// background starts a command. stop interrupts it, and expects it to end well.
func (s *site) background(args ...string) (output *transcript, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	output, status := new(transcript), make(chan int)
	go func() { status <- operateWith(ctx, output, output, args...) }()
	stop = sync.OnceFunc(func() {
		if cancel(); <-status != 0 {
			s.Errorf("%q failed:\n%s", args, output)
		}
	})
	s.Cleanup(stop)
	return output, stop
}

// eventually waits for something that is sure to come.
func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			s.Fatal("this never happened: ", what)
		}
	}
}

// paymentFile has one task, charge-card, with a boundary event for the error DECLINED.
const paymentFile = "../../engine/testdata/payment.bpmn"

func (s *site) startPayment(variables string) string {
	s.Helper()
	var instance wire.InstanceResult
	s.succeeds("deploy " + paymentFile)
	s.read("start payment --variables '"+variables+"'", &instance)
	return instance.Key.String()
}

// failPayments starts instances, and turns every job that is on offer into an incident.
func (s *site) failPayments(n int, message string) (incidents []incidentRow) {
	s.Helper()
	for range n {
		s.startPayment("{}")
	}
	jobs, err := s.engine.ActivateJobs(s.Context(), engine.JobRequest{Type: "charge-card", Timeout: time.Hour, Max: 1000}, 0)
	s.check(err)
	for _, job := range jobs {
		s.check(s.engine.Do(s.Context(), engine.FailJob{Job: job.Key, Message: message}))
	}
	s.read("incidents list --limit 0", &incidents)
	return incidents
}

func TestOperatorsAreToldWhatIsWrong(t *testing.T) {
	s := newSite(t, server.Config{})
	broken := filepath.Join(t.TempDir(), "broken.bpmn")
	s.check(os.WriteFile(broken, []byte("<definitions"), 0o600))
	instance := s.startPayment("{}")
	for line, want := range map[string]string{
		"deploy " + broken:                         "broken.bpmn:1",
		"deploy " + t.TempDir():                    "there is no diagram",
		"start":                                    "expected 1 argument",
		"start paymen":                             `no process with the id "paymen"`,
		"start payment --variables [1]":            "must be a JSON object",
		"start payment --await --timeout 20ms":     "belay instances inspect",
		"instances lst":                            `unknown command "lst"; see belay instances --help`,
		"instances list --state done":              "DONE",
		"instances inspect ../topology":            "is not a key",
		"instances inspect 7":                      "7",
		"history 7":                                "7",
		"incidents list --kind timeot":             "timeout",
		"retry 7":                                  "belay incidents list",
		"intervene " + instance + " complete":      "one of its elements",
		"publish nobody-waits":                     "nobody-waits",
		"publish early --id 1":                     "--ttl",
		"history 7 --server ftp://127.0.0.1":       "--server must be a URL",
		"history 7 --server http://a:b@127.0.0.1/": "must not hold credentials",
	} {
		s.fails(line, want)
	}
	s.stop()
	s.fails("instances list", "no server answers at "+s.server.URL(), "belay serve")
}

func TestListsAreNarrowedAndSayWhenTheyAreCut(t *testing.T) {
	s := newSite(t, server.Config{})
	incidents := s.failPayments(3, "no\x1b[2Jline\nforged\trow")
	healthy := s.startPayment(`{"big":12345678901234567890}`)
	if shown := s.succeeds("incidents list --limit 2", "Only the newest 2", `no\x1b[2Jline\nforged\trow`); strings.Count(shown, "\n") != 4 {
		t.Errorf("expected a note, a header and two rows:\n%s", shown)
	}
	s.succeeds("incidents list --kind timeout", "No open incidents")
	var groups []groupRow
	if s.read("incidents groups --job-type charge-card", &groups); len(groups) != 1 || groups[0].Count != 3 {
		t.Errorf("groups: %+v", groups)
	}
	var instances []instanceRow
	if s.read("instances list --state incident --process payment", &instances); len(instances) != 3 {
		t.Errorf("instances with incidents: %+v", instances)
	}
	s.succeeds("instances list --state completed --json", "[]")
	s.succeeds("instances inspect --json "+healthy, "12345678901234567890", `"jobKey"`)
	s.succeeds("instances inspect "+incidents[0].Instance.String(), "incident "+incidents[0].Key.String())

	s.fails("retry 7 "+incidents[0].Key.String()+" --retries 9", "Retried incident "+incidents[0].Key.String())
	s.succeeds("instances inspect "+incidents[0].Instance.String(), "retries 9")
	s.succeeds("intervene " + healthy + " suspend")
	s.succeeds("instances inspect "+healthy, "suspended")
	s.succeeds("intervene " + incidents[1].Element.String() + " throw --error-code DECLINED --reason fraud")
	s.succeeds("history "+incidents[1].Instance.String(), "fraud", "Not paid")
}

func TestAListSaysWhereToReadAMessageThatItCuts(t *testing.T) {
	s, message := newSite(t, server.Config{}), strings.Repeat("the bank is away, ", 8)+"so call it"
	incident := s.failPayments(1, message)[0]
	s.succeeds("incidents list", "belay instances inspect")
	s.succeeds("instances inspect "+incident.Instance.String(), message)
	s.succeeds("incidents groups", "--json")
	s.succeeds("incidents groups --json", message)
}

func TestARetryThatFailsAtOnceSaysSo(t *testing.T) {
	s := newSite(t, server.Config{})
	s.succeeds("deploy " + copyEdited(t, "loan-approval/loan-risk.dmn", t.TempDir(), `hitPolicy="FIRST"`, `hitPolicy="UNIQUE"`))
	s.succeeds("deploy " + examplesFolder + "loan-approval/loan-approval.bpmn")
	s.succeeds(`start loan-approval --variables '{"creditScore":750,"amount":5000}'`)
	var incidents []incidentRow
	s.read("incidents list", &incidents)
	s.fails("retry "+incidents[0].Key.String(), "has failed again", "UNIQUE")

	s.succeeds("deploy " + examplesFolder + "loan-approval/loan-risk.dmn")
	s.read("incidents list", &incidents)
	if said := s.succeeds("retry " + incidents[0].Key.String()); strings.Contains(said, "failed again") {
		t.Errorf("the corrected decision was not used: %s", said)
	}
}

func TestAMessageWithATimeToLiveWaitsForItsInstance(t *testing.T) {
	s := newSite(t, server.Config{})
	s.succeeds("deploy ../../fixtures/examples/payment-confirmation")
	const publish = `publish payment-authorised --key payment-1 --ttl 1h --id once --variables '{"early":true}'`
	s.succeeds(publish, "kept for 1h")
	s.fails(publish, "once")
	var instance wire.InstanceResult
	var found inspection
	s.read("start payment-confirmation", &instance)
	s.read("instances inspect "+instance.Key.String(), &found)
	s.succeeds("intervene " + found.Position.value.Tokens[1].Key.String() + " complete")
	s.succeeds("instances inspect "+instance.Key.String(), "early", "message payment-settled")
}

func TestDeployingFromAnotherFolderMakesNoNewVersion(t *testing.T) {
	s := newSite(t, server.Config{})
	first := s.succeeds("deploy ../../fixtures/examples/loan-approval", "process", "decision", "form")
	t.Chdir("../../fixtures/examples")
	if second := s.succeeds("deploy loan-approval"); second != first {
		t.Errorf("first:\n%s\nsecond:\n%s", first, second)
	}
}

func TestTheShellIsOfferedLiveValues(t *testing.T) {
	s := newSite(t, server.Config{})
	incident := s.failPayments(1, "no line")[0]
	s.succeeds("deploy ../../fixtures/examples/payment-confirmation")
	s.succeeds("start payment-confirmation --variables '{}'")
	jobs, err := s.engine.ActivateJobs(t.Context(), engine.JobRequest{Type: "request-payment", Timeout: time.Hour, Max: 1}, 0)
	s.check(err)
	s.check(s.engine.Do(t.Context(), engine.CompleteJob{Job: jobs[0].Key}))
	for line, want := range map[string]string{
		"start ''":                    "payment\tPayment\n",
		"history ''":                  incident.Instance.String() + "\tpayment\n",
		"retry ''":                    incident.Key.String() + "\tno line\n",
		"intervene ''":                incident.Element.String() + "\tcharge-card\n",
		"intervene 1 ''":              "reallocate\n",
		"publish ''":                  "payment-authorised\t",
		"incidents list --process ''": "payment\t",
	} {
		s.succeeds("__complete "+line, want)
	}
	s.stop()
	s.succeeds("__complete start ''", ":4\n")
}

func TestCommandsUseCredentialsAndAnAuthority(t *testing.T) {
	const list = "# the team\nread:eve:only-for-reading tasks,@sales,write:ada:with:colons-inside\n"
	s := newSite(t, server.Config{Credentials: list})
	s.fails("instances list", "BELAY_CREDENTIALS")
	for _, credentials := range []string{list, "ada:with:colons-inside"} {
		t.Setenv("BELAY_CREDENTIALS", credentials)
		s.succeeds("deploy " + paymentFile)
	}
	t.Setenv("BELAY_CREDENTIALS", "only-for-reading")
	s.succeeds("instances list")
	s.fails("start payment", "eve")

	t.Setenv("BELAY_CREDENTIALS", "")
	target, err := url.Parse(s.server.URL())
	s.check(err)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	front.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	front.StartTLS()
	defer front.Close()
	secret, authority := filepath.Join(t.TempDir(), "secret"), filepath.Join(t.TempDir(), "ca.pem")
	s.check(os.WriteFile(secret, []byte("\ufeffwrite:ada:with:colons-inside\r\n"), 0o600))
	s.check(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	secured := " --server " + front.URL + "/v2/ --credentials-file " + secret
	s.fails("start payment"+secured, "--ca-file")
	s.succeeds("start payment" + secured + " --ca-file " + authority)
	s.succeeds("bench --in-flight 1 --warmup 0 --duration 500ms" + secured + " --ca-file " + authority)
}
