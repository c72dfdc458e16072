//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/server"
)

// work starts a worker for charge-card that runs a shell script, in which $0 is a folder of its own.
func (s *site) work(flags, script string) (folder string, log *transcript, stop func()) {
	folder = s.TempDir()
	log, stop = s.background(append(shellWords("worker charge-card "+flags+" -- sh -c"), script, folder)...)
	return folder, log, stop
}

func (s *site) awaitFiles(folder string, n int) {
	s.Helper()
	s.eventually("the programs start", func() bool {
		entries, _ := os.ReadDir(folder)
		return len(entries) >= n
	})
}

func TestAProgramGetsItsJobAndItsAnswerIsTheResult(t *testing.T) {
	s := newSite(t, server.Config{Credentials: "write:ada:a-long-secret"})
	t.Setenv("BELAY_CREDENTIALS", "a-long-secret")
	s.succeeds("deploy " + paymentFile)
	s.work("--fetch cents", `echo "{\"got\":$(cat),\"env\":\"$BELAY_JOB_ELEMENT $BELAY_JOB_RETRIES $BELAY_JOB_HEADERS [$BELAY_CREDENTIALS]\"}"`)
	s.succeeds(`start payment --await --variables '{"cents":12345678901234567890.10,"pin":1}'`,
		`got = {"cents":12345678901234567890.10}`, `env = "charge-card 3 {} []"`)
}

func TestAWorkersProgramIsToldItsElementsKey(t *testing.T) {
	s := newSite(t, server.Config{})
	s.succeeds("deploy " + paymentFile)
	s.work("", `echo "{\"between\":$((BELAY_JOB_INSTANCE < BELAY_JOB_ELEMENT_KEY && BELAY_JOB_ELEMENT_KEY < BELAY_JOB_KEY))}"`)
	s.succeeds("start payment --await", "between = 1")
}

func TestAnExitStatusThrowsABusinessError(t *testing.T) {
	s := newSite(t, server.Config{})
	s.succeeds("deploy " + paymentFile)
	s.work("--throw 3=DECLINED", `echo '{"reason":"stolen"}'; exit 3`)
	s.succeeds("start payment --await", `reason = "stolen"`)
}

func TestAFailingProgramUsesUpItsRetries(t *testing.T) {
	for name, c := range map[string]struct{ flags, script, want string }{
		"standard error": {"", `printf 'left: %s \377' $BELAY_JOB_RETRIES >&2; exit 1`, "left: 1 "},
		"a long one":     {"", `yes | head -c 100000 >&2; echo the cause >&2; exit 1`, "y\nthe cause"},
		"no word":        {"", `exit 7`, "exit status 7"},
		"no JSON":        {"", `echo done`, `must print a JSON object or nothing, but printed "done\n"`},
		"endless output": {"--max-output-bytes 1000", `yes`, "more than 1000 bytes"},
		"too slow":       {"--timeout 50ms", `sleep 600; true`, "within 50ms"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, server.Config{})
			s.startPayment("{}")
			_, log, stop := s.work(c.flags, c.script)
			var incidents []incidentRow
			s.eventually("an incident", func() bool { s.read("incidents list", &incidents); return len(incidents) > 0 })
			if stop(); !strings.Contains(incidents[0].Message, c.want) || strings.Count(log.String(), "msg=failed") != 3 {
				t.Errorf("the incident says %q, and the log:\n%s", incidents[0].Message, log)
			}
		})
	}
}

func TestTheDiagramsTimeLimitKillsAProgram(t *testing.T) {
	s := newSite(t, server.Config{})
	limit := `<zeebe:properties><zeebe:property name="belay.timeout" value="PT1S" /></zeebe:properties>`
	s.succeeds("deploy " + copyEdited(t, paymentFile, t.TempDir(), `retries="3" />`, `retries="1" />`+limit))
	_, log, _ := s.work("", "sleep 600")
	s.succeeds("start payment")
	s.eventually("the program is killed", func() bool { return strings.Contains(log.String(), "was killed") })
	s.eventually("the server counts a timeout", func() bool { return strings.Contains(s.succeeds("incidents groups"), "timeout") })
}

const untilReleased = `touch "$0/$BELAY_JOB_KEY"; until [ -e "$0/go" ]; do sleep 0.02; done`

func TestAWorkerHoldsNoMoreJobsThanItRunsAndFinishesThemWhenStopped(t *testing.T) {
	s := newSite(t, server.Config{})
	for range 5 {
		s.startPayment("{}")
	}
	folder, log, stop := s.work("--concurrency 2", untilReleased)
	s.awaitFiles(folder, 2)
	go stop()
	s.eventually("the worker stops", func() bool { return strings.Contains(log.String(), "stopping") })
	s.check(os.WriteFile(filepath.Join(folder, "go"), nil, 0o600))
	stop()
	var completed []instanceRow
	if s.read("instances list --state completed", &completed); len(completed) != 2 {
		t.Errorf("%d completed", len(completed))
	}
	if incidents := s.failPayments(0, "not taken"); len(incidents) != 3 {
		t.Errorf("only %d jobs were on offer", len(incidents))
	}
}

func TestAProgramThatOutlastsTheGraceKeepsItsRetries(t *testing.T) {
	s := newSite(t, server.Config{})
	instance := s.startPayment("{}")
	folder, _, stop := s.work("--grace 1ms", untilReleased)
	s.awaitFiles(folder, 1)
	stop()
	s.succeeds("instances inspect "+instance, "ready, retries 3")
}

func TestAWorkerOutlivesARestartOfTheServer(t *testing.T) {
	data := t.TempDir()
	s := reopenSite(t, data, server.Config{})
	s.startPayment("{}")
	folder, log, _ := s.work("--concurrency 1", untilReleased)
	s.awaitFiles(folder, 1)
	s.stop()
	s.check(os.WriteFile(filepath.Join(folder, "go"), nil, 0o600))
	s.eventually("the answer fails", func() bool { return strings.Contains(log.String(), "trying again") })
	s = reopenSite(t, data, server.Config{HTTP: strings.TrimPrefix(s.server.URL(), "http://")})
	s.succeeds("start payment --await")
	s.succeeds("instances list --state active", "No instances")
}

func TestAWorkerThatCannotWorkSaysSoAtOnce(t *testing.T) {
	s := newSite(t, server.Config{Credentials: "write:ada:a-long-secret"})
	s.fails("worker charge-card true", "then --")
	s.fails("worker charge-card -- no-such-program", "no-such-program")
	s.fails("worker charge-card --throw 0=X -- true", "--throw")
	s.fails("worker charge-card --concurrency 0 -- true", "--concurrency")
	s.fails("worker charge-card -- true", "BELAY_CREDENTIALS")
}
