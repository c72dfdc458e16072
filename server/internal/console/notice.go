package console

import (
	"bytes"
	"html/template"
	"sync"

	"github.com/labstack/echo/v4"
)

// Notice is a page for somebody who is not let in. It shows nothing from the engine.
type Notice struct {
	Status         int
	Title, Text    string
	Link, LinkText string
	// KeepsTab has the link open a new tab, so that the way back to what was typed stays.
	KeepsTab   bool
	CanSignOut bool
}

var noticeTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("notice.html").Funcs(functions).ParseFS(files, "templates/notice.html"))
})

// Send answers a request with the page.
func (n Notice) Send(c echo.Context) error {
	var html bytes.Buffer
	if err := noticeTemplate().Execute(&html, n); err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	return c.HTMLBlob(n.Status, html.Bytes())
}
