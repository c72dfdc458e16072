package rest

import (
	"net"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/server/internal/camunda"
)

type topology struct {
	Brokers               []broker `json:"brokers"`
	ClusterID             optional `json:"clusterId"`
	ClusterSize           int      `json:"clusterSize"`
	PartitionsCount       int      `json:"partitionsCount"`
	ReplicationFactor     int      `json:"replicationFactor"`
	GatewayVersion        string   `json:"gatewayVersion"`
	LastCompletedChangeID string   `json:"lastCompletedChangeId"`
}

type broker struct {
	NodeID     int         `json:"nodeId"`
	BrokerID   string      `json:"brokerId"`
	Host       string      `json:"host"`
	Port       int         `json:"port"`
	Version    string      `json:"version"`
	Partitions []partition `json:"partitions"`
}

type partition struct {
	PartitionID int    `json:"partitionId"`
	Role        string `json:"role"`
	Health      string `json:"health"`
	State       string `json:"state"`
}

// onlyPartition is the id under which Belay shows itself as a cluster of one.
const onlyPartition = 1

func (a *service) topology(c echo.Context) error {
	self := broker{BrokerID: "0", Host: c.Request().Host, Version: camunda.Version, Partitions: []partition{{onlyPartition, "leader", "healthy", "active"}}}
	if host, port, err := net.SplitHostPort(self.Host); err == nil {
		self.Host = host
		self.Port, _ = strconv.Atoi(port)
	}
	if a.engine.Ping(c.Request().Context()) != nil {
		self.Partitions[0].Health = "unhealthy"
	}
	return reply(c, topology{
		Brokers: []broker{self}, ClusterSize: 1, PartitionsCount: 1, ReplicationFactor: 1,
		GatewayVersion: camunda.Version, LastCompletedChangeID: "-1",
	})
}

func (a *service) status(c echo.Context) error {
	return replyNothing(c, a.engine.Ping(c.Request().Context()))
}
