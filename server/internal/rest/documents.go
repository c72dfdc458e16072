package rest

import (
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// pathText undoes the escapes that echo leaves in a parameter if the path has unusual ones.
func pathText(c echo.Context, name string) string {
	text := c.Param(name)
	if c.Request().URL.RawPath != "" {
		text, _ = url.PathUnescape(text) // net/http has accepted the path
	}
	return text
}

func documentID(c echo.Context) string { return pathText(c, "key") }

func (a *service) downloadDocument(c echo.Context) error {
	d, content, err := a.engine.OpenDocument(c.Request().Context(), documentID(c))
	if !seesAllDocuments(c.Request().Context()) && (err == nil || engine.CodeOf(err) == engine.NotFound) {
		err = a.checkDocumentIsOwn(c, d)
	}
	if err != nil {
		return err
	}
	if hash := c.QueryParam("contentHash"); hash != "" && hash != d.Hash {
		return refuse.Invalid("the content hash %.100q is not that of the document", hash)
	}
	// The type is the uploader's word, so a browser must save the file and never show or run it.
	header := c.Response().Header()
	header.Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": d.Metadata.FileName}))
	header.Set(echo.HeaderContentType, d.Metadata.ContentType)
	header.Set(echo.HeaderContentLength, strconv.FormatInt(d.Metadata.Size, 10))
	c.Response().WriteHeader(http.StatusOK)
	// After an error the answer is shorter than it said, by which the client knows.
	_, err = io.Copy(c.Response(), content)
	return err
}

func (a *service) deleteDocument(c echo.Context) error {
	return replyNothing(c, a.engine.DeleteDocument(c.Request().Context(), documentID(c)))
}
