package rest

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestAnExportEndsWithItsCursor(t *testing.T) {
	s := newServer(t)
	s.upload([3]string{"resources", "p.bpmn", string(et.Process("p").Content)}).succeeded()
	first, second := s.start("p", `{"n":1.50}`), s.start("p", "{}")
	export := func(query, want string) (cursor string) {
		t.Helper()
		body := string(s.call("GET /belay/v1/export?"+query, "").body)
		found := regexp.MustCompile(`^\{"processInstanceKey":"` + want + `.*\n(?:\{"done":1,"total":2\}\n)?\{"done":1,"total":\d,"end":true,"cursor":"(.+)"\}\n$`).FindStringSubmatch(body)
		if found == nil || !strings.Contains(body, `"cursor":"`+found[1]+`"}`+"\n{") {
			t.Fatalf("%s gave\n%s", query, body)
		}
		return found[1]
	}
	export("skipExpired=true&after="+export("limit=1", first+`.*"variables":\{"n":1.50\}`), second)
	s.try("GET /belay/v1/export?after=x", "").wantProblem(http.StatusBadRequest, "INVALID_ARGUMENT", "not a cursor")
	s.try("GET /belay/v1/export?skipExpired=1", "").wantProblem(http.StatusBadRequest, "INVALID_ARGUMENT", "skipExpired")
	s.try("GET /belay/v1/export?processDefinitionId=q", "").wantProblem(http.StatusNotFound, "NOT_FOUND", "no process")
}
