package wire

// ExportNote is a line of an export's stream that is about the export, and so has no processInstanceKey.
type ExportNote struct {
	// Done and Total count the instances that have been gone through, of any process, and all that will be.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
	// End is set on the last line, which has the Cursor to go on from, and the Problem if the export has failed.
	End     bool     `json:"end,omitzero"`
	Cursor  string   `json:"cursor,omitzero"`
	Problem *Problem `json:"problem,omitzero"`
}
