// Package neighbours checks that no instance, request or diagram hurts another.
//
// Each case runs on a belay serve of its own, on each database, which is killed if it
// passes the default memory budget or takes too long. Beside the case run a trivial
// command, a timer and /readyz. The tests use small sizes and assert outcomes. The
// benchmark uses full sizes and default limits, and prints the table for docs/guarantees.md:
//
//	go test ./test/neighbours -run '^$' -bench Neighbours/SQLite -benchtime 1x -timeout 30m
//
// To add a case, add an entry to a list in one of the files cases_*. Its function
// gets a trial, whose methods fail the case on any error.
package neighbours
