package load

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/wire"
)

// restProtocol uses fasthttp: net/http's client costs about as much as the server that it is to measure.
type restProtocol struct {
	server         Server
	workload       Workload
	http           *fasthttp.HostClient
	start, awaited []byte
}

func connectREST(ctx context.Context, server Server, w Workload) (protocol, error) {
	address, err := url.Parse(server.URL)
	if err != nil {
		return nil, err
	}
	p := &restProtocol{server: server, workload: w, http: &fasthttp.HostClient{
		Addr: fasthttp.AddMissingPort(address.Host, address.Scheme == "https"), IsTLS: address.Scheme == "https", TLSConfig: server.TLS,
		Name: workerName, MaxConns: math.MaxInt32, MaxIdleConnDuration: time.Minute, DisablePathNormalizing: true,
		Dial: func(address string) (net.Conn, error) {
			connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err == nil {
				context.AfterFunc(ctx, func() { connection.Close() }) // which is how a long poll is ended
			}
			return connection, err
		},
	}}
	creation := wire.Creation{ProcessID: w.ProcessID}
	if creation.Variables, err = engine.ParseVariables([]byte(w.Variables)); err != nil {
		return nil, err
	}
	if p.start, err = json.Marshal(creation); err != nil {
		return nil, err
	}
	creation.AwaitCompletion, creation.RequestTimeout = true, wire.MillisOf(awaitLimit)
	p.awaited, err = json.Marshal(creation)
	return p, err
}

func (p *restProtocol) deploy(ctx context.Context) error {
	return client.New(p.server).Deploy(ctx, p.workload.Resources, nil)
}

func (p *restProtocol) post(path string, body []byte, result any) error {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.SetRequestURI(p.server.URL + path)
	request.Header.SetMethod(http.MethodPost)
	request.Header.SetContentType("application/json")
	request.Header.Set("Accept", "application/json")
	if p.server.Authorization != "" {
		request.Header.Set("Authorization", p.server.Authorization)
	}
	request.SetBodyRaw(body)
	if err := p.http.Do(request, response); err != nil {
		return fmt.Errorf("POST %s: %w", path, err)
	}
	err := client.ReadAnswer(response.StatusCode(), response.Body(), result)
	if status := response.StatusCode(); status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		return fmt.Errorf("%w: %w", errBusy, err)
	}
	return err
}

func (p *restProtocol) create(_ context.Context, await bool) error {
	body := p.start
	if await {
		body = p.awaited
	}
	err := p.post("/v2/process-instances", body, nil)
	if err != nil && client.Status(err) == http.StatusGatewayTimeout {
		return errNotDone
	}
	return err
}

func (p *restProtocol) complete(_ context.Context, key int64, result string) error {
	err := p.post("/v2/jobs/"+strconv.FormatInt(key, 10)+"/completion", []byte(`{"variables":`+result+`}`), nil)
	if err != nil && client.Status(err) == http.StatusNotFound {
		return errGone
	}
	return err
}

func (p *restProtocol) receivers(jobType string, most int, take func(int64)) []func(context.Context) error {
	poll := func(ctx context.Context) error {
		request, err := json.Marshal(wire.JobActivation{
			Type: jobType, Worker: workerName, Timeout: wire.MillisOf(jobLock), Tenants: []wire.Tenant{{}}, Max: most, RequestTimeout: wire.MillisOf(longPoll),
		})
		for err == nil {
			var answer wire.Jobs[wire.JobKey]
			err = insist(ctx, func() error { return p.post("/v2/jobs/activation", request, &answer) })
			for _, job := range answer.Jobs {
				take(int64(job.Key))
			}
		}
		return fmt.Errorf("polling for jobs of type %q: %w", jobType, err)
	}
	return []func(context.Context) error{poll}
}
