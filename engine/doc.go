// Package engine runs BPMN processes durably. It is the whole of Belay as a Go
// library; the servers and the command line are thin layers on it.
//
// Every method is safe for concurrent use. One that changes something returns
// only once the change is synced to disk. If it returns an *Error with any code
// but Internal and DeadlineExceeded, nothing has changed; see [CodeOf].
//
// # Running processes
//
// [Open] an engine on a folder, on PostgreSQL or in memory, and [Engine.Deploy]
// diagrams. [Engine.Start] creates an instance, [Engine.Await] waits for its
// result, and [Engine.Run] does both. [Engine.Publish] sends a message, and
// [Engine.Broadcast] a signal.
//
// # Doing work
//
// [Handle] has a Go function do the jobs of a type. Below it are
// [Engine.ActivateJobs] and [Engine.StreamJobs], whose jobs are answered with a
// [Command]. [VariablesOf] and [DecodeVariables] convert between Go values and
// [Variables].
//
// # Changing an instance
//
// [Engine.Do] applies a [Command] to one instance, and [Engine.StartBatch] to
// all that match a filter. [Engine.Remedies] lists what an element would accept.
//
// # Looking
//
// [Engine.Position] shows where an instance waits, and [Engine.History] what it
// has done. The Search methods take a [Query], and [Engine.FollowEvents] follows
// failures and incidents as they happen.
//
// # Stores and tests
//
// [Backup], [Copy] and [Verify] work on a store from outside, and [Check] on
// files. With Config.ControlledClock, [Engine.PinClock] moves time.
//
// # Values
//
// Commands, jobs, history entries, queries and their results are declared in
// [github.com/belay-bpmn/belay/api]. The engine copies what it is given, and what
// it returns is the caller's own. A limit of 0 means that the caller sets none:
// the method gives all that there is, or as much as it says it gives at once.
package engine
