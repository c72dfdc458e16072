package api

// Webhook is an element of a deployed process that is a webhook connector.
type Webhook struct {
	Definition Key
	ProcessID  string
	ElementID  string
	// Message is the name of the message that it publishes; empty for a none start event.
	Message string
	// IsLatest says that the definition is its process's latest version.
	IsLatest bool
}
