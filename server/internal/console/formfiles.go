package console

import (
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/console/internal/form"
)

// A file is stored as soon as it is picked, so that it outlasts a refused form. It is then
// a draft, which expires. Sending the form makes a lasting copy, and only of a draft: so
// nobody can give a task a document that they have not uploaded themselves.
const (
	draftPrefix = "draft-"
	draftLife   = 24 * time.Hour
)

// storeDrafts adds a reference to each uploaded file to what its field has posted.
func (r *request) storeDrafts(mayFill func(*request) error) error {
	uploads := r.http.Request().MultipartForm
	if uploads == nil || len(uploads.File) == 0 {
		return nil
	}
	if err := mayFill(r); err != nil {
		return err
	}
	for field, files := range uploads.File {
		name, isPicker := strings.CutPrefix(field, form.UploadPrefix)
		for i := 0; isPicker && i < len(files); i++ {
			draft, err := r.storeDraft(files[i])
			if err != nil {
				return err
			}
			reference, err := json.Marshal(draft)
			if err != nil {
				return refuse.Invalid("the file's name cannot be read: %v", err)
			}
			r.posted.Add(form.ValuePrefix+name, string(reference))
		}
	}
	return nil
}

func (r *request) storeDraft(file *multipart.FileHeader) (api.Document, error) {
	now, err := r.engine.Now(r.ctx)
	if err != nil {
		return api.Document{}, err
	}
	content, err := file.Open()
	if err != nil {
		return api.Document{}, err
	}
	defer content.Close()
	metadata := api.DocumentMetadata{FileName: file.Filename, ContentType: file.Header.Get("Content-Type"), ExpiresAt: now.Add(draftLife)}
	return r.engine.CreateDocument(r.ctx, draftPrefix+uuid.NewString(), metadata, content)
}

// keepDrafts copies the drafts, and has the posted fields refer to the copies.
func (r *request) keepDrafts(picked []form.Picked, origin api.DocumentMetadata) error {
	for _, file := range picked {
		draft, content, err := r.engine.OpenDocument(r.ctx, file.ID)
		if !strings.HasPrefix(file.ID, draftPrefix) || api.CodeOf(err) == api.NotFound {
			return refuse.Invalid("the file %s is no longer here; untick it, and pick it again", file.Name)
		} else if err != nil {
			return err
		}
		origin.FileName, origin.ContentType = draft.Metadata.FileName, draft.Metadata.ContentType
		kept, err := r.engine.CreateDocument(r.ctx, "", origin, content)
		if err != nil {
			return err
		}
		reference, err := json.Marshal(kept)
		if err != nil {
			return err
		}
		texts := r.posted[file.Field]
		texts[slices.Index(texts, file.Text)] = string(reference)
	}
	return nil
}

// sendDocument sends a document that some variables refer to. Only pictures and PDF show in the browser.
func (r *request) sendDocument(id string, variables api.Variables) error {
	wanted, isReferred := form.FindDocument(variables.JSON(), id)
	stored, content, err := r.engine.OpenDocument(r.ctx, id)
	if !isReferred || err == nil && stored.Hash != wanted.Hash {
		return refuse.NotFound("this task has no document %q", id)
	} else if err != nil {
		return err
	}
	disposition, contentType := "attachment", "application/octet-stream"
	if wanted.IsImage() || wanted.IsPDF() {
		disposition, contentType = "inline", wanted.ContentType
	}
	header := r.http.Response().Header()
	header.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": stored.Metadata.FileName}))
	header.Set("Content-Length", strconv.FormatInt(stored.Metadata.Size, 10))
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'self'")
	header.Set("X-Frame-Options", "SAMEORIGIN")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	return r.http.Stream(http.StatusOK, contentType, content)
}
