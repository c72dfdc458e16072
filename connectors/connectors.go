// Package connectors runs Camunda's REST, webhook and send-message connectors on an
// engine, so that diagrams made with their element templates need no worker.
//
// It uses only the engine's public API. docs/connectors.md describes what a diagram can do.
package connectors

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/diagrams"
	"github.com/belay-bpmn/belay/connectors/internal/egress"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/rest"
	"github.com/belay-bpmn/belay/connectors/internal/secrets"
	"github.com/belay-bpmn/belay/connectors/internal/webhook"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/room"
)

// Config configures the connectors. With the zero value, calls go to public addresses
// only, secrets come from BELAY_SECRET_<NAME>, and every webhook needs authentication.
type Config struct {
	// Allow lists what may be called besides public addresses: a host such as billing.internal
	// or *.svc.cluster.local, an address, either with a port, or a range such as 10.0.0.0/8.
	Allow []string
	// SecretsDir is a folder with a file for each secret.
	SecretsDir string
	// OpenWebhooks lists the webhooks, by what follows /inbound/, that may do without authentication. "*" is all.
	OpenWebhooks []string
	// MaxResponseBytes bounds a response that is not stored as a document; DefaultMaxResponseBytes if it is 0.
	MaxResponseBytes int
	// Grace is how long Stop waits for the calls under way, before it cuts them short; 30 seconds if it is 0.
	Grace time.Duration
	// Logger is slog.Default() if nil.
	Logger *slog.Logger

	// newTransport takes the place of the guarded network in tests.
	newTransport func(*tls.Config) http.RoundTripper
}

// DefaultMaxResponseBytes applies unless Config sets another limit.
const DefaultMaxResponseBytes = 4 << 20

// Check reports what Start would refuse.
func (c Config) Check() error {
	if c.MaxResponseBytes < 0 || c.Grace < 0 {
		return errors.New("a limit must not be negative")
	}
	if c.SecretsDir != "" {
		folder, err := os.OpenRoot(c.SecretsDir)
		if err != nil {
			return fmt.Errorf("the folder of secrets cannot be read: %w", err)
		}
		folder.Close()
	}
	_, err := egress.NewGuard(c.Allow)
	return err
}

// Connectors is a running set of connectors.
type Connectors struct {
	engine   *engine.Engine
	secrets  secrets.Source
	grace    time.Duration
	diagrams *diagrams.Cache
	rest     *rest.Client
	webhooks *webhook.Handler
	handlers []*engine.Handler
	// inputs is the room for the variables of the jobs under way.
	inputs *feel.Room
}

// Start has the engine's connector jobs done, until Stop is called or the engine is closed.
// From now on the engine refuses to deploy a connector whose settings are wrong.
func Start(e *engine.Engine, config Config) (*Connectors, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	if config.newTransport == nil {
		guard, _ := egress.NewGuard(config.Allow) // it has been checked
		config.newTransport = guard.Transport
	}
	c := prepare(e, config)
	c.webhooks = &webhook.Handler{
		Engine: e, Diagrams: c.diagrams, Secrets: c.secrets, Open: config.OpenWebhooks, Room: feel.NewRoom(e.Limits(), webhookPatience),
		Transport: config.newTransport(nil), Log: cmp.Or(config.Logger, slog.Default()),
	}
	e.UseConnectors()
	if err := errors.Join(c.handle(bpmn.RESTConnector, rest.Inputs, c.call), c.handle(bpmn.MessageConnector, messageInputs, c.send)); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// webhookPatience is how long a request waits for room, as senders give up soon after.
const webhookPatience = 10 * time.Second

func prepare(e *engine.Engine, config Config) *Connectors {
	return &Connectors{
		engine: e, grace: config.Grace, secrets: secrets.Source{Folder: config.SecretsDir}, diagrams: &diagrams.Cache{Engine: e}, inputs: feel.NewRoom(e.Limits(), rest.Patience),
		rest: &rest.Client{
			Engine: e, NewTransport: config.newTransport, MaxResponseBytes: cmp.Or(config.MaxResponseBytes, DefaultMaxResponseBytes),
			Decoded: feel.NewRoom(e.Limits(), defaultLock), Inlined: room.New(e.Limits().MemoryBytes, rest.Patience),
		},
	}
}

// Webhooks answers the requests whose path begins with /inbound/.
func (c *Connectors) Webhooks() http.Handler { return c.webhooks }

// Stop takes no more jobs, and returns once the running ones are answered.
func (c *Connectors) Stop() {
	var stopping sync.WaitGroup
	for _, handler := range c.handlers {
		stopping.Go(handler.Stop)
	}
	stopping.Wait()
}
