package connectors_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/belay-bpmn/belay/connectors"
	"github.com/belay-bpmn/belay/engine"
)

func Example() {
	ctx := context.Background()
	e, err := engine.Open(ctx, engine.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()
	running, err := connectors.Start(e, connectors.Config{OpenWebhooks: []string{"shop"}})
	if err != nil {
		log.Fatal(err)
	}
	diagram, _ := os.ReadFile("../fixtures/examples/web-order/shop.bpmn")
	if _, err := e.Deploy(ctx, engine.Resource{Name: "shop.bpmn", Content: diagram}); err != nil {
		log.Fatal(err)
	}

	routes := http.NewServeMux()
	routes.Handle("/inbound/", running.Webhooks())

	answer := httptest.NewRecorder()
	routes.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/inbound/shop", strings.NewReader(`{"card": "expired"}`)))
	fmt.Println(answer.Code, answer.Body)
	// Output: 402 {"reason":"the card has expired"}
}
