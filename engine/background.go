package engine

// checkBackground refuses the settings of work beside the loop that could never be done.
func (c Config) checkBackground() error {
	return checkWebhook(c.AlertWebhook)
}

// startBackground starts the work beside the loop that the settings ask for.
func (e *Engine) startBackground() {
	if e.config.AlertWebhook != "" {
		e.helpers.Go(e.sendAlerts)
	}
}
