package grpc_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// rig is a server with a client.
type rig struct {
	*Server
	pb.GatewayClient
	t *testing.T
}

func newRig(t *testing.T, config engine.Config) rig {
	s := Start(t, config, server.Config{})
	return rig{s, s.Gateway(t), t}
}

func (r rig) create(id, variables string) int64 {
	r.t.Helper()
	return Must(r.CreateProcessInstance(r.t.Context(), &pb.CreateProcessInstanceRequest{BpmnProcessId: id, Version: -1, Variables: variables}))(r.t).ProcessInstanceKey
}

// poll takes jobs; a negative wait does not wait for them.
func (r rig) poll(jobType string, most int32, waitMillis int64) ([]*pb.ActivatedJob, error) {
	request := &pb.ActivateJobsRequest{Type: jobType, Worker: "w", Timeout: 60_000, MaxJobsToActivate: most, RequestTimeout: waitMillis}
	response, err := Must(r.ActivateJobs(r.t.Context(), request))(r.t).Recv()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return response.GetJobs(), err
}

func (r rig) ready(jobType string) []*pb.ActivatedJob {
	r.t.Helper()
	return Must(r.poll(jobType, 1000, -1))(r.t)
}

func (r rig) take(jobType string) *pb.ActivatedJob {
	r.t.Helper()
	jobs := Must(r.poll(jobType, 1, 0))(r.t)
	if len(jobs) != 1 {
		r.t.Fatalf("got %d jobs of type %s, want 1", len(jobs), jobType)
	}
	return jobs[0]
}

func (r rig) complete(job *pb.ActivatedJob, variables string, newer ...[]byte) {
	r.t.Helper()
	Must(r.CompleteJob(r.t.Context(), with(&pb.CompleteJobRequest{JobKey: job.Key, Variables: variables}, newer...)))(r.t)
}

func (r rig) tokens(instance int64) []api.Token {
	r.t.Helper()
	return Must(r.Engine.Position(r.t.Context(), engine.Key(instance), 100))(r.t).Tokens
}

// leaf is the innermost active element of an instance with one token.
func (r rig) leaf(instance int64) api.Token {
	r.t.Helper()
	tokens := r.tokens(instance)
	return tokens[len(tokens)-1]
}

func refused(t *testing.T, err error, code codes.Code, says ...string) {
	t.Helper()
	Equal(t, fmt.Sprintf("code of %v", err), status.Code(err), code)
	Contains(t, status.Convert(err).Message(), says...)
}

func errorOf[T any](_ T, err error) error { return err }

// The tests encode newer fields by themselves, so as not to share a mistake with the server.

func number(field protowire.Number, value int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(value))
}

func nested(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}

func text(field protowire.Number, value string) []byte { return nested(field, []byte(value)) }

func with[M proto.Message](message M, newer ...[]byte) M {
	message.ProtoReflect().SetUnknown(slices.Concat(newer...))
	return message
}

func newerOf(message proto.Message) map[protowire.Number][]string {
	return decode(string(message.ProtoReflect().GetUnknown()))
}

// decode gives each field's values, with numbers in decimal.
func decode(encoded string) map[protowire.Number][]string {
	values := map[protowire.Number][]string{}
	for data := []byte(encoded); len(data) > 0; {
		field, kind, length := protowire.ConsumeField(data)
		content := data[protowire.SizeTag(field):length]
		value, _ := protowire.ConsumeString(content)
		if kind == protowire.VarintType {
			integer, _ := protowire.ConsumeVarint(content)
			value = fmt.Sprint(integer)
		}
		values[field], data = append(values[field], value), data[length:]
	}
	return values
}
