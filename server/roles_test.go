package server_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// everyRole has a caller named after each role. "anybody" has no credentials.
var everyRole = []string{"anybody", "read", "worker", "tasks", "operate", "write"}

func secretOf(name string) string { return "the-secret-of-" + name }

func bearerOf(name string) string {
	if name == "anybody" {
		return ""
	}
	return "Bearer " + secretOf(name)
}

// credentialsOf takes entries without their secrets.
func credentialsOf(entries ...string) (text string) {
	for _, entry := range entries {
		_, name, _ := strings.Cut(entry, ":")
		text += entry + ":" + secretOf(name) + "\n"
	}
	return text
}

// admitted lists the roles that try lets through.
func admitted(try func(authorization string) bool) string {
	var roles []string
	for _, role := range everyRole {
		if try(bearerOf(role)) {
			roles = append(roles, role)
		}
	}
	return strings.Join(roles, " ")
}

// statusOf does not read the answer, which may be a stream.
func statusOf(t *testing.T, method, url, authorization string) (code int, location string) {
	request := Must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader("{}")))(t)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

func walkHTTP(t *testing.T, s *Server, found map[string]string) {
	parameter := regexp.MustCompile(`:\w+|\*`)
	for _, route := range s.Routes() {
		isLacking := false
		roles := admitted(func(authorization string) bool {
			code, location := statusOf(t, route.Method, s.URL()+parameter.ReplaceAllString(route.Path, "1"), authorization)
			isLacking = code == http.StatusNotImplemented
			// The callback refuses a visit that it has not begun, whoever makes it.
			isTurnedAway := code == http.StatusUnauthorized && route.Path != "/signin/callback"
			return !isTurnedAway && code != http.StatusForbidden && (route.Path != "/" || location == "")
		})
		if !isLacking || strings.Contains(roles, "anybody") {
			found[route.Method+" "+route.Path] = roles
		}
	}
}

func walkGRPC(t *testing.T, s *Server, found map[string]string) {
	conn, names := s.Dial(t), []string{"EvaluateConditional"}
	methods := pb.File_gateway_proto.Services().Get(0).Methods()
	for i := range methods.Len() {
		names = append(names, string(methods.Get(i).Name()))
	}
	for _, name := range names {
		found["gRPC "+name] = admitted(func(authorization string) bool {
			ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(t.Context(), "authorization", authorization))
			defer cancel()
			stream := Must(conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/gateway_protocol.Gateway/"+name))(t)
			_ = stream.SendMsg(&emptypb.Empty{}) // RecvMsg gives its error
			code := status.Code(stream.RecvMsg(&emptypb.Empty{}))
			return code != codes.Unauthenticated && code != codes.PermissionDenied
		})
	}
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	const table = "testdata/roles.txt"
	s := Start(t, engine.Config{}, server.Config{
		Credentials: credentialsOf("read:read", "worker:worker", "tasks:tasks", "operate:operate", "write:write"), OIDC: absentProvider(t),
	})
	call(t, "GET", s.URL()+"/healthz", "") // once this is answered, the server has its routes
	found := map[string]string{}
	walkHTTP(t, s, found)
	walkGRPC(t, s, found)
	for line := range strings.Lines(string(Must(os.ReadFile(table))(t))) {
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			route := words[0] + " " + words[1]
			Equal(t, "who may use "+route, found[route], strings.Join(words[2:], " "))
			delete(found, route)
		}
	}
	for route, roles := range found {
		t.Errorf("%s does not know this route. If these are the right roles, add the line:\n%s", table, fmt.Sprintf("%-72s %s", route, roles))
	}
}

func TestRolesAddUp(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{Credentials: credentialsOf("read,worker:both")})
	s.Deploy(t, "p")
	for path, want := range map[string]int{"/v2/process-instances": 200, "/v2/deployments": 403} {
		Equal(t, path, call(t, "POST", s.URL()+path, createP, "Authorization", bearerOf("both")).status, want)
	}
	Equal(t, "a search", call(t, "POST", s.URL()+"/v2/jobs/search", "{}", "Authorization", bearerOf("both")).status, 200)
}
