package main

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const connectorsManual = "../../docs/connectors.md"

func TestTheConnectorExampleWithoutAServer(t *testing.T) {
	example := regexp.MustCompile("(?s)```console\n\\$ belay (.*?)\n(.*?)```").FindStringSubmatch(readPage(t, connectorsManual))
	t.Chdir("../..")
	if output, status := runOnFiles(t, shellWords(example[1])...); status != 0 || output != example[2] {
		t.Fatalf("status %d, and the output:\n%s", status, output)
	}
}

func TestTheConnectorExampleOnAServer(t *testing.T) {
	// The server calls itself, so its address must be known before it starts.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	page := strings.ReplaceAll(readPage(t, connectorsManual), "127.0.0.1:8080", address)
	command := regexp.MustCompile(`(?m)^(\S+) belay serve (.*)`).FindStringSubmatch(page)
	server := startServeProcess(t, command[1:2], append(shellWords(command[2]), "--http", address)...)
	defer server.terminate()
	server.expectAnswersIn(page)
}

func TestWhoMayCallAWebhook(t *testing.T) {
	const secret = "a-secret-of-some-length"
	credentials := []string{"BELAY_CREDENTIALS=write:ann:" + secret}
	for want, flags := range map[int][]string{
		http.StatusNotFound: nil, http.StatusForbidden: {"--connectors"}, http.StatusOK: {"--connectors", "--open-webhooks", "shop"},
	} {
		server := startServeProcess(t, credentials, flags...)
		t.Setenv("BELAY_CREDENTIALS", "ann:"+secret)
		output, status := runOnFiles(t, "deploy", "--server", server.url, "../../fixtures/examples/web-order/shop.bpmn")
		if status != 0 || strings.Contains(output, "--connectors") != (flags == nil) {
			t.Errorf("with %v, deploying gave %d and %s", flags, status, output)
		}
		answer, err := http.Post(server.url+"/inbound/shop", "application/json", strings.NewReader("{}"))
		if err != nil {
			t.Fatal(err)
		}
		if answer.Body.Close(); answer.StatusCode != want {
			t.Errorf("with %v: got %d, want %d", flags, answer.StatusCode, want)
		}
		server.terminate()
	}
}

func TestCheckNamesTheConnectorsFlag(t *testing.T) {
	const folder = "../../fixtures/examples/web-order"
	if output, status := runOnFiles(t, "check", folder); status != 0 || strings.Count(output, "belay serve --connectors") != 5 {
		t.Errorf("got %d and %s", status, output)
	}
	if output, status := runOnFiles(t, "check", "--connectors", "--strict", folder); status != 0 {
		t.Errorf("got %d and %s", status, output)
	}
}

func TestCheckFindsWebhooksThatClash(t *testing.T) {
	const original = "../../fixtures/examples/web-order/web-order.bpmn"
	diagram, err := os.ReadFile(original)
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]int{`"web-order"`: 0, `"other"`: 1} {
		other := filepath.Join(t.TempDir(), "other.bpmn")
		if err := os.WriteFile(other, []byte(strings.ReplaceAll(string(diagram), `"web-order"`, id)), 0o600); err != nil {
			t.Fatal(err)
		}
		output, status := runOnFiles(t, "check", "--connectors", original, other)
		if status != want || strings.Count(output, "(order-received): is a webhook at /inbound/orders, which the process") != want {
			t.Errorf("with the id %s, got %d and %s", id, status, output)
		}
	}
}
