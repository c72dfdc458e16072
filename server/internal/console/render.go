package console

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"html/template"
	"io"
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/chunks"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

var functions = template.FuncMap{
	"asset": assetAddress, "address": address, "instance": instancePath, "process": processPath, "incident": incidentPath,
	"period": periodText,
	"rows":   rowsOf, "readOnly": readOnly,
	"count": count, "plural": plural, "capital": capital, "words": words, "clip": excerpt.Clip, "icon": icon, "name": nodeName, "activeName": activeName,
}

// templates holds each page's template, together with the parts that all share.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/timeline.html", "templates/entry.html"))
	byName := map[string]*template.Template{}
	for _, p := range append([]page{{template: "error"}}, pages...) {
		byName[p.template] = template.Must(template.Must(shared.Clone()).ParseFS(files, "templates/"+p.template+".html"))
	}
	return byName
})

var statuses = map[engine.Code]int{
	"": http.StatusOK, engine.InvalidArgument: http.StatusBadRequest, engine.NotFound: http.StatusNotFound,
	engine.InvalidState: http.StatusConflict, engine.AlreadyExists: http.StatusConflict,
	engine.ResourceExhausted: http.StatusServiceUnavailable, engine.Unavailable: http.StatusServiceUnavailable,
	engine.DeadlineExceeded: http.StatusGatewayTimeout,
}

// maxPageBytes is far more than a browser can show.
const maxPageBytes = 128 << 20

var errTooLarge = refuse.Invalid("this page would take more than %d bytes, which is the limit", maxPageBytes)

// limited fails with errTooLarge rather than write more than is left.
type limited struct {
	io.Writer
	left int
}

func (l *limited) Write(text []byte) (int, error) {
	if l.left -= len(text); l.left < 0 {
		return 0, errTooLarge
	}
	return l.Writer.Write(text)
}

// render sends a page, with the status that its problem, if it has one, calls for.
func (r *request) render(name string, problem error) error {
	var html chunks.Buffer
	defer html.Release()
	if err := templates()[name].Execute(&limited{&html, maxPageBytes}, r); errors.Is(err, errTooLarge) && name != "error" {
		r.Live, r.View = false, errTooLarge
		return r.render("error", errTooLarge)
	} else if err != nil {
		r.log.Error("a console page could not be drawn", "page", name, "error", err)
		return err
	}
	header := r.http.Response().Header()
	header.Set("Content-Security-Policy", r.policy())
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set(echo.HeaderContentType, echo.MIMETextHTMLCharsetUTF8)
	r.http.Response().WriteHeader(cmp.Or(statuses[engine.CodeOf(problem)], http.StatusInternalServerError))
	_, err := html.WriteTo(r.http.Response())
	return err
}

var assetAddresses = sync.OnceValue(func() map[string]string {
	addresses := map[string]string{}
	for name, content := range assets() {
		addresses[name] = fmt.Sprintf("/assets/%s?v=%x", name, crc32.ChecksumIEEE([]byte(content)))
	}
	return addresses
})

func assetAddress(name string) string { return assetAddresses()[name] }

// icons are paths on a square of 16 units.
var icons = map[string]string{
	"alert":   "M8 2 1.5 13.5h13zM8 6.5v3M8 11.6v.1",
	"check":   "m3 8.5 3.5 3.5L13 4.5",
	"play":    "M4.5 3v10l8-5z",
	"pause":   "M5.5 3.5v9M10.5 3.5v9",
	"cross":   "m4 4 8 8M12 4l-8 8",
	"clock":   "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
	"undo":    "M5.5 3 2.5 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
	"person":  "M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M3 13.5c.5-5 9.5-5 10 0",
	"diamond": "m8 2 6 6-6 6-6-6z",
	"bang":    "M8 2v6.5M8 13.5v.1",
	"rewind":  "M7 5v6L2 8zM14 5v6L9 8z",
	"stop":    "M4 4h8v8H4z",
	"dot":     "M8 7.3a.7.7 0 1 0 0 1.4.7.7 0 0 0 0-1.4",
}

func icon(name string) template.HTML {
	return template.HTML(`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="` + icons[name] + `"/></svg>`)
}
