// Package simulation runs whole engines, with clients and faults, so that one
// seed fixes all that happens. A longer run than the usual few seeds:
//
//	go test ./test/simulation -run 'TestSQLite$' -v -timeout 1h -faults 100000
//
// The engines are real, and are used through their public API. Time is that of
// testing/synctest. Each goroutine stops at a point of package seam before it
// affects others, and the scheduler lets one go at a time. Only the goroutine
// whose turn it is may throw the dice or touch the world.
//
// Clients note in a ledger what they were told of each command. At the end the
// faults stop, and the ledger is compared with the facts that the store shows.
//
// To add a command, give it a line in operations, and a function that sends it
// with ask or tell and names the fact that it leaves with expect. If no fact
// shows it yet, add one in facts_test.go. Background work is turned on
// in newWorld. Its context needs a name from seam.Named, and unless it goes through
// the loop it must pause before each thing that others can notice. If it does not,
// TestASeedGivesTheSameHistory fails; -faults has that try more seeds.
package simulation
