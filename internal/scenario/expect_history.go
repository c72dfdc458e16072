package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// history is what has happened in an instance and in those that it called.
type history []engine.Entry

func onHistory(verify func(history) error) check {
	return func(r *run, name string) error {
		instance, err := r.instance(name)
		if err != nil {
			return err
		}
		entries, err := r.history(instance.Key)
		if err != nil {
			return err
		}
		return verify(entries)
	}
}

// elements lists the ids of the elements that have an entry of this type, in order.
func (h history) elements(t api.EntryType) (ids []string) {
	for _, entry := range h {
		if entry.Type == t && sandbox.IsStep(entry) {
			ids = append(ids, entry.ElementID)
		}
	}
	return ids
}

func (h history) path() []string { return h.elements(api.ElementActivated) }

func (h history) reached(id string) bool {
	return slices.ContainsFunc(h, func(entry engine.Entry) bool {
		element, flow := sandbox.Passed(entry)
		return id == element || id == flow
	})
}

// firstMissing gives the index of the first wanted item that does not follow the earlier ones, or -1.
func firstMissing(want, got []string, fits func(got, want string) bool) int {
	for i, item := range want {
		at := slices.IndexFunc(got, func(candidate string) bool { return fits(candidate, item) })
		if at < 0 {
			return i
		}
		got = got[at+1:]
	}
	return -1
}

func inOrder(verb string, want, got []string) error {
	switch i := firstMissing(want, got, func(a, b string) bool { return a == b }); i {
	case -1:
		return nil
	case 0:
		return differs(fmt.Sprintf("%s was not %s", want[i], verb), want, got)
	default:
		return differs(fmt.Sprintf("%s was not %s after %s", want[i], verb, want[i-1]), want, got)
	}
}

func sameList(what string, want, got []string) error {
	if slices.Equal(want, got) {
		return nil
	}
	return differs(what, want, got)
}

func expectPath(f *reader, n *node) check {
	want := f.names(n, sandbox.Element)
	return onHistory(func(h history) error { return sameList("the tokens took another path", want, h.path()) })
}

func expectOrder(f *reader, n *node) check {
	want := f.names(n, sandbox.Element)
	return onHistory(func(h history) error { return inOrder("reached", want, h.path()) })
}

func expectCompleted(f *reader, n *node) check {
	want := f.names(n, sandbox.Element)
	return onHistory(func(h history) error { return inOrder("completed", want, h.elements(api.ElementCompleted)) })
}

func expectTerminated(f *reader, n *node) check {
	want := f.names(n, sandbox.Element)
	return onHistory(func(h history) error {
		return sameItems("other elements were terminated", want, h.elements(api.ElementTerminated))
	})
}

func expectCompensated(f *reader, n *node) check {
	want := f.names(n, sandbox.Element)
	return onHistory(func(h history) error {
		var got []string
		for _, entry := range h {
			if entry.Type == api.ElementCompleted && entry.Undoes != "" {
				got = append(got, entry.Undoes)
			}
		}
		return sameList("other activities were undone, or in another order", want, got)
	})
}

func expectReached(f *reader, n *node) check {
	return expectEach(f.names(n, sandbox.ElementOrFlow), true, "expected %s to have been reached, but the path is %s")
}

func expectNever(f *reader, n *node) check {
	return expectEach(f.names(n, sandbox.ElementOrFlow), false, "expected %s never to be reached, but the path is %s")
}

func expectEach(ids []string, reached bool, complaint string) check {
	return onHistory(func(h history) error {
		if i := slices.IndexFunc(ids, func(id string) bool { return h.reached(id) != reached }); i >= 0 {
			return fmt.Errorf(complaint, ids[i], shown(h.path()))
		}
		return nil
	})
}

func expectCounts(f *reader, n *node) check {
	var ids []string
	want := map[string]int{}
	f.pairs(n, func(id, count *node) {
		ids, want[id.text] = append(ids, f.name(id, sandbox.Element)), orElse(f.number(count), 0)
	})
	return onHistory(func(h history) error {
		got := map[string]int{}
		for _, id := range h.path() {
			got[id]++
		}
		for _, id := range ids {
			if got[id] != want[id] {
				return fmt.Errorf("expected the count of %s to be %d, found %d", id, want[id], got[id])
			}
		}
		return nil
	})
}

func expectHistory(f *reader, n *node) check {
	want := f.texts(n)
	return onHistory(func(h history) error {
		sentences := make([]string, len(h))
		for i, entry := range h {
			sentences[i] = entry.Text
		}
		if i := firstMissing(want, sentences, strings.Contains); i >= 0 {
			return fmt.Errorf("expected the history to say %q at this point of the list, but it ends like this:\n  %s",
				want[i], strings.Join(sentences[max(0, len(sentences)-mostShown):], "\n  "))
		}
		return nil
	})
}
