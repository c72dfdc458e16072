package grpc

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

// health reports whether the engine takes commands.
type health struct {
	healthpb.UnimplementedHealthServer
	gateway *gateway
}

func (h health) statusOf(service string) healthpb.HealthCheckResponse_ServingStatus {
	switch {
	case service != "" && service != strings.Trim(gatewayPrefix, "/"):
		return healthpb.HealthCheckResponse_SERVICE_UNKNOWN
	case h.gateway.Ready():
		return healthpb.HealthCheckResponse_SERVING
	}
	return healthpb.HealthCheckResponse_NOT_SERVING
}

func (h health) Check(_ context.Context, request *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	now := h.statusOf(request.Service)
	if now == healthpb.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Error(codes.NotFound, "there is no such service")
	}
	return &healthpb.HealthCheckResponse{Status: now}, nil
}

func (h health) Watch(request *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	for last := healthpb.HealthCheckResponse_UNKNOWN; ; {
		if now := h.statusOf(request.Service); now != last {
			if err := stream.Send(&healthpb.HealthCheckResponse{Status: now}); err != nil {
				return err
			}
			last = now
		}
		select {
		case <-time.After(time.Second):
		case <-stream.Context().Done():
			return nil
		case <-h.gateway.Draining:
			return stream.Send(&healthpb.HealthCheckResponse{Status: healthpb.HealthCheckResponse_NOT_SERVING})
		}
	}
}
