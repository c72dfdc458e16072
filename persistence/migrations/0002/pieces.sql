-- A version without records, at which the waiting changes up to this key were written to the search tables.
ALTER TABLE belay_history ADD COLUMN indexed_to INTEGER;

-- apart is the document that has a row's records in its place; see apart.go.
ALTER TABLE belay_history ADD COLUMN apart INTEGER;
ALTER TABLE belay_snapshot ADD COLUMN apart INTEGER;
ALTER TABLE belay_document ADD COLUMN snapshot_of INTEGER;
CREATE INDEX belay_document_by_snapshot ON belay_document (snapshot_of) WHERE snapshot_of IS NOT NULL;
