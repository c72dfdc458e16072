// Package access decides who a caller is and what they may do.
package access

import "context"

// Caller is somebody whose credentials the server has accepted.
type Caller struct {
	Name     string
	ReadOnly bool
}

type callerKey struct{}

// WithCaller returns a context for a request that caller has made.
func WithCaller(ctx context.Context, caller *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// Actor returns the authenticated caller's name, or "" on a server without credentials.
func Actor(ctx context.Context) string {
	if caller, ok := ctx.Value(callerKey{}).(*Caller); ok {
		return caller.Name
	}
	return ""
}

// CanWrite reports whether the caller may change anything. On a server without credentials everybody may.
func CanWrite(ctx context.Context) bool {
	caller, ok := ctx.Value(callerKey{}).(*Caller)
	return !ok || !caller.ReadOnly
}
