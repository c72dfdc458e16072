// Package grpc serves Zeebe's gateway protocol, and the standard health
// service, by translating each call onto package engine.
package grpc

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	_ "google.golang.org/grpc/encoding/gzip" // for clients that compress
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// Options configures a server.
type Options struct {
	// Gate, if not nil, must know the caller of all but the health service.
	Gate *access.Gate
	// TLS, if not nil, encrypts the connections.
	TLS *tls.Config
	// Host and Port are what the topology names as the one broker.
	Host string
	Port int
	// HandshakeTimeout bounds the opening of a connection, and IdleTimeout its life without calls.
	HandshakeTimeout, IdleTimeout time.Duration
	MaxHeaderBytes                int
	// Requests and Answers bound the large messages that are in memory.
	Requests, Answers *room.Room
	// TransferTimeout is how long jobs may stay unread, after which Disconnect closes their connection.
	TransferTimeout time.Duration
	Disconnect      func(client net.Addr)
	// Ready reports whether the server can take commands.
	Ready func() bool
	// Draining is closed when the server begins to shut down.
	Draining <-chan struct{}
	// Observe is told of every finished call to the gateway.
	Observe func(method, code string, took time.Duration)
	Logger  *slog.Logger
}

const (
	gatewayPrefix = "/gateway_protocol.Gateway/"
	healthPrefix  = "/grpc.health.v1.Health/"

	// maxStreams bounds the calls under way on one connection; clients queue further ones.
	maxStreams = 4096
	// streamWorkers keep their grown stacks from one call to the next. Calls beyond them get a new goroutine.
	streamWorkers = 512
	// Static windows spare the pings by which gRPC would otherwise size them.
	// A stream's is what a client may send before there is room for its message.
	streamWindow, connectionWindow = 64 << 10, 4 << 20
	// oversizeFactor is how far past MaxRequestBytes a request is still read, to be
	// refused as invalid. gRPC's own refusal is RESOURCE_EXHAUSTED, which clients retry.
	oversizeFactor = 2
)

// gateway implements the calls. They return the engine's errors, which finish translates.
type gateway struct {
	Options
	engine *engine.Engine
	codec  encoding.CodecV2
	// needs has what each call asks of its caller, by its full name.
	needs map[string]access.Need
}

// NewServer returns a server for an engine.
func NewServer(e *engine.Engine, options Options) *grpc.Server {
	g := &gateway{Options: options, engine: e, codec: mendingCodec{encoding.GetCodecV2("proto")}}
	settings := []grpc.ServerOption{
		grpc.InTapHandle(refusePages),
		grpc.UnaryInterceptor(g.aroundUnary),
		grpc.StreamInterceptor(g.aroundStream),
		grpc.ForceServerCodecV2(g.codec),
		grpc.UnknownServiceHandler(g.newerCall),
		grpc.MaxRecvMsgSize(g.mostReadBytes()),
		grpc.MaxHeaderListSize(uint32(options.MaxHeaderBytes)),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.ConnectionTimeout(options.HandshakeTimeout),
		// Our pings find workers that have vanished. Camunda's clients send their own, also between calls.
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: options.IdleTimeout, Time: 30 * time.Second, Timeout: 20 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 500 * time.Millisecond, PermitWithoutStream: true}),
	}
	if options.TLS != nil {
		settings = append(settings, grpc.Creds(credentials.NewTLS(options.TLS)))
	}
	server := grpc.NewServer(settings...)
	server.RegisterService(g.service(), g)
	grpc_health_v1.RegisterHealthServer(server, health{gateway: g})
	return server
}

// aroundUnary is for the health service; the gateway's calls go through unary.
func (g *gateway) aroundUnary(ctx context.Context, request any, call *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
	defer g.finish(call.FullMethod, time.Now(), &err)
	return handle(ctx, request)
}

func (g *gateway) aroundStream(server any, stream grpc.ServerStream, call *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	ctx, err := g.admit(stream.Context(), call.FullMethod)
	if err != nil {
		return err
	}
	defer g.finish(call.FullMethod, time.Now(), &err)
	return g.whileAdmitted(ctx, call.FullMethod, func(ctx context.Context) error {
		return handle(server, countedStream{admittedStream{stream, ctx}, g})
	})
}

// do applies a command, unless its request was found wrong.
func (g *gateway) do(ctx context.Context, r *reader, command engine.Command) error {
	if r.err != nil {
		return r.err
	}
	return g.engine.Do(ctx, command)
}

func (g *gateway) checkSize(request proto.Message) error {
	if size, limit := proto.Size(request), g.engine.Limits().MaxRequestBytes; size > limit {
		return refuse.Invalid("the request has %d bytes, but the limit is %d (MaxRequestBytes)", size, limit)
	}
	return nil
}

// finish, deferred, gives a call its status, and keeps a panic from ending the program.
func (g *gateway) finish(fullMethod string, began time.Time, err *error) {
	if fault := recover(); fault != nil {
		g.Logger.Error("a gRPC call panicked", "method", fullMethod, "fault", fault, "stack", string(debug.Stack()))
		*err = status.Error(codes.Internal, "the server failed; its log says why")
	}
	*err = statusOf(*err)
	code := status.Code(*err)
	if code == codes.Internal {
		g.Logger.Error("request failed", "method", fullMethod, "error", *err)
	}
	// Callers choose the names of methods that do not exist, so those are not counted.
	if method, ok := strings.CutPrefix(fullMethod, gatewayPrefix); ok && code != codes.Unimplemented {
		g.Observe(method, code.String(), time.Since(began))
	}
}
