// Package console serves the web pages on which people find and fix failures.
//
// A page is a function that gathers a view from the engine, and a template of
// the same name. Its forms post to the page's own address and name an action;
// one that succeeds redirects, and one that fails shows the page again.
//
// Three rules hold on every page. A form says what its person saw, and the engine
// refuses it if that has changed (editor.go). What is typed lasts until it has been
// applied (assets/drafts.js). A form is sent without leaving its page (assets/send.js).
package console

import (
	"embed"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/access"
)

//go:embed assets templates
var files embed.FS

// policy lets a page use only the console's own files, and the images and frames of the sites that
// are allowed for forms. Element templates keep their icons in data: addresses.
func (c *console) policy() string {
	own := strings.Join(append([]string{"'self'"}, c.formSites...), " ")
	return "default-src 'none'; script-src 'self'; style-src 'self'; img-src " + own + " data:; frame-src " + own + "; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
}

// page is what one address shows, and what its forms can do.
type page struct {
	path, template string
	// show returns the data of the template.
	show    func(*request) (any, error)
	actions actions
}

// actions are by the name in a form's field "do". Each returns the address to go to next.
type actions map[string]func(*request) (string, error)

func view[V any](show func(*request) (V, error)) func(*request) (any, error) {
	return func(r *request) (any, error) { return show(r) }
}

// pages are for Reading and Operating, unless roles.go says otherwise.
var pages = []page{
	{"/", "overview", view(showOverview), nil},
	{"/find", "find", view(showFound), nil},
	{"/processes/:id", "process", view(showProcess), nil},
	{"/processes/:id/report", "report", view(showReport), nil},
	{"/processes/:id/start", "start", view(showStart), startActions},
	{"/processes/:id/migrate", "migrate", view(showMigration), actions{"migrate": migrate}},
	{"/instances", "instances", view(showInstances), nil},
	{"/instances/:key/incidents", "incidents", view(showIncidents), nil},
	{"/instances/:key", "instance", view(showInstance), actions{"retry": retryIncident, "save": saveVariables}},
	{"/instances/:key/repair", "repair", view(showInstanceRepair), actions{"apply": repairInstance}},
	{"/elements/:key/repair", "repair", view(showElementRepair), actions{"apply": repairElement}},
	{"/elements/:key/move", "move", view(showMove), actions{"move": moveToken}},
	{"/variables/:key", "variable", view(showVariable), actions{"save": saveVariables}},
	{"/scopes/:key/variables", "variable", view(showScope), actions{"save": saveVariables}},
	{"/repair", "repair", view(showGroupRepair), actions{"apply": repairGroup}},
	{"/batches", "batches", view(showBatches), nil},
	{"/batches/:key", "batch", view(showBatch), actions{"cancel": cancelBatch}},
	{"/jobs", "jobtypes", view(showJobTypes), nil},
	{"/jobs/type", "jobtype", view(showJobType), jobTypeActions},
	{"/tasks", "tasks", view(showTasks), nil},
	{"/tasks/:key", "task", view(showTask), taskActions},
	{"/deploy", "deploy", view(showDeploy), actions{"deploy": deploy}},
	{"/rehearsals/:id", "rehearsal", view(showRehearsal), actions{"deploy": deployRehearsed}},
	{"/publish", "publish", view(showPublish), actions{"publish": publish, "deliver": deliver}},
}

type console struct {
	engine     *engine.Engine
	log        *slog.Logger
	diagrams   diagramCache
	rehearsals rehearsals
	turns      chan struct{}
	// formSites are the origins from which forms may load images and frames.
	formSites []string
}

// Mount adds the console's pages to a router. The router must hold callers
// to each route's need, and refuse requests from other origins.
func Mount(router *echo.Echo, e *engine.Engine, log *slog.Logger, formSites []string) {
	c := &console{engine: e, log: log, formSites: formSites, turns: newTurns()}
	for _, p := range pages {
		handler := func(context echo.Context) error { return c.serve(context, p) }
		needsOf(p.path).see.Guards(router.GET(p.path, handler))
		if p.actions != nil {
			needsOf(p.path).post.Guards(router.POST(p.path, handler))
		}
	}
	access.Public.Guards(router.GET("/assets/:name", serveAsset)) // a Notice needs them
}

var assetTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

var assets = sync.OnceValue(func() map[string]string {
	byName := map[string]string{"diagram.css": diagram.Stylesheet}
	entries, _ := files.ReadDir("assets") // embedded, so there is no error
	for _, entry := range entries {
		content, _ := files.ReadFile("assets/" + entry.Name())
		byName[entry.Name()] = string(content)
	}
	return byName
})

// serveAsset lets browsers keep a file for good, since assetAddress changes with its content.
func serveAsset(c echo.Context) error {
	content, found := assets()[c.Param("name")]
	if !found {
		return echo.ErrNotFound
	}
	c.Response().Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	return c.Stream(http.StatusOK, assetTypes[path.Ext(c.Param("name"))], strings.NewReader(content))
}
