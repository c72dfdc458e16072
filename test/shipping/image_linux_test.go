package shipping

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// container is the image, unpacked by a tool that checks its digests.
type container struct {
	root    string
	Process struct {
		User      struct{ UID, GID uint32 }
		Args, Env []string
		Cwd       string
	}
}

func unpack(t *testing.T) *container {
	umoci, layout, bundle := tool(t, "umoci"), t.TempDir(), filepath.Join(t.TempDir(), "bundle")
	output(t, exec.Command("tar", "-xf", released(t, ".oci.tar"), "-C", layout))
	c, unpacking := &container{root: bundle + "/rootfs"}, exec.Command(umoci, "unpack", "--image", layout+":"+version, bundle)
	if os.Getuid() != 0 {
		unpacking.Args = slices.Insert(unpacking.Args, 2, "--rootless")
	}
	output(t, unpacking)
	check(t, json.Unmarshal(et.Must(os.ReadFile(bundle+"/config.json"))(t), c))
	if c.Process.User.UID == 0 || c.Process.User.GID == 0 {
		t.Fatal("the image runs as root")
	}
	return c
}

// command has the image's own arguments unless it is given others.
func (c *container) command(args []string, env ...string) *exec.Cmd {
	p := c.Process
	if args != nil {
		p.Args = append(p.Args[:1:1], args...)
	}
	confined := &syscall.SysProcAttr{Chroot: c.root, Credential: &syscall.Credential{Uid: p.User.UID, Gid: p.User.GID}}
	if os.Getuid() != 0 {
		confined.Cloneflags, confined.Credential.NoSetGroups = syscall.CLONE_NEWUSER, true
		confined.UidMappings = []syscall.SysProcIDMap{{ContainerID: int(p.User.UID), HostID: os.Getuid(), Size: 1}}
		confined.GidMappings = []syscall.SysProcIDMap{{ContainerID: int(p.User.GID), HostID: os.Getgid(), Size: 1}}
	}
	return &exec.Cmd{Path: p.Args[0], Args: p.Args, Env: slices.Concat(p.Env, env), Dir: p.Cwd, SysProcAttr: confined}
}

func TestTheImageKeepsItsDataAndKnowsTimeZones(t *testing.T) {
	c := unpack(t)
	wantText(t, output(t, c.command([]string{"version"})), "belay "+version)
	start := func() *node {
		return serve(t, c.command(nil, "BELAY_CREDENTIALS="+credentials, "BELAY_LOG_FORMAT=json", "TZ=Asia/Kathmandu"))
	}
	n := start()
	wantText(t, n.started, "+05:45")
	n.begin()
	n.work("a")
	n.stop()
	n = start()
	n.work("b", "c")
	n.wantFinished()
	wantText(t, output(t, c.command([]string{"verify"})), "findings: 0")
	if owner := et.Must(os.Stat(c.root + "/data/belay-data/belay.db"))(t).Sys().(*syscall.Stat_t).Uid; owner == 0 {
		t.Error("the data belongs to root")
	}
}

func TestTheImageTrustsPublicAuthoritiesAndThoseThatAreAdded(t *testing.T) {
	c := unpack(t)
	if n := strings.Count(string(et.Must(os.ReadFile(c.root+"/etc/ssl/certs/ca-certificates.crt"))(t)), "BEGIN CERTIFICATE"); n < 50 {
		t.Errorf("it has %d authorities", n)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"items":[]}`) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	list := []string{"jobs", "list", "--server", server.URL}
	refusal, _ := c.command(list).CombinedOutput()
	wantText(t, string(refusal), "unknown authority")
	write(t, c.root+"/etc/ssl/certs/own.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	output(t, c.command(list))
}

func TestTheImageIsReadInBothItsForms(t *testing.T) {
	skopeo := tool(t, "skopeo")
	for _, form := range []string{"oci-archive:", "docker-archive:"} {
		output(t, exec.Command(skopeo, "--insecure-policy", "copy", form+released(t, ".oci.tar"), "dir:"+t.TempDir()))
	}
}
