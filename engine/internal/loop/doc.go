// Package loop is the commit loop: the one goroutine that changes anything.
//
// # Who owns what
//
// The loop's goroutine owns, and nothing else may touch: the store's transaction
// and cache, and so every instance's state; the execution.Node with its catalog,
// interpreter and due times; and the dispatch.Dispatcher. Other goroutines reach
// these only by a request, whose function the loop calls with an execution.Tx.
// Such a function must be quick, keep nothing of what it sees, and bear being
// called again, since a transaction may be redone.
//
// Shared with other goroutines, each behind a lock of its own, are: the queue, the
// inbox of a dispatch.Worker, catalog.Compiled (whose contents never change),
// waiters.Set, peers.Peers and counters.Counters. [Loop.Read] has connections of
// its own, and sees only what is committed.
//
// Alerts, retention and handlers run beside the loop, as callers like any other.
//
// So do errands, which load a large instance, take a heavy step, apply a bulky command (a caller's or
// the inbox's), migrate a large instance, store a large snapshot or compile a large definition. For an instance, the loop writes all of it,
// commits, and gives its state away. Until the errand brings it
// back, requests for that instance are held and due work passes it over. The step's
// records count only if the stored instance is still as it was taken.
//
// # What becomes durable when
//
// Each round is one transaction:
//
//  1. write what the store has put off, while callers read the last round's replies;
//  2. run the requests that have arrived meanwhile, each with the first of what it causes;
//  3. do a bounded share of what is due: timers, left-over steps, follow-ups;
//  4. lock ready jobs for the workers that wait;
//  5. store the unfinished follow-ups, take instances for errands, and last store the events;
//  6. commit, which syncs;
//  7. only now let anything out: counts, ends of instances, log lines, hints and errands,
//     then jobs, then replies.
//
// So nobody hears of what a crash could take back. There is no timer to fill a
// round: the longer a commit takes, the more requests share the next. A long round
// is followed by a brief one, with only small requests and the timers that are just due. Once costly
// requests have filled a round, more like them are held over, and others pass them (execution/bursts.go).
//
// Whatever goes wrong, the round is rolled back and all that the loop keeps in memory
// is forgotten. It is then redone without the request or the stored work at fault,
// if there is one. A panic is such an error, wherever it happens.
package loop
