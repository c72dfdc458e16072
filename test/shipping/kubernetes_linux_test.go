package shipping

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

type probe struct {
	HTTPGet struct{ Path, Port string } `yaml:"httpGet"`
}

// pod is what a kubelet would act on.
type pod struct {
	Containers []struct {
		Args []string
		Env  []struct {
			Name      string
			ValueFrom struct {
				Secret struct{ Key string } `yaml:"secretKeyRef"`
			} `yaml:"valueFrom"`
		}
		Ports []struct {
			Name   string
			Number int `yaml:"containerPort"`
		}
		Mounts []struct {
			Path string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
		Startup   probe `yaml:"startupProbe"`
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
	}
	Volumes []struct {
		Secret struct{ Items []struct{ Key, Path string } }
	}
}

// start runs the pod's container with a secret, and probes it.
func (p pod) start(t *testing.T, c *container, secret map[string]string) *node {
	spec := p.Containers[0]
	for _, item := range p.Volumes[0].Secret.Items {
		write(t, filepath.Join(c.root, spec.Mounts[0].Path, item.Path), secret[item.Key])
	}
	for _, port := range spec.Ports {
		wantText(t, fmt.Sprint(c.Process.Env), fmt.Sprintf("BELAY_%s=:%d", strings.ToUpper(port.Name), port.Number))
	}
	var env []string
	for _, variable := range spec.Env {
		env = append(env, variable.Name+"="+secret[variable.ValueFrom.Secret.Key])
	}
	n := serve(t, c.command(spec.Args, env...))
	for _, probe := range []probe{spec.Startup, spec.Liveness, spec.Readiness} {
		status, _ := n.call(http.MethodGet, probe.HTTPGet.Path, "", "", "")
		et.Equal(t, probe.HTTPGet.Path, fmt.Sprint(probe.HTTPGet.Port, " ", status), "http 200")
	}
	return n
}

func TestTheManifestsNodesAreReplacedOneAtATime(t *testing.T) {
	var deployment struct {
		Spec struct {
			Replicas int
			Template struct{ Spec pod }
		}
	}
	first, _, _ := strings.Cut(block(t, "yaml"), "\n---\n")
	check(t, yaml.Unmarshal([]byte(first), &deployment))
	// A secret that is made from a file ends with that file's line break.
	c, secret := unpack(t), map[string]string{"credentials": credentials, "database": pgtest.Database(t) + "\n"}
	var nodes []*node
	for range deployment.Spec.Replicas {
		nodes = append(nodes, deployment.Spec.Template.Spec.start(t, c, secret))
	}
	nodes[0].begin()
	for _, task := range []string{"a", "b", "c"} {
		nodes = append(nodes, deployment.Spec.Template.Spec.start(t, c, secret))
		nodes[0].stop()
		nodes = nodes[1:]
		nodes[0].work(task)
	}
	nodes[2].wantFinished()
	// The manifest makes the root read-only.
	for _, folder := range []string{"/data", "/tmp"} {
		et.Equal(t, "files in "+folder, len(et.Must(os.ReadDir(c.root+folder))(t)), 0)
	}
}

func TestKubernetesAcceptsTheManifest(t *testing.T) {
	kubectl, folder := startAPIServer(t)
	output(t, kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted"))
	write(t, folder+"/credentials", credentials)
	write(t, folder+"/database", "postgres://localhost/belay")
	output(t, kubectl(strings.Fields(block(t, "sh"))[1:]...))
	et.Equal(t, "the secret's keys", output(t, kubectl("get", "secret", "belay", "-o", `go-template={{range $key, $_ := .data}}{{$key}} {{end}}`)), "credentials database ")
	apply := func(manifest string) *exec.Cmd {
		cmd := kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", "-")
		cmd.Stdin = strings.NewReader(manifest)
		return cmd
	}
	et.Equal(t, "objects", strings.Count(output(t, apply(block(t, "yaml"))), "belay created"), 3)
	for right, wrong := range map[string]string{"preStop": "preHalt", "runAsNonRoot: true": "runAsNonRoot: false"} {
		if apply(strings.Replace(block(t, "yaml"), right, wrong, 1)).Run() == nil {
			t.Errorf("the check lets %s pass", wrong)
		}
	}
}

func freePort(t *testing.T) string {
	listener := et.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// startAPIServer starts one on loopback, with no nodes. kubectl knows of no other, and works in the folder.
func startAPIServer(t *testing.T) (kubectl func(args ...string) *exec.Cmd, folder string) {
	etcd, server, client := tool(t, "etcd"), tool(t, "kube-apiserver"), tool(t, "kubectl")
	folder, store, peer, port := t.TempDir(), "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t), freePort(t)
	command := func(args ...string) *exec.Cmd {
		return &exec.Cmd{Path: args[0], Args: args, Dir: folder, Env: []string{"HOME=" + folder}}
	}
	key := x509.MarshalPKCS1PrivateKey(et.Must(rsa.GenerateKey(rand.Reader, 2048))(t))
	write(t, folder+"/key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: key})))
	write(t, folder+"/tokens", secret+",test,test,system:masters\n")
	log := et.Must(os.Create(folder + "/log"))(t)
	defer log.Close()
	for _, cmd := range []*exec.Cmd{
		command(etcd, "--unsafe-no-fsync", "--listen-client-urls="+store, "--advertise-client-urls="+store,
			"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer),
		command(server, "--etcd-servers="+store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
			"--cert-dir=.", "--token-auth-file=tokens", "--service-cluster-ip-range=192.0.2.0/24",
			"--service-account-issuer=test", "--service-account-key-file=key", "--service-account-signing-key-file=key"),
	} {
		cmd.Stderr = log
		check(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	}
	kubectl = func(args ...string) *exec.Cmd {
		return command(slices.Concat([]string{client, "--server=https://127.0.0.1:" + port, "--certificate-authority=apiserver.crt", "--token=" + secret}, args)...)
	}
	for began := time.Now(); kubectl("get", "--raw=/readyz").Run() != nil || kubectl("get", "namespace", "default").Run() != nil; time.Sleep(500 * time.Millisecond) {
		if time.Since(began) > 3*time.Minute {
			t.Fatalf("the API server did not start:\n%s", et.Must(os.ReadFile(log.Name()))(t))
		}
	}
	return kubectl, folder
}
