package api

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Document refers to a file in the store. Its JSON is Camunda's document reference, as variables hold it.
type Document struct {
	// Kind is always "camunda", and Store "belay".
	Kind  string `json:"camunda.document.type"`
	Store string `json:"storeId"`
	ID    string `json:"documentId"`
	// Hash is the SHA-256 of the content, in hexadecimal.
	Hash     string           `json:"contentHash"`
	Metadata DocumentMetadata `json:"metadata"`
}

// DocumentMetadata describes a document. Every field may be left out.
type DocumentMetadata struct {
	// ContentType is application/octet-stream by default, and FileName the document's id.
	ContentType string `json:"contentType"`
	FileName    string `json:"fileName"`
	// ExpiresAt is when the document is deleted; if it is zero, that is never.
	ExpiresAt time.Time `json:"expiresAt"`
	// Size is set by the engine.
	Size int64 `json:"size"`
	// ProcessID and Instance say where the document came from.
	ProcessID string `json:"processDefinitionId"`
	Instance  Key    `json:"processInstanceKey,string"`
	// Custom is a JSON object.
	Custom jsontext.Value `json:"customProperties"`
}

// MarshalJSON writes null for what is not set, as Camunda's clients demand.
func (m DocumentMetadata) MarshalJSON() ([]byte, error) {
	type plain DocumentMetadata
	return json.Marshal(struct {
		plain
		ExpiresAt *time.Time `json:"expiresAt"`
		ProcessID *string    `json:"processDefinitionId"`
		Instance  *Key       `json:"processInstanceKey,string"`
	}{plain(m), unlessZero(m.ExpiresAt.UTC()), unlessZero(m.ProcessID), unlessZero(m.Instance)}, jsontext.AllowInvalidUTF8(true))
}

func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
