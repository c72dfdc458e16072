package rest

import "net/http"

func chooseAndRemoveAnIndex(s *testServer) {
	s.call("PUT /belay/v1/variable-indexes/a%2Fb", "")
	s.settle()
	s.call("GET /belay/v1/variable-indexes", "").want("items.0.name", "a/b", "items.0.state", "READY")
	s.call("DELETE /belay/v1/variable-indexes/a%2Fb", "")
	s.settle()
	s.try("DELETE /belay/v1/variable-indexes/a%2Fb", "").wantProblem(http.StatusNotFound, "NOT_FOUND", "no index")
}
