package engine

import (
	"errors"

	"github.com/belay-bpmn/belay/engine/internal/webhook"
)

// checkBackground refuses the settings of work beside the loop that could never be done.
func (c Config) checkBackground() error {
	if c.Retain < 0 {
		return errors.New("the time to retain finished instances must not be negative")
	}
	return webhook.Check(c.AlertWebhook)
}

// startBackground starts the work beside the loop that the settings ask for.
func (e *Engine) startBackground() {
	if e.config.AlertWebhook != "" {
		e.helpers.Go(e.sendAlerts)
	}
	if e.config.Retain > 0 {
		e.helpers.Go(e.retain)
	}
}
