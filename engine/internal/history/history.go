// Package history turns an instance's records into what people read: entries, with a sentence each.
package history

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/persistence"
)

// Replay shows visit the records of the root instance that a key belongs to, until it returns false.
func Replay(r persistence.Reader, key api.Key, visit func(state.Record) bool) error {
	root, err := r.RootOf(key)
	if err == nil {
		_, err = r.Replay(root, visit)
	}
	return err
}

// Read lists the entries of a process instance and of those that it called. It
// gives up to limit of those that keep chooses, which sees them before Describe.
func Read(r persistence.Reader, compiled *catalog.Compiled, instance api.Key, limit int, keep func(*api.Entry) bool) ([]api.Entry, error) {
	var entries []api.Entry
	number, inside, bytes := 0, map[api.Key]bool{}, 0
	err := Replay(r, instance, func(record state.Record) bool {
		if element, ok := record.Entity.(*state.Element); ok && element.Process != nil {
			inside[element.Key] = element.Key == instance || element.Scope != nil && inside[element.Scope.Instance.Key]
		}
		entry, shows := EntryOf(record)
		if !shows {
			return true
		}
		number++
		entry.Number = number
		if inside[entry.Instance] && keep(&entry) {
			if bytes += messageBytes(&entry); bytes > mostMessageBytes {
				shorten(&entry)
			}
			entries = append(entries, entry)
		}
		return len(entries) < limit
	})
	if err != nil {
		return nil, err
	}
	if !inside[instance] {
		return nil, refuse.NotFound("no process instance has the key %d", instance)
	}
	for i := range entries {
		definition, err := compiled.Process(r, entries[i].Definition)
		if err != nil {
			return nil, err
		}
		Describe(&entries[i], definition.Process)
	}
	return entries, nil
}

// Past mostMessageBytes in one answer, messages and reasons are brief.
const mostMessageBytes = 16 << 20

func messageBytes(entry *api.Entry) int {
	if entry.Failure == nil {
		return len(entry.Reason)
	}
	return len(entry.Reason) + len(entry.Failure.Message)
}

func shorten(entry *api.Entry) {
	if entry.Reason = excerpt.Brief(entry.Reason); entry.Failure != nil {
		failure := *entry.Failure
		failure.Message = excerpt.Brief(failure.Message)
		entry.Failure = &failure
	}
}

// TaskOutcome reads how the change with this number of a user task has ended, if it has.
func TaskOutcome(r persistence.Reader, key api.Key, change int) (decided bool, outcome, err error) {
	reason := ""
	err = Replay(r, key, func(record state.Record) bool {
		switch entity := record.Entity.(type) {
		case *state.Job:
			if entity.Denied {
				reason = entity.DeniedReason
			}
		case *state.UserTask:
			if entity.Key != key || entity.Changes < change {
				break
			}
			if entity.Changes > change || record.Intent == state.TaskCanceled {
				outcome = refuse.NotFound("user task %d was canceled while it waited for a listener", key)
			} else if record.Intent == state.TaskDenied {
				outcome = refuse.With(api.InvalidState, "a listener denied the change to user task %d: %s", key, reason)
			}
			decided = outcome != nil || record.Intent != state.TaskChanging
		}
		return !decided
	})
	return decided, outcome, err
}
