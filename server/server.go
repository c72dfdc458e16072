// Package server puts an engine on the network: Camunda's REST and gRPC APIs,
// Belay's own, health and metrics, behind one set of guards.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/server/internal/access"
	"github.com/belay-bpmn/belay/server/internal/signin"
)

// Server is a set of open listeners.
type Server struct {
	config Config
	log    *slog.Logger
	// gate is nil on a server without credentials, and provider without OIDC.
	gate     *access.Gate
	provider *signin.Provider
	watched  []*watched
	tls      *tls.Config
	// A listener that is turned off is nil.
	http, grpc, pprof *listener

	// webhooks is nil unless SetWebhooks has been called.
	webhooks http.Handler

	// These are set by Serve. draining ends when the server begins to shut down.
	engine   *engine.Engine
	metrics  *metrics
	draining context.Context
	desk     *signin.Desk
	// requests and answers bound the large ones that are in memory.
	requests, answers *room.Room

	probes singleflight.Group
}

// Listen checks a configuration and opens its addresses. Connections wait until Serve is called.
func Listen(config Config) (_ *Server, err error) {
	if config.HTTP == "" && config.GRPC == "" {
		return nil, errors.New("there is nothing to serve with both HTTP and gRPC turned off")
	}
	if err := cmp.Or(config.Limits.fill(), config.checkFormSites()); err != nil {
		return nil, err
	}
	s := &Server{config: config, log: cmp.Or(config.Logger, slog.Default())}
	if err := cmp.Or(s.openGate(), s.loadTLS()); err != nil {
		return nil, err
	}
	s.http, err = s.listen("http", config.HTTP)
	if err == nil {
		s.grpc, err = s.listen("grpc", config.GRPC)
	}
	if err == nil {
		s.pprof, err = s.listen("pprof", config.Pprof)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close closes the listeners of a server that will not serve. After Serve it does nothing.
func (s *Server) Close() {
	for _, l := range []*listener{s.http, s.grpc, s.pprof} {
		if l != nil {
			l.Close()
		}
	}
}

// URL is where HTTP is served, or empty if it is not.
func (s *Server) URL() string {
	switch {
	case s.http == nil:
		return ""
	case s.tls != nil:
		return "https://" + s.http.Addr().String()
	}
	return "http://" + s.http.Addr().String()
}

// GRPCAddress is the host and port of the gRPC gateway, or empty if it is turned off.
func (s *Server) GRPCAddress() string {
	if s.grpc == nil {
		return ""
	}
	return s.grpc.Addr().String()
}

// Serve answers requests until the context ends or a listener fails. It then
// drains the engine and lets requests finish; closing the engine is left to the caller.
func (s *Server) Serve(ctx context.Context, e *engine.Engine) error {
	group, draining := errgroup.WithContext(ctx)
	s.engine, s.metrics, s.draining = e, newMetrics(draining, e, s.log), draining
	// The wait for room counts as a part of the time for sending.
	memory, patience := e.Limits().MemoryBytes, s.config.Limits.TransferTimeout/2
	s.requests, s.answers = room.New(memory, patience), room.New(memory, patience)
	for _, files := range s.watched {
		go files.follow(draining, s.log)
	}
	if s.provider != nil {
		s.desk = signin.NewDesk(s.provider, e)
		go s.provider.Greet()
	}
	if s.grpc != nil {
		s.run(group, s.grpc, s.grpcService())
	}
	if s.pprof != nil {
		s.run(group, s.pprof, s.httpService(s.pprofHandler()))
	}
	if s.http != nil {
		s.run(group, s.http, s.httpService(s.httpHandler()))
	}
	<-draining.Done()
	s.log.Info("shutting down")
	e.Drain()
	return group.Wait()
}

// readyTimeout is how long the engine may take to answer and still count as ready.
const readyTimeout = 3 * time.Second

// isReady counts a server that sheds load as ready: taking it out would only move the load to others.
func (s *Server) isReady() bool {
	// Anybody may ask, so those who ask together share one place in the engine's queue.
	_, err, _ := s.probes.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(s.draining, readyTimeout)
		defer cancel()
		return nil, s.engine.Ping(ctx)
	})
	return s.draining.Err() == nil && (err == nil || engine.CodeOf(err) == engine.ResourceExhausted)
}
