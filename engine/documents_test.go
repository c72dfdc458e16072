package engine_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sqldb"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func randomBytes(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // never fails
	return content
}

func wantDocument(r *et.Rig, id string, want []byte) {
	r.T.Helper()
	d, content, err := r.OpenDocument(r.Context(), id)
	r.Check(err)
	et.Equal(r.T, "size", d.Metadata.Size, int64(len(want)))
	et.Equal(r.T, "hash", d.Hash, fmt.Sprintf("%x", sha256.Sum256(want)))
	et.Equal(r.T, "same content", bytes.Equal(et.Must(io.ReadAll(content))(r.T), want), true)
}

func TestDocumentsKeepTheirContent(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		sizes := []int{0, 1, 256 << 10, 5<<20 + 1}
		for _, size := range sizes {
			et.Must(r.CreateDocument(r.Context(), fmt.Sprint(size), api.DocumentMetadata{}, bytes.NewReader(randomBytes(size))))(t)
		}
		_, err := r.CreateDocument(r.Context(), "1", api.DocumentMetadata{}, strings.NewReader("another"))
		et.Equal(t, "a taken id", engine.CodeOf(err), engine.AlreadyExists)
		r.Reopen()
		for _, size := range sizes {
			wantDocument(r, fmt.Sprint(size), randomBytes(size))
		}
		et.Equal(t, "findings", len(et.Must(engine.Verify(r.Context(), r.Config))(t).Findings), 0)

		large := fmt.Sprint(sizes[3])
		_, content, err := r.OpenDocument(r.Context(), large)
		r.Check(err)
		r.Check(r.DeleteDocument(r.Context(), large))
		_, err = io.ReadAll(content)
		et.Equal(t, "reading on", engine.CodeOf(err), engine.NotFound)
		et.Equal(t, "deleting again", engine.CodeOf(r.DeleteDocument(r.Context(), large)), engine.NotFound)
	})
}

func TestDocumentsLeaveNothingBehind(t *testing.T) {
	r := et.Open(t, engine.Config{Folder: t.TempDir(), Limits: engine.Limits{MaxDocumentBytes: 5 << 20}})
	db := et.Must(sqldb.OpenReadOnly(filepath.Join(r.Config.Folder, "belay.db")))(t)
	defer db.Close()
	rows := func() (n int) {
		r.Check(db.SQL.QueryRow(`SELECT (SELECT count(*) FROM belay_document) + (SELECT count(*) FROM belay_document_piece)`).Scan(&n))
		return n
	}
	for want, content := range map[string]io.Reader{
		"MaxDocumentBytes": rand.NewChaCha8([32]byte{}),
		"unexpected EOF":   io.MultiReader(bytes.NewReader(randomBytes(1<<20)), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		if _, err := r.CreateDocument(r.Context(), "", api.DocumentMetadata{}, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	et.Equal(t, "rows of refused uploads", rows(), 0)

	soon := api.DocumentMetadata{ExpiresAt: time.Now().Add(time.Hour)}
	et.Must(r.CreateDocument(r.Context(), "brief", soon, bytes.NewReader(randomBytes(5<<20))))(t)
	abandoned := et.Must(r.UploadDocument(r.Context(), strings.NewReader("abandoned")))(t)
	r.Check(r.PinClock(r.Context(), time.Now().Add(2*time.Hour)))
	_, _, err := r.OpenDocument(r.Context(), "brief")
	et.Equal(t, "an expired document", engine.CodeOf(err), engine.NotFound)
	_, err = abandoned.Create(r.Context(), "late", api.DocumentMetadata{})
	et.Equal(t, "an expired upload", engine.CodeOf(err), engine.InvalidState)
	et.Must(r.CreateDocument(r.Context(), "brief", api.DocumentMetadata{}, strings.NewReader("new")))(t)
	r.Reopen() // which sweeps at once
	for ctx := r.Context(); rows() > 2; {
		r.Check(r.Ping(ctx))
	}
	wantDocument(r, "brief", []byte("new"))
}

func TestDocumentsAreBackedUpAndCopied(t *testing.T) {
	r, content := et.Open(t, engine.Config{Folder: t.TempDir()}), randomBytes(600<<10)
	id := et.Must(r.CreateDocument(r.Context(), "", api.DocumentMetadata{}, bytes.NewReader(content)))(t).ID
	backup := filepath.Join(t.TempDir(), "backup")
	r.Check(engine.Backup(r.Context(), r.Config.Folder, backup))
	restored := et.Open(t, engine.Config{Folder: backup})
	wantDocument(restored, id, content)
	r.Check(restored.Close())
	database := pgtest.Database(t)
	et.Must(engine.Copy(r.Context(), backup, database))(t)
	wantDocument(et.Open(t, engine.Config{Database: database}), id, content)
}
