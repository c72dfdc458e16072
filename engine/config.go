package engine

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/alerts"
)

// Config configures an engine. The zero value runs in memory.
type Config struct {
	// Folder holds the embedded store, and is created if it is missing.
	Folder string
	// Database is a PostgreSQL URL, used instead of Folder. Any number of engines may share it.
	Database string
	// ControlledClock allows PinClock.
	ControlledClock bool
	// DefaultHandler is the id of the process that handles failures of diagrams which name none.
	DefaultHandler string
	// AlertWebhook is a URL to which events are posted, signed with AlertSecret if that is set.
	AlertWebhook, AlertSecret string
	// Retain is how long finished instances, batches and events are kept; 0 keeps them for ever.
	Retain time.Duration
	// Limits bounds what callers and instances may use. A zero field takes its default.
	Limits Limits
	// Tracer, if it is not nil, is given the spans of instances. Traces are passed on to workers with or without it.
	Tracer api.Tracer
	// Logger is slog.Default() if nil.
	Logger *slog.Logger
}

// complete fills in the defaults, and refuses what could never work.
func (c *Config) complete() error {
	c.Logger = cmp.Or(c.Logger, slog.Default())
	switch {
	case c.Folder != "" && c.Database != "":
		return errTwoStores
	case c.Retain < 0:
		return errors.New("the time to retain finished instances must not be negative")
	}
	return errors.Join(c.Limits.fill(), alerts.CheckURL(c.AlertWebhook))
}
