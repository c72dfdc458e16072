package console_test

import (
	"net/http"
	"testing"
)

func TestAJobTypeIsPausedAndGivenABreaker(t *testing.T) {
	s := open(t)
	s.deployExample("trip-booking")
	instance := s.start("trip-booking", "{}")
	page := s.get(s.get("/jobs").link("reserve-flight")).shows("Backlog: 1 job", "Settings: none")
	s.post(page, "do", "set", "breakAfter", "1").status(http.StatusBadRequest).shows("one bad job")
	s.post(page, "do", "set", "breakAfter", "3", "breakFor", "soon").status(http.StatusBadRequest).shows("a duration such as 30s")
	s.post(page, "do", "set", "breakAfter", "3", "breakFor", "1m", "maxActive", "4").shows("The settings are saved", "4 at once, break after 3 for 1m0s")
	s.post(page, "do", "pause").shows("paused, 4 at once", "Resume")
	s.get("/jobs").shows("Paused")
	s.get("/instances/", instance).shows(`waits, because the job type "reserve-flight" is paused`)
	s.post(page, "do", "resume")
	s.get("/jobs").shows("Breaker closed").lacks("Paused")
	s.get("/jobs/type?type=io.camunda:http-json:1&host=api.example.com").shows("api.example.com", "as for all hosts")
}
