// Package api declares the values that go into package engine and come out of
// it: keys, variables, commands, jobs, history entries, queries and their
// results. It does no work, so every layer of Belay can use the same
// declarations. Package engine has aliases for those that most programs need.
package api
