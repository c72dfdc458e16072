// Package webhook answers the requests of webhook connectors.
//
// It keeps nothing about what is deployed: the engine says which elements have a
// path, so all nodes agree, at once and after a restart.
package webhook

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/diagrams"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/secrets"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/tracecontext"
)

// Handler serves /inbound/.
type Handler struct {
	Engine   *engine.Engine
	Diagrams *diagrams.Cache
	Secrets  secrets.Source
	// Room is for the requests' bodies.
	Room *feel.Room
	// Open lists the paths that may do without authentication, or has "*".
	Open []string
	// Transport fetches the keys that sign tokens.
	Transport http.RoundTripper
	Log       *slog.Logger

	keys keySets
}

// hook is one element's webhook.
type hook struct {
	*bpmn.Webhook
	at api.Webhook
}

// refusal is an error whose words are for the caller.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Handler: h, request: r, ctx: tracecontext.OfRequest(r), secrets: secrets.Use{Source: h.Secrets}, leaveRoom: func() {}}
	defer func() { x.leaveRoom() }()
	reply, err := x.serve(strings.TrimPrefix(r.URL.Path, "/inbound/"))
	x.dropUnusedDocuments()
	if err != nil {
		reply = x.explain(err)
	}
	reply.send(w)
}
