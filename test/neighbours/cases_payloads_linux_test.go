package neighbours

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/belay-bpmn/belay/engine"
)

var payloadCases = []heavyCase{
	{name: "signal", title: "A diagram throws a signal with 4 MB to %s waiting instances", small: 6, full: 300, run: func(t *trial, n int) {
		t.deploy(process("waiter", signal("wait", "go")), process("thrower", throw("throw", "go", input("copy", "x"))))
		t.startMany(n, "waiter", "{}")
		t.start("thrower", `{"x":`+text(4000)+`}`)
		t.awaitCompleted("waiter", n)
	}},
	{name: "timers", title: "%s instances of 2 MB whose timers are due together", small: 8, full: 256, run: func(t *trial, n int) {
		t.deploy(process("p", timer("pause", "=date and time(due) - now()")))
		due := time.Now().Add(time.Duration(n) * 50 * time.Millisecond)
		t.startMany(n, "p", fmt.Sprintf(`{"due":%q,"x":%s}`, due.UTC().Format(time.RFC3339Nano), text(2000)))
		t.restart()
		t.awaitCompleted("p", n)
	}},
	{name: "publishes", title: "%s publishes of 15 MB at once", small: 4, full: 300, run: func(t *trial, n int) {
		body := `{"name":"m","variables":{"x":` + text(15_000) + `}}`
		t.together(n, n, func(int) error { return t.tryPost("/v2/messages/publication", body) })
	}},
	{name: "documents", title: "%s documents of 20 MB that are uploaded, downloaded and deleted at once", small: 1, full: 50, run: func(t *trial, n int) {
		t.passDocuments(n, 20_000)
	}},
	{name: "grpc", title: "%s publishes of 15 MB at once over gRPC", small: 4, full: 300, run: func(t *trial, n int) {
		conn := must(grpc.NewClient(t.nodes[0].grpc, grpc.WithTransportCredentials(insecure.NewCredentials())))(t)
		defer conn.Close()
		request := encoded{encoding.GetCodecV2("proto"), must(proto.Marshal(&pb.PublishMessageRequest{Name: "m", Variables: `{"x":` + text(15_000) + `}`}))(t)}
		t.together(n, n, func(int) (err error) {
			for again := true; again; again = status.Code(err) == codes.ResourceExhausted {
				_, err = pb.NewGatewayClient(conn).PublishMessage(t.ctx, nil, grpc.ForceCodecV2(request))
			}
			return err
		})
	}},
	{name: "dense-variables", title: "An expression that reads four variables of %s empty objects, which gets an incident", small: 100_000, full: 2_500_000, lowered: []string{"--max-expression-bytes=4000000"}, run: func(t *trial, n int) {
		t.deploy(process("p", task("work"), script("count", "found", "count(v0) + count(v1) + count(v2) + count(v3)")))
		instance := t.start("p", "{}")
		for i := range 4 {
			t.set(instance, fmt.Sprintf(`{"v%d":%s}`, i, repeated(n, "{}")))
		}
		t.work("work", 1)
		t.awaitIncident("MaxExpressionBytes")
	}},
	{name: "decoded", title: "%s starts, each with a 15 MB list that `count(x)` reads", small: 1, full: 6, run: func(t *trial, n int) {
		t.deploy(process("p", script("count", "found", "count(x)"), task("work")))
		variables := `{"x":` + list(1_150_000, `{"a":%d}`) + `}`
		for range n {
			t.start("p", variables)
		}
		t.work("work", n)
		t.awaitCompleted("p", n)
	}},
	{name: "results", title: "%s jobs that are each completed with 15 MB", small: 1, full: 20, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		t.startMany(n, "p", "{}")
		body := `{"variables":{"x":` + noise(15_000) + `}}`
		for range n {
			t.post("/v2/jobs/"+t.take("work", 1)[0].Key.String()+"/completion", body)
		}
		t.awaitCompleted("p", n)
	}},
	{name: "buffered", title: "%s buffered messages of 1 MB, which one instance takes in a loop", small: 8, full: 200, run: func(t *trial, n int) {
		t.deploy(process("p", while("taken < n", message("wait", "m"), script("count", "taken", "taken + 1"))...))
		body := `{"name":"m","correlationKey":"k","timeToLive":3600000,"variables":{"x":` + text(1000) + `}}`
		t.together(n, 4, func(int) error { return t.tryPost("/v2/messages/publication", body) })
		t.equal("the messages taken", t.result(t.start("p", fmt.Sprintf(`{"key":"k","taken":0,"n":%d}`, n)), "taken"), fmt.Sprint(n))
	}},
	{name: "starts", title: "A signal of 3 MB that starts %s processes, and such a message, which is refused", small: 7, full: 100, run: func(t *trial, n int) {
		for i := range n {
			t.deploy(process(fmt.Sprint("s", i), signal("start", "s"), task("work")), process(fmt.Sprint("m", i), message("start", "m")))
		}
		variables := `"variables":{"x":` + text(3000) + `}}`
		if err := t.tryPost("/v2/messages/publication", `{"name":"m",`+variables); err == nil || !strings.Contains(err.Error(), "MaxVariableBytes") {
			t.Fatalf("the message was not refused by name: %v", err)
		}
		t.post("/v2/signals/broadcast", `{"signalName":"s",`+variables)
		t.work("work", n)
		t.equal("the instances", t.count("process-instances", `{"processDefinitionId":{"$like":"s*"}}`), n)
	}},
	{name: "jobs", title: "%s workers at once who each get a job of 3 MB", small: 16, full: 300, run: func(t *trial, n int) {
		t.deploy(process("p", each(task("work"))))
		t.start("p", fmt.Sprintf(`{"n":%d,"x":%s}`, n, text(3000)))
		t.together(n, n, func(int) error {
			for {
				answer, err := t.call(http.MethodPost, "/v2/jobs/activation", jsonType, `{"type":"work","timeout":3600000,"maxJobsToActivate":1,"requestTimeout":1000}`)
				if err != nil || len(answer) > 3_000_000 {
					return err
				}
			}
		})
	}},
}

// passDocuments has n callers at once each upload, download and delete a document.
func (t *trial) passDocuments(n, kilobytes int) {
	content := []byte(text(kilobytes))
	contentType, body := upload("file", []engine.Resource{{Name: "large.txt", Content: content}})
	t.together(n, n, func(i int) error {
		_, stored := t.call(http.MethodPost, fmt.Sprint("/v2/documents?documentId=", i), contentType, body)
		got, read := t.call(http.MethodGet, fmt.Sprint("/v2/documents/", i), "", "")
		_, deleted := t.call(http.MethodDelete, fmt.Sprint("/v2/documents/", i), "", "")
		if read == nil && len(got) != len(content) {
			read = fmt.Errorf("the document has %d bytes", len(got))
		}
		return cmp.Or(stored, read, deleted)
	})
}

// encoded sends the same bytes as every request, which spares the server's cores the encoding.
type encoded struct {
	encoding.CodecV2
	request mem.SliceBuffer
}

func (e encoded) Marshal(any) (mem.BufferSlice, error) { return mem.BufferSlice{e.request}, nil }
