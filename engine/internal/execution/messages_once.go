package execution

// publishedBefore is empty unless a message has had the same idempotency key.
func (t *Tx) publishedBefore(p *Publication) (earlier Receipt, err error) {
	if p.IdempotencyKey != "" {
		earlier.Message, earlier.Instance, err = t.Store.Published(p.IdempotencyKey, t.Now)
	}
	return earlier, err
}

func (t *Tx) rememberPublished(p *Publication, r Receipt) error {
	if p.IdempotencyKey == "" || p.MustBeTaken && r.Instance == 0 {
		return nil
	}
	return t.Store.RememberPublished(p.IdempotencyKey, r.Message, r.Instance, t.Now+idempotencyWindow.Milliseconds())
}
