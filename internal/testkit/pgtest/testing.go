package pgtest

import (
	"errors"
	"sync"
	"testing"
)

var shared = sync.OnceValues(Start)

// Database returns the URL of an empty database, on a server that all tests of
// the program share. It skips the test if PostgreSQL is not installed.
func Database(tb testing.TB) string {
	tb.Helper()
	server, err := shared()
	check(tb, err)
	address, err := server.NewDatabase()
	check(tb, err)
	return address
}

// Private starts a server for one test, which may stop and restart it. It skips
// the test if PostgreSQL is not installed.
func Private(tb testing.TB) *Server {
	tb.Helper()
	return PrivateIn(tb, "")
}

// PrivateIn is Private with the data below a folder, which any user must be able to enter.
func PrivateIn(tb testing.TB, parent string) *Server {
	tb.Helper()
	server, err := startIn(parent, false)
	check(tb, err)
	tb.Cleanup(func() { check(tb, server.Close()) })
	return server
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if errors.Is(err, ErrNotInstalled) {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
}
