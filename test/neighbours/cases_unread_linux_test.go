package neighbours

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// In these cases workers ask for large jobs, and never read them.
var unreadCases = []heavyCase{
	{name: "unread-streams", title: "%s jobs of 3 MB, and 16 streams for them that are not read", small: 8, full: 400, run: func(t *trial, n int) {
		t.leaveUnread(n, 1, func(ctx context.Context) {
			gateway := t.gatewayUntil(ctx)
			for range 16 {
				t.openStream(ctx, gateway)
			}
		})
	}},
	{name: "many-streams", title: "%s streams that are not read, and as many jobs of 3 MB", small: 8, full: 600, run: func(t *trial, n int) {
		t.leaveUnread(n, n, func(ctx context.Context) { t.openStream(ctx, t.gatewayUntil(ctx)) })
	}},
	{name: "unread-polls", title: "%s long polls over gRPC that are not read, and as many jobs of 3 MB", small: 8, full: 600, run: func(t *trial, n int) {
		request := &pb.ActivateJobsRequest{Type: "work", Timeout: 1000, MaxJobsToActivate: 1, RequestTimeout: 170_000}
		t.leaveUnread(n, n, func(ctx context.Context) { must(t.gatewayUntil(ctx).ActivateJobs(ctx, request))(t) })
	}},
	{name: "unread-answers", title: "%s long polls over REST that are not read, and as many jobs of 3 MB", small: 8, full: 600, run: func(t *trial, n int) {
		const body = `{"type":"work","timeout":1000,"maxJobsToActivate":1,"requestTimeout":170000}`
		t.leaveUnread(n, n, func(ctx context.Context) {
			conn := must(net.Dial("tcp", strings.TrimPrefix(t.nodes[0].url, "http://")))(t)
			context.AfterFunc(ctx, func() { conn.Close() })
			must(fmt.Fprintf(conn, "POST /v2/jobs/activation HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", jsonType, len(body), body))(t)
		})
	}},
}

// leaveUnread has workers connect, and makes jobs of 3 MB. The workers then hang up, and another must get all the jobs.
func (t *trial) leaveUnread(jobs, workers int, connect func(context.Context)) {
	t.deploy(process("p", task("work")))
	ctx, hangUp := context.WithCancel(t.ctx)
	defer hangUp()
	for range workers {
		connect(ctx)
	}
	body := creation("p", `{"x":`+text(3000)+`}`)
	t.together(jobs, 2, func(int) error { return t.tryPost("/v2/process-instances", body) })
	hangUp()
	t.work("work", jobs)
	t.awaitCompleted("p", jobs)
}

// gatewayUntil has a connection of its own. A window of a fixed size keeps it from taking jobs that nobody reads.
func (t *trial) gatewayUntil(ctx context.Context) pb.GatewayClient {
	conn := must(grpc.NewClient(t.nodes[0].grpc, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10)))(t)
	context.AfterFunc(ctx, func() { conn.Close() })
	return pb.NewGatewayClient(conn)
}

func (t *trial) openStream(ctx context.Context, gateway pb.GatewayClient) {
	stream := must(gateway.StreamActivatedJobs(ctx, &pb.StreamActivatedJobsRequest{Type: "work", Timeout: 1000}))(t)
	must(stream.Header())(t)
}
