package grpc

import (
	"cmp"
	"context"
	"errors"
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
	var from string
	if p, ok := peer.FromContext(ctx); ok {
		from = p.Addr.String()
	}
	caller, err := g.Gate.Identify(ctx, from, authorizationOf(ctx))
	if err == nil {
		ctx = access.WithCaller(ctx, caller)
		err = access.Authorize(ctx, g.needOf(method))
	}
	if err != nil {
		return nil, refusalStatus(err)
	}
	return ctx, nil
}

// needOf lets only those who may do anything get as far as a call that is not listed.
func (g *gateway) needOf(method string) access.Need { return cmp.Or(g.needs[method], access.Owning) }

func authorizationOf(ctx context.Context) string {
	if headers := metadata.ValueFromIncomingContext(ctx, "authorization"); len(headers) > 0 {
		return headers[0]
	}
	return ""
}

func refusalStatus(err error) error {
	return status.Error(refusalCodes[access.KindOf(err)], err.Error())
}

// whileAdmitted serves a stream until its credentials lapse, and then refuses it as it would a new one.
func (g *gateway) whileAdmitted(ctx context.Context, method string, serve func(context.Context) error) error {
	if access.CallerOf(ctx) == nil {
		return serve(ctx)
	}
	ctx, stop := g.Gate.WhileAdmitted(ctx, authorizationOf(ctx), g.needOf(method))
	defer stop()
	err := serve(ctx)
	if refusal, hasLapsed := errors.AsType[*access.Refusal](context.Cause(ctx)); hasLapsed {
		return refusalStatus(refusal)
	}
	return err
}

// admittedStream is a stream whose context has its caller.
type admittedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s admittedStream) Context() context.Context { return s.ctx }
