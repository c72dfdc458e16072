package shipping

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

const (
	version     = "9.9.9"
	name        = "belay-" + version + "-linux-" + runtime.GOARCH
	secret      = "a-secret-for-tests"
	credentials = "write:test:" + secret + "\n"
)

var dist string

func TestMain(m *testing.M) {
	var err error
	if dist, err = os.MkdirTemp("", "belay-dist-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dist)
	m.Run()
}

var release = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("../../.ci/release", version, "linux/"+runtime.GOARCH)
	cmd.Env = append(os.Environ(), "DIST="+dist)
	return cmd.CombinedOutput()
})

// released is the path of a file of the release.
func released(t *testing.T, suffix string) string {
	if output, err := release(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(dist, name+suffix)
}

// tool also looks where .ci/run puts programs from conda-forge.
func tool(t *testing.T, program string) string {
	cache, _ := os.UserCacheDir()
	for _, candidate := range []string{filepath.Join(cache, "belay-ci/kubernetes/bin", program), program} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Skip(program, " is not installed; .ci/run installs it")
	return ""
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, text)
	}
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	et.Must(0, err)(t)
}

func write(t *testing.T, path, content string) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
}

func wantText(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Fatalf("%q is not in\n%s", want, text)
	}
}

// block is the page's code in a language.
func block(t *testing.T, language string) string {
	page := et.Must(os.ReadFile("../../docs/production.md"))(t)
	return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)[1])
}

// node is a server that logs JSON.
type node struct {
	t   *testing.T
	cmd *exec.Cmd
	url string
	// started is the time of its first record.
	started string
	log     sync.WaitGroup
}

func serve(t *testing.T, cmd *exec.Cmd) *node {
	n := &node{t: t, cmd: cmd}
	cmd.Env = append(cmd.Env, "BELAY_HTTP=127.0.0.1:0", "BELAY_GRPC=127.0.0.1:0")
	lines := bufio.NewReader(et.Must(cmd.StderrPipe())(t))
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for {
		line, err := lines.ReadBytes('\n')
		var record struct{ Time, Msg, API, Address string }
		if err != nil || json.Unmarshal(line, &record) != nil {
			t.Fatalf("%s did not start: %s", cmd, line)
		}
		if record.Msg == "listening" && record.API == "http" {
			n.url, n.started = "http://"+record.Address, record.Time
			n.log.Go(func() { _, _ = io.Copy(io.Discard, lines) })
			return n
		}
	}
}

// stop does what systemd and Kubernetes do, and wants the exit status 0.
func (n *node) stop() {
	check(n.t, n.cmd.Process.Signal(syscall.SIGTERM))
	n.log.Wait()
	check(n.t, n.cmd.Wait())
}

func (n *node) call(method, path, contentType, body, bearer string) (status int, answer string) {
	request := et.Must(http.NewRequestWithContext(n.t.Context(), method, n.url+path, strings.NewReader(body)))(n.t)
	request.Header.Set("Content-Type", contentType)
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := http.DefaultClient.Do(request)
	check(n.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(et.Must(io.ReadAll(response.Body))(n.t))
}

func (n *node) post(path, body string) string {
	n.t.Helper()
	status, answer := n.call(http.MethodPost, path, "application/json", body, secret)
	if status >= http.StatusMultipleChoices {
		n.t.Fatalf("%s: %s", path, answer)
	}
	return answer
}

// begin starts an instance with the tasks a, b and c, which a caller without credentials cannot.
func (n *node) begin() {
	var form bytes.Buffer
	fmt.Fprintf(&form, "--cut\r\nContent-Disposition: form-data; name=resources; filename=p.bpmn\r\n\r\n%s\r\n--cut--\r\n", et.Process("p", et.Task("a"), et.Task("b"), et.Task("c")).Content)
	for bearer, want := range map[string]int{"": http.StatusUnauthorized, secret: http.StatusOK} {
		status, _ := n.call(http.MethodPost, "/v2/deployments", "multipart/form-data; boundary=cut", form.String(), bearer)
		et.Equal(n.t, "status of a deployment", status, want)
	}
	n.post("/v2/process-instances", `{"processDefinitionId":"p"}`)
}

func (n *node) work(jobTypes ...string) {
	for _, jobType := range jobTypes {
		var answer struct{ Jobs []struct{ JobKey string } }
		check(n.t, json.Unmarshal([]byte(n.post("/v2/jobs/activation", `{"type":"`+jobType+`","timeout":60000,"maxJobsToActivate":1,"requestTimeout":20000}`)), &answer))
		et.Equal(n.t, "jobs", len(answer.Jobs), 1)
		n.post("/v2/jobs/"+answer.Jobs[0].JobKey+"/completion", "{}")
	}
}

func (n *node) wantFinished() {
	wantText(n.t, n.post("/v2/process-instances/search", "{}"), `"state":"COMPLETED"`)
}

func TestTheChecksumsCoverArchiveAndImage(t *testing.T) {
	cmd := exec.Command("sha256sum", "--check", "belay-"+version+".sha256")
	cmd.Dir, cmd.Env = filepath.Dir(released(t, "")), []string{}
	et.Equal(t, "checked", output(t, cmd), name+".tar.gz: OK\n"+name+".oci.tar: OK\n")
}
