package faults

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	values "github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

// story is what the history of one instance says.
type story struct {
	key     engine.Key
	process string
	// steps lists the tasks and catch events that completed, in order.
	steps []string
	// values lists the values that each variable has had.
	values      map[string][]string
	isCompleted bool
}

// audit reads every history from the store, which no node serves any more, and holds it against the ledger.
func (c *cluster) audit(instances []engine.Key) {
	config := c.store
	config.Logger = slog.New(slog.NewTextHandler(c.t.Output(), nil))
	e := must(engine.Open(c.t.Context(), config))(c.t)
	defer e.Close()
	shown, ticks, tickets := map[string]int{}, 0, map[string][]string{}
	transfers := map[string]int{}
	for _, key := range instances {
		history := must(e.History(c.t.Context(), key, engine.HistoryQuery{}))(c.t)
		s := readStory(history, shown)
		c.checkStory(s)
		c.checkEvents(history)
		switch s.process {
		case "ticks":
			ticks++
		case "transfer":
			transfers[s.values["account"][0]]++
		case "tickets":
			order := s.values["order"][0]
			tickets[order] = append(tickets[order], s.values["number"]...)
		}
	}
	if ticks != tickCount {
		c.find("the start timer fired %d times, not %d", ticks, tickCount)
	}
	for order, numbers := range tickets {
		// Keys do not rise with time across nodes.
		slices.Sort(numbers)
		if !slices.Equal(numbers, []string{"0", "1"}) {
			c.find("the tickets of %s started instances for %v", order, numbers)
		}
	}
	if c.books != nil {
		c.books.balance(transfers)
	}
	c.compare(shown)
	if c.overGRPC.Load() == 0 {
		c.find("no worker got a job over gRPC")
	}
	c.t.Logf("%d instances; requests: %s; workers took %d jobs over gRPC, dropped %d and answered %d twice",
		len(instances), c.summary(shown), c.overGRPC.Load(), c.vanished.Load(), c.repeated.Load())
}

// readStory also counts the tags that a history shows.
func readStory(history []engine.Entry, shown map[string]int) story {
	s := story{key: history[0].Instance, process: history[0].ProcessID, values: map[string][]string{}}
	for _, entry := range history {
		switch entry.Type {
		case values.VariableSet:
			value := strings.Trim(entry.Value, `"`)
			s.values[entry.Name] = append(s.values[entry.Name], value)
			if entry.Name == "tag" {
				shown[value]++
			}
		case values.JobActivated:
			shown[deliveryTag(entry.Key, entry.Holder)] = 1
		case values.JobFailed, values.JobErrorThrown:
			shown[entry.Failure.Message]++
		case values.ElementCompleted:
			s.isCompleted = s.isCompleted || entry.Element == s.key
			if !entry.IsWrapper && (entry.ElementKind == bpmn.ServiceTask || entry.ElementKind == bpmn.CatchEvent) {
				s.steps = append(s.steps, entry.ElementID)
			}
		}
	}
	return s
}

func (c *cluster) checkStory(s story) {
	want := map[string][]string{
		"saga":     {"reserve", "book", "pay"},
		"timers":   {"nap", "wake", "doze"},
		"letters":  {"first-letter", "second-letter"},
		"tickets":  {"serve"},
		"transfer": {"credit"},
		"parcels":  slices.Repeat([]string{"pack"}, parcelCount),
		"crowd":    slices.Repeat([]string{"listen"}, crowdCount),
	}[s.process]
	if slices.Contains(s.values["declines"], "true") {
		want = []string{"reserve", "book", "unbook", "unreserve"}
	}
	results := strings.ReplaceAll(fmt.Sprint(numbers(parcelCount)), " ", ",")
	switch {
	case !s.isCompleted:
		c.find("instance %d of %s has not finished; it has passed %v", s.key, s.process, s.steps)
	case !slices.Equal(s.steps, want):
		c.find("instance %d of %s has passed %v, not %v", s.key, s.process, s.steps, want)
	case s.process == "letters" && !slices.Equal(s.values["number"], []string{"0", "1"}):
		c.find("instance %d has got the letters %v", s.key, s.values["number"])
	case s.process == "parcels" && !slices.Contains(s.values["results"], results):
		c.find("instance %d has collected %v, not %s", s.key, s.values["results"], results)
	}
}

// checkEvents checks that each timer, message and signal that was awaited came once, and no timer early.
func (c *cluster) checkEvents(history []engine.Entry) {
	awaited := map[engine.Key]engine.Entry{}
	for _, entry := range history {
		switch wait, isAwaited := awaited[entry.Element]; {
		case entry.Type == values.EventAwaited:
			awaited[entry.Element] = entry
		case entry.Type != values.EventTriggered:
		case !isAwaited:
			c.find("instance %d: %s came again, or without being awaited", entry.Instance, entry.EventID)
		case entry.At.Before(wait.Until):
			c.find("instance %d: %s came at %v, before %v", entry.Instance, entry.EventID, entry.At, wait.Until)
		default:
			delete(awaited, entry.Element)
		}
	}
	for _, wait := range awaited {
		c.find("instance %d: %s never came", wait.Instance, wait.EventID)
	}
}
