package wire

// RecordedFile is a deployed file that a history needs.
type RecordedFile struct {
	Content []byte `json:"content"`
}
