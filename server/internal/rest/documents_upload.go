package rest

import (
	"cmp"
	"context"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
)

const (
	maxFilesPerBatch = 100
	maxMetadataBytes = 1 << 20
)

type documentMetadata struct {
	ContentType string         `json:"contentType"`
	FileName    string         `json:"fileName"`
	ExpiresAt   wire.Date      `json:"expiresAt"`
	ProcessID   string         `json:"processDefinitionId"`
	Instance    wire.Key       `json:"processInstanceKey"`
	Custom      jsontext.Value `json:"customProperties"`
	// Size is ignored, since the engine counts for itself.
	Size int64 `json:"size"`
}

// uploads is a request's files. Their metadata may come after them, so they become documents only at its end.
type uploads struct {
	files []uploadedFile
	// metadata is in the order of the files.
	metadata []documentMetadata
}

type uploadedFile struct {
	engine.Upload
	// err says why this one was not stored.
	err error
	// own is what the headers of its part say.
	own documentMetadata
}

func (a *service) createDocument(c echo.Context) error {
	var u uploads
	ctx := c.Request().Context()
	defer u.discard(ctx)
	if err := a.readUploads(c, &u, "file", 1); err != nil {
		return err
	}
	d, err := u.create(ctx, 0, c.QueryParam("documentId"))
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusCreated, jsonType, d)
}

type failedDocument struct {
	FileName string `json:"fileName"`
	Status   int    `json:"status"`
	Title    string `json:"title"`
	Detail   string `json:"detail"`
}

func (a *service) createDocuments(c echo.Context) error {
	var u uploads
	ctx := c.Request().Context()
	defer u.discard(ctx)
	if err := a.readUploads(c, &u, "files", maxFilesPerBatch); err != nil {
		return err
	}
	var result struct {
		Created []api.Document   `json:"createdDocuments"`
		Failed  []failedDocument `json:"failedDocuments"`
	}
	status := http.StatusCreated
	for i := range u.files {
		if d, err := u.create(ctx, i, ""); err == nil {
			result.Created = append(result.Created, d)
		} else {
			p := a.problemOf(err, c)
			result.Failed, status = append(result.Failed, failedDocument{u.describe(i).FileName, p.Status, p.Title, p.Detail}), http.StatusMultiStatus
		}
	}
	return sendJSON(c, status, jsonType, &result)
}

func (a *service) readUploads(c echo.Context, u *uploads, filePart string, most int) error {
	parts, err := c.Request().MultipartReader()
	if err != nil {
		return echo.NewHTTPError(http.StatusUnsupportedMediaType, "send multipart/form-data, as in: curl -F "+filePart+"=@invoice.pdf")
	}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			break
		}
		switch {
		case err != nil:
			err = a.unreadable(err)
		case part.FormName() == filePart && len(u.files) < most:
			err = a.readUpload(c.Request().Context(), u, part)
		case (part.FormName() == "metadata" || part.FormName() == "metadataList") && len(u.metadata) < most:
			err = u.readMetadata(part)
		default:
			err = refuse.Invalid("the part %.100q is not expected; send at most %d named %s, with their metadata", part.FormName(), most, filePart)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case len(u.files) == 0:
		return missing(filePart)
	case len(u.metadata) > 0 && len(u.metadata) != len(u.files):
		return refuse.Invalid("the request has %d files, but metadata for %d", len(u.files), len(u.metadata))
	}
	return nil
}

func (a *service) readUpload(ctx context.Context, u *uploads, part *multipart.Part) error {
	var file uploadedFile
	if text := part.Header.Get("X-Document-Metadata"); text != "" {
		if err := json.Unmarshal([]byte(text), &file.own, strictly); err != nil {
			return explainJSON(err)
		}
	}
	file.own.FileName = cmp.Or(file.own.FileName, part.FileName())
	file.own.ContentType = cmp.Or(file.own.ContentType, part.Header.Get(echo.HeaderContentType))
	file.Upload, file.err = a.engine.UploadDocument(ctx, part)
	u.files = append(u.files, file)
	if part.FormName() == "file" {
		return file.err // the only one, so its rest need not be read
	}
	return nil
}

// readMetadata takes an object or a list, since clients send a list both as one part and as many.
func (u *uploads) readMetadata(part *multipart.Part) error {
	text, err := io.ReadAll(http.MaxBytesReader(nil, part, maxMetadataBytes))
	if err != nil {
		return refuse.Invalid("the metadata, which may have %d bytes, cannot be read: %v", maxMetadataBytes, err)
	}
	list := make([]documentMetadata, 1)
	if jsontext.Value(text).Kind() == '[' {
		err = json.Unmarshal(text, &list, strictly)
	} else {
		err = json.Unmarshal(text, &list[0], strictly)
	}
	if err != nil {
		return explainJSON(err)
	}
	if len(list) == 0 {
		return refuse.Invalid("the list of metadata is empty")
	}
	u.metadata = append(u.metadata, list...)
	return nil
}

func (u *uploads) describe(i int) api.DocumentMetadata {
	own := u.files[i].own
	m := own
	if len(u.metadata) > 0 {
		m = u.metadata[i]
	}
	return api.DocumentMetadata{
		ContentType: cmp.Or(m.ContentType, own.ContentType), FileName: cmp.Or(m.FileName, own.FileName),
		ExpiresAt: m.ExpiresAt.Time(), ProcessID: m.ProcessID, Instance: m.Instance.Given(), Custom: m.Custom,
	}
}

func (u *uploads) create(ctx context.Context, i int, id string) (api.Document, error) {
	if err := u.files[i].err; err != nil {
		return api.Document{}, err
	}
	return u.files[i].Create(ctx, id, u.describe(i))
}

func (u *uploads) discard(ctx context.Context) {
	for _, file := range u.files {
		if file.err == nil {
			file.Discard(context.WithoutCancel(ctx))
		}
	}
}
