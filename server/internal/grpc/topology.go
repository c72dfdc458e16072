package grpc

import (
	"context"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"

	"github.com/belay-bpmn/belay/server/internal/camunda"
)

// Topology describes the server as a cluster of one broker with one partition.
func (g *gateway) Topology(context.Context, *pb.TopologyRequest) (*pb.TopologyResponse, error) {
	broker := &pb.BrokerInfo{
		Host: g.Host, Port: int32(g.Port), Version: camunda.Version,
		Partitions: []*pb.Partition{{PartitionId: 1, Role: pb.Partition_LEADER, Health: pb.Partition_HEALTHY}},
	}
	return &pb.TopologyResponse{
		Brokers: []*pb.BrokerInfo{broker}, ClusterSize: 1, PartitionsCount: 1, ReplicationFactor: 1, GatewayVersion: camunda.Version,
	}, nil
}
