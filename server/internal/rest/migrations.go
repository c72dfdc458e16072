package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// This file has the migrations of /belay/v1. Those of /v2, which map nothing by themselves, are in modification.go.

func (a *service) readMigration(c echo.Context) (engine.Migration, error) {
	var r wire.Migration
	err := a.read(c, &r)
	return engine.Migration{
		Filter: batchFilterOf(r.Filter), ToVersion: r.ToVersion, Mapping: r.Mapping, RenewJobs: r.RenewJobs, Counted: r.Counted,
		Actor: access.Actor(c.Request().Context()),
	}, err
}

func (a *service) previewMigration(c echo.Context) error {
	m, err := a.readMigration(c)
	if err != nil {
		return err
	}
	p, err := a.engine.PreviewMigration(c.Request().Context(), m)
	if err != nil {
		return err
	}
	return reply(c, wire.MigrationPreview{
		Definition: key(p.Definition), Version: p.Version, Running: p.Running, CanMove: p.CanMove,
		Obstacles: convert(p.Obstacles, findingsOf), Caveats: convert(p.Caveats, findingsOf), Counted: p.Counted,
	})
}

func findingsOf(f api.Findings) wire.Findings {
	return wire.Findings{Kind: f.Kind, ElementID: f.ElementID, Text: f.Text, Instances: f.Instances, Example: key(f.Example)}
}

func (a *service) startMigration(c echo.Context) error {
	m, err := a.readMigration(c)
	if err != nil {
		return err
	}
	started, err := a.engine.StartMigration(c.Request().Context(), m)
	if err != nil {
		return err
	}
	return reply(c, batchOf(started))
}
