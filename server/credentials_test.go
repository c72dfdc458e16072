package server_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/capture"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestCredentialsFollowTheirFile(t *testing.T) {
	t.Parallel()
	var log capture.Buffer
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

func TestStreamsEndWithTheirCredentials(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "credentials", []byte(credentialsOf("write:gone", "write:demoted", "write:kept")))
	s := Start(t, engine.Config{}, server.Config{CredentialsFile: file})
	s.Deploy(t, "p", "a")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	jobs := map[string]pb.Gateway_StreamActivatedJobsClient{}
	for _, name := range []string{"kept", "gone", "demoted"} {
		as := metadata.AppendToOutgoingContext(ctx, "authorization", bearerOf(name))
		jobs[name] = Must(s.Gateway(t).StreamActivatedJobs(as, &pb.StreamActivatedJobsRequest{Type: "a", Timeout: 60_000}))(t)
		Must(jobs[name].Header())(t)
	}
	send := func(route, body string) net.Conn {
		conn := dial(t, s.URL())
		Must(fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			route, bearerOf("gone"), len(body), body))(t)
		return conn
	}
	poll := send("POST /v2/jobs/activation", `{"type":"a","timeout":60000,"maxJobsToActivate":1,"requestTimeout":3600000}`)
	events := send("GET /belay/v1/events", "")
	Must(events.Read(make([]byte, 1)))(t)

	Equal(t, "writing", os.WriteFile(file, []byte(credentialsOf("read:demoted", "write:kept")), 0o600), nil)
	for name, want := range map[string]string{"gone": "Unauthenticated", "demoted": "PermissionDenied"} {
		_, err := jobs[name].Recv()
		Equal(t, name, status.Code(err), want)
	}
	Contains(t, untilClosed(t, events), "id: 0")
	Contains(t, untilClosed(t, poll), `"jobs":[]`)
	Must(s.Engine.Start(ctx, engine.NewInstance{ProcessID: "p"}))(t)
	Equal(t, "the job of the stream that is left", Must(jobs["kept"].Recv())(t).Type, "a")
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
