package execution

import "github.com/belay-bpmn/belay/api"

// PublishedBefore finds the message that has had an idempotency key, and the instance that took it. Both are 0 if there is none.
func (t *Tx) PublishedBefore(idempotencyKey string) (message, first api.Key, err error) {
	if idempotencyKey == "" {
		return 0, 0, nil
	}
	return t.Store.Published(idempotencyKey, t.Now)
}

// RememberPublished remembers a message's idempotency key, unless that is empty.
func (t *Tx) RememberPublished(idempotencyKey string, message, first api.Key) error {
	if idempotencyKey == "" {
		return nil
	}
	return t.Store.RememberPublished(idempotencyKey, message, first, t.Now+idempotencyWindow.Milliseconds())
}
