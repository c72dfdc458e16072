package scenario

import (
	"net/http"

	"github.com/belay-bpmn/belay/connectors"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

func readRespond(f *fields, subject *node) action {
	s, status := f.selector(subject, sandbox.Work), f.get("status")
	response := connectors.Response{Status: orElse(f.number(status), http.StatusOK), Header: http.Header{}}
	if response.Status < 200 || response.Status > 599 {
		f.fail(status, "expected a status from 200 to 599")
	}
	f.pairs(f.get("headers"), func(name, value *node) { response.Header.Add(name.text, f.text(value)) })
	if body := f.get("body"); body != nil && body.kind == scalarNode {
		response.Body = []byte(body.text)
	} else if body != nil {
		response.Body = body.appendJSON(nil)
	}
	return func(r *run) error {
		token, err := r.job(s)
		if err != nil {
			return err
		}
		answer, err := connectors.Answer(r.ctx, r.engine, token.Job.Key, response)
		if err != nil {
			return err
		}
		return r.engine.Begin(r.ctx, answer)
	}
}
