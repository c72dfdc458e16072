package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestCredentialsFollowTheirFile(t *testing.T) {
	t.Parallel()
	var log logBuffer
	file := writeFile(t, "credentials", []byte("\ufeff"+credentialsOf("write:ann")))
	s := Start(t, engine.Config{}, server.Config{CredentialsFile: file, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	statuses := func() (all []int) {
		for _, name := range []string{"ann", "bob", "anybody"} {
			all = append(all, call(t, "GET", s.URL()+"/v2/topology", "", "Authorization", bearerOf(name)).status)
		}
		return all
	}
	Equal(t, "at first", statuses(), "[200 401 401]")
	for _, step := range [][2]string{{credentialsOf("read:bob"), "reloaded the credentials"}, {"", "have no entry"}} {
		Equal(t, "writing", os.WriteFile(file, []byte(step[0]), 0o600), nil)
		eventually(t, step[1], func() bool { return strings.Contains(log.String(), step[1]) })
		Equal(t, step[1], statuses(), "[401 200 401]")
	}
}

func TestCertificateFollowsItsFiles(t *testing.T) {
	t.Parallel()
	certFile, keyFile := certificate(t)
	s := Start(t, engine.Config{}, server.Config{TLSCert: certFile, TLSKey: keyFile})
	nextCert, nextKey := certificate(t)
	trustsNext := &tls.Config{RootCAs: x509.NewCertPool()}
	trustsNext.RootCAs.AppendCertsFromPEM(Must(os.ReadFile(nextCert))(t))
	hasNext := func() bool {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(s.URL(), "https://"), trustsNext)
		return err == nil && conn.Close() == nil
	}
	Equal(t, "before the change", hasNext(), false)
	Equal(t, "renaming", []error{os.Rename(nextCert, certFile), os.Rename(nextKey, keyFile)}, "[<nil> <nil>]")
	eventually(t, "the next certificate", hasNext)
	Must(s.Gateway(t, grpc.WithTransportCredentials(credentials.NewTLS(trustsNext))).Topology(t.Context(), &pb.TopologyRequest{}))(t)
}

func TestRefusalsInTheConsoleArePages(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{Credentials: credentialsOf("worker:<robot>")})
	wrong := call(t, "GET", s.URL()+"/tasks", "", "Authorization", basic("ann", "not-her-secret"))
	Contains(t, wrong.header.Get("Content-Type")+wrong.header.Get("WWW-Authenticate")+wrong.body, "text/html", "Basic realm", "You are not signed in")
	Equal(t, "its style sheet", call(t, "GET", s.URL()+matches(`stylesheet" href="(.*?)"`, wrong.body)[0], "").status, 200)
	Contains(t, call(t, "GET", s.URL(), "", "Authorization", bearerOf("<robot>")).body, "You may not do that", "&lt;robot&gt;")
	Contains(t, call(t, "GET", s.URL()+"/v2/topology", "", "Accept", "text/html").body, `"title":"UNAUTHORIZED"`)
}
