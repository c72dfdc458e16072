package state

// actorSet says who made the records that follow, up to the next one or the next command.
const actorSet Intent = 3

// Sign has the records from now on name somebody, or nobody, and returns whom they named before.
func (w *Writer) Sign(name string) (before string) {
	before, w.signer = w.signer, name
	return before
}

// Signer is whom a record would name now.
func (w *Writer) Signer() string { return w.signer }

// sign comes before each record, and stores only a change.
func (c *codec) sign(actor string) {
	if c.actor != actor {
		c.buf = append(c.buf, byte(actorSet))
		c.actor = c.string(actor)
	}
}
