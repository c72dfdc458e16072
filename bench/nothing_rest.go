package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// relayRequest has the members of all three requests.
type relayRequest struct {
	Variables jsontext.Value `json:"variables"`
	Type      string         `json:"type"`
	Worker    string         `json:"worker"`
	Timeout   int64          `json:"timeout"`
	Max       int            `json:"maxJobsToActivate"`
}

const (
	instanceJSON = `{"processInstanceKey":"%d","processDefinitionKey":"%d","processDefinitionId":"` + processID + `","processDefinitionVersion":1,` +
		`"variables":%s,"tenantId":"<default>","tags":[],"businessId":null}`
	jobJSON = `{"jobKey":"%[1]d","type":"%[2]s","processInstanceKey":"%[1]d","rootProcessInstanceKey":"%[1]d","processDefinitionKey":"%[3]d",` +
		`"processDefinitionId":"` + processID + `","processDefinitionVersion":1,"elementId":"%[4]s","elementInstanceKey":"%[1]d","customHeaders":{},` +
		`"worker":"%[5]s","retries":3,"deadline":%[6]d,"tenantId":"<default>","kind":"BPMN_ELEMENT","listenerEventType":"UNSPECIFIED",` +
		`"tags":[],"userTask":null,"variables":%[7]s}`
)

func (r *relay) restHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v2/deployments", func(_ http.ResponseWriter, request *http.Request) { _, _ = io.Copy(io.Discard, request.Body) })
	mux.Handle("POST /v2/process-instances", answering(func(_ *http.Request, body relayRequest) ([]byte, error) {
		t, err := r.run(string(body.Variables))
		if err != nil {
			return nil, err
		}
		return fmt.Appendf(nil, instanceJSON, t.key, definitionKey, t.variables), nil
	}))
	mux.Handle("POST /v2/jobs/{key}/completion", answering(func(request *http.Request, body relayRequest) ([]byte, error) {
		key, _ := strconv.ParseInt(request.PathValue("key"), 10, 64) // on an error 0, which no job has
		return nil, r.complete(key, string(body.Variables))
	}))
	mux.Handle("POST /v2/jobs/activation", answering(func(request *http.Request, body relayRequest) ([]byte, error) {
		tokens := r.take(request.Context(), body.Type, body.Max)
		text := append(make([]byte, 0, 1024*len(tokens)), `{"jobs":[`...)
		for i, t := range tokens {
			if i > 0 {
				text = append(text, ',')
			}
			text = fmt.Appendf(text, jobJSON, t.key, body.Type, definitionKey, stepNames[t.step], body.Worker, deadline(body.Timeout), t.variables)
		}
		return append(text, "]}"...), nil
	}))
	return mux
}

// answering reads a request's JSON, and sends what answer gives; nil is no content.
func answering(answer func(*http.Request, relayRequest) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var body relayRequest
		var text []byte
		err := json.UnmarshalRead(request.Body, &body)
		if err == nil {
			text, err = answer(request, body)
		}
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		case text == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(text)))
			_, _ = w.Write(text) // the load generator reports a lost answer
		}
	}
}
