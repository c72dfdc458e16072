package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestAMigrationDoesWhatItsPageHasPreviewed(t *testing.T) {
	s := open(t)
	s.Deploy(t, "parcel", "pack")
	s.start("parcel", "{}")
	s.get("/processes/parcel").lacks("Migrate")
	s.get("/processes/parcel/migrate").shows("No instance runs another version")
	s.Deploy(t, "parcel", "wrap")
	s.get("/processes/parcel/migrate").shows("0 of 1 instance can move", "has no place in version 2").lacks("to v2")
	s.send(http.MethodGet, "/processes/parcel/migrate?from=1&to=9", "", nil).status(http.StatusNotFound)
	s.send(http.MethodGet, "/processes/parcel/migrate?map.pack=warp", "", nil).status(http.StatusBadRequest).shows("wrap")

	page := s.get("/processes/parcel/migrate?map.pack=wrap").shows("1 of 1 instance can move", "gets a job")
	page = s.get(page.link("Keep the old ones")).shows("keeps its job")
	s.post(page, "do", "migrate").status(http.StatusBadRequest).shows("confirm the preview first")
	s.Deploy(t, "parcel", "wrap", "post")
	s.post(page, "do", "migrate", "counted", page.field("counted")).shows("version 1, to move to version 2")
	s.check(s.Engine.Settle(t.Context()))
	servertest.Equal(t, "the job's element", s.take("pack", 1)[0].ElementID, "wrap")
}

func TestATokenIsMovedOnlyAsItWasSeen(t *testing.T) {
	s := open(t)
	s.Deploy(t, "parcel", "pack", "post")
	instance := s.start("parcel", "{}")
	s.send(http.MethodGet, fmt.Sprint("/elements/", instance, "/move"), "", nil).status(http.StatusBadRequest)
	move := s.get("/instances/", instance).link("Move…")
	s.get(move + "?to=start").shows("No element is chosen")
	page := s.get(move + "?to=post").shows("waits for a worker")
	s.take("pack", 1)
	page = s.post(page, "do", "move", "standing", page.field("standing")).status(http.StatusConflict).shows("with the worker")
	s.post(page, "do", "move", "standing", page.field("standing")).shows("The token has been moved")
	servertest.Equal(t, "the jobs at its new place", len(s.take("post", 9)), 1)
}
