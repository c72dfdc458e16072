//go:build !unix

package pgtest

import "syscall"

// Here the server runs as the present user, and only Close removes it.
type owner struct{}

func findOwner() (owner, error)                { return owner{}, nil }
func (owner) attributes() *syscall.SysProcAttr { return nil }
func (owner) take(string) error                { return nil }
func (*Server) startJanitor() error            { return nil }
