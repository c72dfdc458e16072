package execution

import "context"

type actorKey struct{}

// WithActor names who gives the commands that are sent with the context.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

// ActAs names who gives the commands that follow, and returns the name before.
// Work that is put off must keep the name, and call ActAs again.
func (t *Tx) ActAs(actor string) (before string) { return t.node.interpreter.SetActor(actor) }

// Actor is who gives the commands now, or empty for the engine itself.
func (t *Tx) Actor() string { return t.node.interpreter.Actor() }

// ServeFor is Serve in the name of the actor that a context carries.
func (t *Tx) ServeFor(ctx context.Context, request func(*Tx) error) error {
	actor, _ := ctx.Value(actorKey{}).(string)
	defer t.ActAs(t.ActAs(actor))
	return t.Serve(request)
}

// LogDeed tells of a named actor's change that no history shows, once it is committed.
func (t *Tx) LogDeed(what string, facts ...any) {
	if actor := t.Actor(); actor != "" {
		t.AfterCommit(func() { t.node.Log.Info(what, append(facts, "actor", actor)...) })
	}
}
