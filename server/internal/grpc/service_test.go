package grpc

import (
	"reflect"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
)

func TestEveryCallOfTheProtocolIsListed(t *testing.T) {
	service, listed := new(gateway).service(), map[string]bool{}
	for _, call := range service.Methods {
		listed[call.MethodName] = true
	}
	for _, call := range service.Streams {
		listed[call.StreamName] = true
	}
	for call := range reflect.TypeFor[pb.GatewayServer]().Methods() {
		if !listed[call.Name] {
			t.Errorf("%s is missing", call.Name)
		}
	}
}
