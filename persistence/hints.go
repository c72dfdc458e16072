package persistence

import "context"

// Nodes that share a database tell each other of new work by notifications.
// These are only hints: any may be lost, so every node also looks for itself.

const hintChannel = "belay_hints"

// MaxHintBytes is what one notification can carry.
const MaxHintBytes = 7900

// Hint sends a hint to all nodes, this one included. It is no part of a
// transaction, since a notification inside one makes commits take turns.
func (s *Store) Hint(ctx context.Context, hint string) error {
	if s.seams.Hints != nil {
		s.seams.Hints.Send(hint)
		return nil
	}
	_, err := s.db.SQL.ExecContext(ctx, `SELECT pg_notify($1, $2), set_config('synchronous_commit', 'off', true)`, hintChannel, hint)
	return err
}

// Listen passes on hints until the context ends. An empty one means that some may have been missed.
func (s *Store) Listen(ctx context.Context, heard func(hint string)) {
	if s.seams.Hints != nil {
		s.seams.Hints.Listen(ctx, heard)
		return
	}
	s.db.Listen(ctx, hintChannel, heard)
}
