package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belay-bpmn/belay/server/internal/grpc"
)

// service is a protocol's server.
type service struct {
	serve func(net.Listener) error
	// finish takes no more requests and waits for those under way; cut ends them.
	finish, cut func()
}

func (s *Server) run(group *errgroup.Group, l *listener, service service) {
	s.log.Info("listening", "api", l.api, "address", l.Addr().String(), "tls", s.tls != nil, "credentials", s.gate != nil)
	group.Go(func() error {
		err := service.serve(l)
		if s.draining.Err() != nil {
			return nil // it was told to stop
		}
		return fmt.Errorf("serving %s: %w", l.api, err)
	})
	group.Go(func() error {
		<-s.draining.Done()
		overdue := time.AfterFunc(s.config.Limits.ShutdownTimeout, func() {
			s.log.Warn("cutting connections that did not finish in time", "api", l.api)
			service.cut()
		})
		defer overdue.Stop()
		service.finish()
		return nil
	})
}

func (s *Server) grpcService() service {
	address, limits := s.grpc.Addr().(*net.TCPAddr), s.config.Limits
	server := grpc.NewServer(s.engine, grpc.Options{
		Gate: s.gate, TLS: s.tls, Host: address.IP.String(), Port: address.Port,
		HandshakeTimeout: limits.HeaderTimeout, IdleTimeout: limits.IdleTimeout, MaxHeaderBytes: limits.MaxHeaderBytes,
		Requests: s.requests, Answers: s.answers, TransferTimeout: limits.TransferTimeout, Disconnect: s.grpc.disconnect,
		Ready: s.isReady, Draining: s.draining.Done(), Logger: s.log,
		Observe: func(method, code string, took time.Duration) { s.observe("grpc", method, code, took) },
	})
	return service{serve: server.Serve, finish: server.GracefulStop, cut: server.Stop}
}

func (s *Server) httpService(handler http.Handler) service {
	limits := s.config.Limits
	// There is no WriteTimeout, which would end long polls; the listener bounds each write instead.
	// ReadTimeout stops counting once a request has been read.
	server := &http.Server{
		Handler: handler, TLSConfig: s.tls.Clone(), MaxHeaderBytes: limits.MaxHeaderBytes,
		ReadHeaderTimeout: limits.HeaderTimeout, ReadTimeout: limits.TransferTimeout, IdleTimeout: limits.IdleTimeout,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
	serve := server.Serve
	if s.tls != nil {
		serve = func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	patience, giveUp := context.WithCancel(context.Background())
	return service{
		serve:  serve,
		finish: func() { _ = server.Shutdown(patience) },
		cut: func() {
			server.Close()
			giveUp()
		},
	}
}
