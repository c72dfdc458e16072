package rest

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
)

// sendParts posts parts, each given by its name, its file name and its content.
func (s *testServer) sendParts(path string, parts ...[3]string) answer {
	s.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, p := range parts {
		part, _ := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {multipart.FileContentDisposition(p[0], p[1])}, "Content-Type": {"text/html"}})
		_, _ = part.Write([]byte(p[2]))
	}
	form.Close()
	request := s.request("POST "+path, body.String())
	request.Header.Set("Content-Type", form.FormDataContentType())
	return s.send(request)
}

func TestADocumentDownloadsAsAnAttachment(t *testing.T) {
	s, page := newServer(t), "<script>alert(1)</script>"
	metadata := `{"fileName":"a\"\r\nb.html","expiresAt":"2999-01-01T00:00Z","processInstanceKey":7,"customProperties":{"n":1.10}}`
	created := s.sendParts("/v2/documents?documentId=my%2Fpage", [3]string{"file", "x", page}, [3]string{"metadata", "", metadata}).
		want("documentId", "my/page", "metadata.size", "25", "metadata.processInstanceKey", "7", "metadata.customProperties.n", "1.10")
	got := s.call("GET /v2/documents/my%2Fpage?storeId=belay&contentHash="+created.at("contentHash"), "")
	if disposition := got.header.Get("Content-Disposition"); string(got.body) != page || disposition != "attachment; filename*=utf-8''a%22%0D%0Ab.html" {
		t.Errorf("got %s as %s", got.body, disposition)
	}
	s.try("GET /v2/documents/my%2Fpage?contentHash=other", "").wantProblem(http.StatusBadRequest, "INVALID_ARGUMENT", "hash")
	s.sendParts("/v2/documents?documentId=my%2Fpage", [3]string{"file", "x", ""}).wantProblem(http.StatusConflict, "ALREADY_EXISTS")
	s.call("DELETE /v2/documents/my%2Fpage", "")
	s.try("GET /v2/documents/my%2Fpage", "").wantProblem(http.StatusNotFound, "NOT_FOUND")
}

func TestABatchOfDocumentsNamesThoseThatFail(t *testing.T) {
	s := newServerWith(t, engine.Config{Limits: engine.Limits{MaxDocumentBytes: 10}})
	small, large := [3]string{"files", "small.txt", "ok"}, [3]string{"files", "large.txt", strings.Repeat("x", 11)}
	got := s.sendParts("/v2/documents/batch", large, small, [3]string{"metadataList", "", `[{},{"contentType":"text/plain"}]`}).
		want("failedDocuments.0.fileName", "large.txt", "createdDocuments.0.metadata.fileName", "small.txt", "createdDocuments.0.metadata.contentType", "text/plain")
	if got.status != http.StatusMultiStatus || !strings.Contains(got.at("failedDocuments.0.detail"), "MaxDocumentBytes") {
		t.Errorf("got %d %s", got.status, got.body)
	}
	s.sendParts("/v2/documents/batch", small, small, [3]string{"metadataList", "", `{}`}).wantProblem(http.StatusBadRequest, "INVALID_ARGUMENT", "metadata for 1")
	s.sendParts("/v2/documents", small).wantProblem(http.StatusBadRequest, "INVALID_ARGUMENT", `"files" is not expected`)
	s.try("POST /v2/documents", "{}").wantProblem(http.StatusUnsupportedMediaType, "UNSUPPORTED_MEDIA_TYPE", "curl -F file=")
}
