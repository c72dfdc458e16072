package rest

import "github.com/belay-bpmn/belay/internal/wire"

// Nearly every shape is made of these. Shapes that only this package needs lie beside their handlers.
type (
	key        = wire.Key
	optional   = wire.Optional
	tenant     = wire.Tenant
	millis     = wire.Millis
	date       = wire.Date
	referenced = wire.Referenced
)

var dateOf = wire.DateOf
