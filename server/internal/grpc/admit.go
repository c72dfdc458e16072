package grpc

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/belay-bpmn/belay/server/internal/access"
)

// refusePages knows a web page by the Origin that browsers put on every POST.
func refusePages(ctx context.Context, call *tap.Info) (context.Context, error) {
	if len(call.Header["origin"]) > 0 {
		return nil, status.Error(codes.PermissionDenied, "web pages may not use the gRPC gateway")
	}
	return ctx, nil
}

var refusalCodes = map[access.RefusalKind]codes.Code{
	access.Unknown: codes.Unauthenticated, access.Forbidden: codes.PermissionDenied, access.Undecided: codes.Unavailable,
}

// admit decides on a call before its message is read. It may wait, so it
// cannot be a part of the tap, which holds up the whole connection.
func (g *gateway) admit(ctx context.Context, method string) (context.Context, error) {
	if g.Gate == nil || strings.HasPrefix(method, healthPrefix) {
		return ctx, nil
	}
	var from, authorization string
	if p, ok := peer.FromContext(ctx); ok {
		from = p.Addr.String()
	}
	if headers := metadata.ValueFromIncomingContext(ctx, "authorization"); len(headers) > 0 {
		authorization = headers[0]
	}
	caller, err := g.Gate.Identify(ctx, from, authorization)
	if err == nil {
		ctx = access.WithCaller(ctx, caller)
		// Only those who may do anything get as far as a call that is not listed.
		err = access.Authorize(ctx, cmp.Or(g.needs[method], access.Owning))
	}
	if err != nil {
		return nil, status.Error(refusalCodes[access.KindOf(err)], err.Error())
	}
	return ctx, nil
}

// admittedStream is a stream whose context has its caller.
type admittedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s admittedStream) Context() context.Context { return s.ctx }
