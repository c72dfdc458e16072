package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/engine"
)

type rest struct {
	url    string
	client *http.Client
	stop   func() error
}

func newREST(address string, stop func() error) *rest {
	const connections = 4000 // a server accepts a few more
	transport := &http.Transport{MaxConnsPerHost: connections, MaxIdleConnsPerHost: connections}
	return &rest{"http://" + address, &http.Client{Transport: transport}, stop}
}

// send makes a request; route is a method and a path.
func (r *rest) send(ctx context.Context, route, contentType string, body io.Reader) ([]byte, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, r.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		return nil, busyIf(bytes.Contains(answer, []byte(engine.ResourceExhausted)), fmt.Errorf("%s: %s", route, answer))
	}
	return answer, err
}

// call sends JSON, and reads the answer into result unless that is nil.
func (r *rest) call(ctx context.Context, route string, result any, format string, args ...any) error {
	answer, err := r.send(ctx, route, "application/json", bytes.NewReader(fmt.Appendf(nil, format, args...)))
	if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(answer, result)
}

func (r *rest) deploy(ctx context.Context, files []engine.Resource) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, file := range files {
		part, _ := form.CreateFormFile("resources", file.Name) // a buffer takes all
		_, _ = part.Write(file.Content)
	}
	closing := form.Close()
	_, err := r.send(ctx, "POST /v2/deployments", form.FormDataContentType(), &body)
	return errors.Join(closing, err)
}

func (r *rest) start(ctx context.Context, process, variables string) error {
	return r.call(ctx, "POST /v2/process-instances", nil, `{"processDefinitionId":%q,"variables":%s}`, process, variables)
}

func (r *rest) run(ctx context.Context, process, variables string) (string, error) {
	var result struct {
		Variables engine.Variables `json:"variables"`
	}
	err := r.call(ctx, "POST /v2/process-instances", &result,
		`{"processDefinitionId":%q,"variables":%s,"awaitCompletion":true,"requestTimeout":%d,"fetchVariables":["outcome"]}`,
		process, variables, awaitLimit.Milliseconds())
	return outcomeOf(result.Variables), err
}

func (r *rest) publish(ctx context.Context, name, correlationKey string) error {
	return r.call(ctx, "POST /v2/messages/publication", nil, `{"name":%q,"correlationKey":%q,"timeToLive":%d}`, name, correlationKey, timeToLive.Milliseconds())
}

func (r *rest) broadcast(ctx context.Context, signal string) error {
	return r.call(ctx, "POST /v2/signals/broadcast", nil, `{"signalName":%q}`, signal)
}

func (r *rest) receive(ctx context.Context, wanted engine.JobRequest, take func(job)) error {
	var answer struct {
		Jobs []struct {
			Key       int64            `json:"jobKey,string"`
			Variables engine.Variables `json:"variables"`
		} `json:"jobs"`
	}
	fetch, err := json.Marshal(wanted.Fetch)
	if err == nil {
		err = r.call(ctx, "POST /v2/jobs/activation", &answer, `{"type":%q,"worker":%q,"timeout":%d,"maxJobsToActivate":%d,"fetchVariable":%s,"requestTimeout":%d}`,
			wanted.Type, wanted.Worker, wanted.Timeout.Milliseconds(), wanted.Max, fetch, longPoll.Milliseconds())
	}
	for _, j := range answer.Jobs {
		take(job{engine.Key(j.Key), j.Variables})
	}
	return err
}

func (r *rest) complete(ctx context.Context, job engine.Key, variables string) error {
	return r.call(ctx, fmt.Sprintf("POST /v2/jobs/%d/completion", job), nil, `{"variables":%s}`, variables)
}

func (r *rest) giveUp(ctx context.Context, job engine.Key) error {
	return r.call(ctx, fmt.Sprintf("POST /v2/jobs/%d/failure", job), nil, `{"retries":0}`)
}

func (r *rest) search(ctx context.Context, state string) (int, error) {
	var answer struct {
		Page struct {
			Total int `json:"totalItems"`
		} `json:"page"`
	}
	err := r.call(ctx, "POST /v2/process-instances/search", &answer, `{"filter":{"state":%q}}`, state)
	return answer.Page.Total, err
}

func (r *rest) retryIncidents(ctx context.Context, process string) error {
	return r.call(ctx, "POST /belay/v1/batches", nil, `{"filter":{"processDefinitionId":%q},"action":"retry"}`, process)
}

func (r *rest) pinClock(ctx context.Context, at time.Time) error {
	return r.call(ctx, "PUT /v2/clock", nil, `{"timestamp":%d}`, at.UnixMilli())
}

var counters = regexp.MustCompile(`(?s)belay_instances_total\{event="completed"\} (\S+).*belay_jobs_total\{event="failed"\} (\S+)`)

func (r *rest) counts(ctx context.Context) (counts, error) {
	metrics, err := r.send(ctx, "GET /metrics", "", nil)
	found := counters.FindSubmatch(metrics)
	if found == nil {
		return counts{}, errors.Join(errors.New("the metrics lack the counters"), err)
	}
	completed, err := strconv.ParseFloat(string(found[1]), 64)
	failed, err2 := strconv.ParseFloat(string(found[2]), 64)
	return counts{int(completed), int(failed)}, errors.Join(err, err2)
}

func (r *rest) close() error {
	r.client.CloseIdleConnections()
	return r.stop()
}
