package engine

import (
	"context"
	"io"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/documents"
)

// CreateDocument stores a file of at most Limits.MaxDocumentBytes, without holding
// it in memory. An empty id gives it a random one; one that is taken is AlreadyExists.
func (e *Engine) CreateDocument(ctx context.Context, id string, metadata api.DocumentMetadata, content io.Reader) (api.Document, error) {
	upload, err := e.UploadDocument(ctx, content)
	if err != nil {
		return api.Document{}, err
	}
	return upload.Create(ctx, id, metadata)
}

// Upload is stored content that is no document yet. It is deleted after an hour.
type Upload struct{ stored *documents.Upload }

// UploadDocument is the first half of CreateDocument, for content that arrives before its metadata.
func (e *Engine) UploadDocument(ctx context.Context, content io.Reader) (Upload, error) {
	stored, err := documents.Write(ctx, e.loop, content, e.config.Limits.MaxDocumentBytes)
	return Upload{stored}, err
}

// Create is the second half of CreateDocument. It uses the upload up, also if it fails.
func (u Upload) Create(ctx context.Context, id string, metadata api.DocumentMetadata) (api.Document, error) {
	return u.stored.Create(ctx, id, metadata)
}

// Discard deletes the upload now. After Create it does nothing.
func (u Upload) Discard(ctx context.Context) { u.stored.Discard(ctx) }

// OpenDocument finds a document. The reader fetches its content piece by piece, for as
// long as the context lasts, and fails if the document is deleted meanwhile. It needs no closing.
func (e *Engine) OpenDocument(ctx context.Context, id string) (api.Document, io.Reader, error) {
	return documents.Open(ctx, e.loop, id)
}

// DeleteDocument deletes a document. Variables that refer to it stay as they are.
func (e *Engine) DeleteDocument(ctx context.Context, id string) error {
	return documents.Delete(ctx, e.loop, id)
}
