package rest

func readRecordings(s *testServer) {
	instance := s.start("claim", `{"amount":1,"claimId":"recorded"}`)
	page := s.call("POST /belay/v1/recordings/search", `{"instance":"`+instance+`"}`)
	page.want("recordings.#", "1", "recordings.0.root", instance)
	s.call("POST /belay/v1/recordings/search", `{"mentions":["no such id"]}`).want("recordings.#", "0")
	s.call("GET /belay/v1/recordings/files/"+page.at("definitions.0.file"), "")
	s.try("GET /belay/v1/recordings/files/7", "").wantProblem(404, "NOT_FOUND")
}
