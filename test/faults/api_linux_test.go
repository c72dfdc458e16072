package faults

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/internal/client"
)

// api is the command line's client, and a way to send what that does not.
type api struct {
	*client.Client
	url  string
	http *http.Client
	// gateway is the gRPC API.
	gateway pb.GatewayClient
}

func newAPI(url string, gateway pb.GatewayClient) *api {
	transport := &http.Transport{MaxIdleConnsPerHost: 2 * (customerCount + workerCount), IdleConnTimeout: patience}
	return &api{client.New(client.Server{URL: url}), url, &http.Client{Transport: transport, Timeout: patience}, gateway}
}

func (a *api) send(ctx context.Context, method, path, idempotencyKey string, body client.Object, result any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, a.url+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if idempotencyKey != "" {
		// Go would send such a request again by itself, and the ledger would miss an attempt.
		request.Header["Idempotency-Key"], request.GetBody = []string{idempotencyKey}, nil
	}
	response, err := a.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	return client.ReadAnswer(response.StatusCode, text, result)
}
