// Package access decides who a caller is and what they may do.
//
// Every route names its Need where it is declared. The Gate says who is
// calling, and Authorize, which HTTP and gRPC share, compares the two.
package access

import (
	"context"

	"github.com/belay-bpmn/belay/engine"
)

// Caller is somebody whose credentials the server has accepted.
type Caller struct {
	Name   string
	Roles  Roles
	Groups []string
	// HasSession is set for a person who has signed in through a provider, and so can sign out.
	HasSession bool
}

type callerKey struct{}

// WithCaller returns a context for a request that caller has made. The engine takes the actor from it.
func WithCaller(ctx context.Context, caller *Caller) context.Context {
	return context.WithValue(engine.WithActor(ctx, caller.Name), callerKey{}, caller)
}

// CallerOf is nil on a server without credentials, and on a Public route.
func CallerOf(ctx context.Context) *Caller {
	caller, _ := ctx.Value(callerKey{}).(*Caller)
	return caller
}

// Actor returns the authenticated caller's name, or "" on a server without credentials.
func Actor(ctx context.Context) string {
	if caller := CallerOf(ctx); caller != nil {
		return caller.Name
	}
	return ""
}

// Groups returns the groups that the caller is in.
func Groups(ctx context.Context) []string {
	if caller := CallerOf(ctx); caller != nil {
		return caller.Groups
	}
	return nil
}

// May reports whether the caller meets a need. On a server without credentials everybody does.
func May(ctx context.Context, need Need) bool {
	caller := CallerOf(ctx)
	return caller == nil || caller.may(need)
}
