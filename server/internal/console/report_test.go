package console_test

import (
	"html"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// bookTrips has two trips booked, one of them after a retry, one declined, one canceled by a person, and one stuck.
func (s *site) bookTrips() {
	do := func(command engine.Command) { s.check(s.Engine.Do(s.t.Context(), command)) }
	s.deployExample("trip-booking")
	for i := range 3 {
		s.start("trip-booking", "{}")
		if i == 0 {
			do(engine.FailJob{Job: s.take("reserve-flight", 1)[0].Key, Retries: 1})
		}
		if s.complete("reserve-flight", "reserve-hotel", "reserve-car"); i < 2 {
			s.complete("charge-card")
		}
	}
	do(engine.ThrowError{Job: s.take("charge-card", 1)[0].Key, Code: "PAYMENT_DECLINED"})
	s.complete("cancel-car", "cancel-hotel", "cancel-flight")
	do(engine.Cancel{Instance: s.start("trip-booking", "{}")})
	s.start("trip-booking", "{}")
	s.complete("reserve-flight")
	s.fail("reserve-hotel", "no rooms")
}

func (s *site) followFigures(report response, atLeast int) {
	links := regexp.MustCompile(`<a href="([^"]*)#instances">([^<]*)</a>`).FindAllStringSubmatch(report.html, -1)
	if len(links) < atLeast {
		s.t.Fatalf("only %d figures are links", len(links))
	}
	for _, link := range links {
		// No instance passes an element twice, so a count is that of its instances. A time has at least one.
		listed := strings.Count(s.get(html.UnescapeString(link[1])).html, `<tr id="instance-`)
		if want, err := strconv.Atoi(link[2]); err == nil && listed != want || listed == 0 {
			s.t.Errorf("%q leads to %d instances, at %s", link[2], listed, link[1])
		}
	}
}

func TestTheFiguresOfAVersionLeadToInstancesThatHaveLeftIt(t *testing.T) {
	onEachStore(t, func(t *testing.T, config engine.Config) {
		s := openOn(t, config)
		et.Must(s.Engine.Deploy(t.Context(), et.Process("p", et.Task("a"), et.Task("b"))))(t)
		moved := s.start("p", "{}")
		s.check(s.Engine.Do(t.Context(), engine.FailJob{Job: s.take("a", 1)[0].Key, Retries: 1}))
		s.complete("a")
		second := et.Must(s.Engine.Deploy(t.Context(), et.Process("p", et.Task("a"), et.Task("b"), et.Task("c"))))(t).Definitions[0].Key
		s.check(s.Engine.Do(t.Context(), engine.Migrate{Instance: moved, Definition: second, Automatic: true}))
		s.complete("b", "c")
		s.start("p", "{}")
		s.complete("a")
		s.followFigures(s.get("/processes/p/report?version=1"), 10)
		s.followFigures(s.get("/processes/p/report?version=2"), 20)
	})
}

func TestEachFigureOfAReportLeadsToItsInstances(t *testing.T) {
	onEachStore(t, func(t *testing.T, config engine.Config) {
		s := openOn(t, config)
		s.bookTrips()
		report := s.get(s.get("/processes/trip-booking").link("Report"))
		report.shows("Started 5 Completed 3 Terminated 1 Incidents 1", "Trip booked 2 50%", "Trip cancelled 1 25%", "No end event terminated 1 25%")
		s.followFigures(report, 60)
		heat := s.get(report.link("Compensations"))
		undone := s.get(heat.match(`<a href="([^"#]*in=reserve-hotel[^"#]*)[^>]*aria-label`))
		undone.shows("with a compensation at Reserve hotel", "Completed Trip cancelled")
		s.get(undone.match(`class="strong nowrap" href="([^"]*)"`)).shows("Ended at Trip cancelled")

		s.get("/processes/trip-booking/report?to=2020-01-01T00:00").shows("Nothing happened in this period")
		s.send(http.MethodGet, "/processes/trip-booking/report?from=soon", "", nil).status(http.StatusBadRequest).shows("is not a time")
		s.send(http.MethodGet, "/processes/trip-booking?slower=much", "", nil).status(http.StatusBadRequest).shows("whole number")
	})
}
